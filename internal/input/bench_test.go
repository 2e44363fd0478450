package input

import (
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"
)

// sampleText makes 16 MB of lines of 85 bytes on average.
func sampleText() string {
	random := rand.New(rand.NewPCG(1, 2))
	words := strings.Fields(numberedFiles(5000))
	var text strings.Builder
	for text.Len() < 16<<20 {
		for range 6 + random.IntN(24) {
			text.WriteString(words[random.IntN(len(words))] + " ")
		}
		text.WriteByte('\n')
	}
	return text.String()
}

func benchmark[T any](b *testing.B, name string, format Format[T], opts Options, p Piece, size int) {
	b.Run(name, func(b *testing.B) {
		b.SetBytes(int64(size))
		r, records := format.NewReader(opts), 0
		for b.Loop() {
			records += drain(b, r, p)
		}
		b.ReportMetric(float64(b.Elapsed())/float64(max(records, 1)), "ns/record")
	})
}

func BenchmarkRead(b *testing.B) {
	text, dir := sampleText(), b.TempDir()
	plain := write(b, filepath.Join(dir, "a"), text)
	benchmark(b, "lines", Lines(), Options{}, plain, len(text))
	benchmark(b, "delimiter", Lines(), Options{Delimiter: " \n"}, plain, len(text))
	benchmark(b, "containing", LinesContaining([]byte("file 4321")), Options{}, plain, len(text))
	benchmark(b, "text", Text(), Options{}, plain, len(text))
	benchmark(b, "gzip", Lines(), Options{}, write(b, filepath.Join(dir, "a.gz"), gzipped(text)), len(text))
	benchmark(b, "zstd", Lines(), Options{}, write(b, filepath.Join(dir, "a.zst"), zstded(text)), len(text))
	benchmark(b, "tiny", Lines(), Options{}, write(b, filepath.Join(dir, "tiny"), "line\n"), 5)
}
