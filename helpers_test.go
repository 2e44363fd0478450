package quern_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"go.uber.org/goleak"

	"github.com/quern/quern"
	"github.com/quern/quern/storage"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const mebibyte = 1 << 20

// A tester is a *testing.T or a *rapid.T.
type tester interface {
	Helper()
	Fatalf(format string, args ...any)
	Context() context.Context
}

// A site is a directory for the input, output and scratch files of some runs.
type site struct {
	tester
	ctx          context.Context
	root         string
	out, scratch string
}

func newSite(t *testing.T) *site { return siteAt(t, t.TempDir()) }

func siteAt(t tester, root string) *site {
	s := &site{t, storage.WithoutSync(t.Context()), root, filepath.Join(root, "shared", "out"), filepath.Join(root, "scratch")}
	s.must(os.MkdirAll(filepath.Dir(s.out), 0o700))
	s.must(os.MkdirAll(s.scratch, 0o700))
	return s
}

func (s *site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatalf("%v", err)
	}
}

// file writes an input file and returns its path.
func (s *site) file(name, text string) string {
	path := filepath.Join(s.root, "in", name)
	s.must(os.MkdirAll(filepath.Dir(path), 0o700))
	s.must(os.WriteFile(path, []byte(text), 0o600))
	return path
}

// text returns options whose only input holds text.
func (s *site) text(text string) quern.Options {
	return quern.Options{Inputs: []string{s.file("input.txt", text)}}
}

func (s *site) read(path string) string {
	s.Helper()
	data, err := os.ReadFile(path)
	s.must(err)
	return string(data)
}

// An outcome has as its text what was printed, or all the files joined.
type outcome struct {
	quern.Result
	text string
}

func (s *site) try(job quern.Job, o quern.Options) (outcome, error) {
	s.Helper()
	var text strings.Builder
	o.Stdout, o.Scratch = &text, s.scratch
	result, err := quern.Run(s.ctx, job, o)
	for _, path := range result.Files {
		text.WriteString(s.read(path))
	}
	return outcome{result, text.String()}, err
}

func (s *site) run(job quern.Job, o quern.Options) outcome {
	s.Helper()
	got, err := s.try(job, o)
	s.must(err)
	s.wantNoLeftovers()
	return got
}

func (s *site) want(job quern.Job, o quern.Options, want string) outcome {
	s.Helper()
	got := s.run(job, o)
	s.same(got.text, want)
	return got
}

// fails checks that job fails with a message that has all the parts, and
// leaves nothing. It returns the message.
func (s *site) fails(job quern.Job, o quern.Options, parts ...string) string {
	s.Helper()
	_, before := os.Stat(s.out)
	got, err := s.try(job, o)
	if err == nil || got.text != "" {
		s.Fatalf("got %.200q and error %v, want only an error with %q", got.text, err, parts)
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			s.Fatalf("the error lacks %q:\n%v", part, err)
		}
	}
	if _, after := os.Stat(s.out); before != nil && after == nil {
		s.Fatalf("there is output after the error: %v", err)
	}
	s.wantNoLeftovers()
	return err.Error()
}

// leftovers lists what is neither input nor output.
func (s *site) leftovers() (paths []string) {
	for _, dir := range []string{s.scratch, filepath.Dir(s.out)} {
		s.must(filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
			if path == s.out {
				return filepath.SkipDir
			} else if path != dir {
				paths = append(paths, path)
			}
			return err
		}))
	}
	return paths
}

func (s *site) wantNoLeftovers() {
	s.Helper()
	if paths := s.leftovers(); paths != nil {
		s.Fatalf("left behind: %q", paths)
	}
}

func (s *site) wantFiles(names ...string) {
	s.Helper()
	entries, err := os.ReadDir(s.out)
	s.must(err)
	var got []string
	for _, entry := range entries {
		got = append(got, entry.Name())
	}
	if !slices.Equal(got, names) {
		s.Fatalf("the output holds %q, want %q", got, names)
	}
}

func (s *site) wantCounters(got outcome, want map[string]int64) {
	s.Helper()
	for name, n := range want {
		if count, ok := got.Counters[name]; count != n || !ok && n != 0 {
			s.Fatalf("counter %s is %d, want %d", name, count, n)
		}
	}
}

func (s *site) same(got, want string) {
	s.Helper()
	if got == want {
		return
	}
	i := 0
	for i < min(len(got), len(want)) && got[i] == want[i] {
		i++
	}
	from := max(i-60, 0)
	s.Fatalf("the text differs at byte %d:\n got %.200q (%d bytes)\nwant %.200q (%d bytes)", i, got[from:], len(got), want[from:], len(want))
}

func compress(name, text string) string {
	var packed bytes.Buffer
	var w io.WriteCloser
	switch name {
	case "gzip":
		w, _ = gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	case "zstd":
		w, _ = zstd.NewWriter(&packed, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1), zstd.WithZeroFrames(true))
	default:
		return text
	}
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return packed.String()
}

func (s *site) decompress(name, packed string) string {
	s.Helper()
	var r io.Reader = strings.NewReader(packed)
	var err error
	switch name {
	case "gzip":
		r, err = gzip.NewReader(r)
	case "zstd":
		r, err = zstd.NewReader(r, zstd.WithDecoderConcurrency(1))
	}
	s.must(err)
	text, err := io.ReadAll(r)
	s.must(err)
	return string(text)
}

// numbered formats each number below n as a line.
func numbered(n int, format string) string {
	var text []byte
	for i := range n {
		text = fmt.Appendf(text, format+"\n", i)
	}
	return string(text)
}

func sortLines(text string) string { return strings.Join(slices.Sorted(strings.Lines(text)), "") }

type (
	countEmitter = quern.Emitter[[]byte, int]
	lineEmitter  = quern.Emitter[[]byte, struct{}]
	textEmitter  = quern.Emitter[string, string]
)

func words(line []byte, out *countEmitter) error {
	for word := range quern.Words(line) {
		out.Emit(word, 1)
	}
	return nil
}

func wholeLine(line []byte, out *lineEmitter) error {
	out.Emit(line, struct{}{})
	return nil
}

// keyAndValue parts a line at its first space.
func keyAndValue(line []byte, out *textEmitter) error {
	key, value, _ := strings.Cut(string(line), " ")
	out.Emit(key, value)
	return nil
}

func listValues(key string, values iter.Seq[string], out *textEmitter) error {
	out.Emit(key, strings.Join(slices.Collect(values), ","))
	return nil
}

var (
	wordCount = quern.Map(quern.Lines(), words).Combine(quern.Sum)
	copyLines = quern.Map(quern.Lines(), wholeLine).Format("lines")
	pairs     = quern.Map(quern.Lines(), keyAndValue)
)
