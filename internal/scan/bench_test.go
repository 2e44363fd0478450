package scan

import (
	"bytes"
	"iter"
	"math/rand/v2"
	"testing"
)

// sampleLines makes 1 MB of lines of random words, so that no branch is learnt.
func sampleLines(alphabet string) (text []byte) {
	letters, random := []rune(alphabet), rand.New(rand.NewPCG(1, 2))
	for len(text) < 1<<20 {
		for range 4 + random.IntN(16) {
			for range 1 + random.IntN(12) {
				text = append(text, string(letters[random.IntN(len(letters))])...)
			}
			text = append(text, ' ')
		}
		text[len(text)-1] = '\n'
	}
	return text
}

const latin = "abcdefghijklmnopqrstuvwxyz"

// wrapped stands for the public function that users call.
func wrapped(text []byte) iter.Seq[[]byte] { return Words(text) }

func countWords(lines [][]byte) (words, letters int) {
	for _, line := range lines {
		for word := range wrapped(line) {
			words++
			letters += len(word)
		}
	}
	return words, letters
}

func TestWordsDoesNotAllocate(t *testing.T) {
	lines := [][]byte{[]byte("one two\u3000three")}
	if n := testing.AllocsPerRun(10, func() { countWords(lines) }); n > 0 {
		t.Errorf("%v allocations", n)
	}
}

func BenchmarkWords(b *testing.B) {
	byLine := func(alphabet string) [][]byte { return bytes.Split(sampleLines(alphabet), []byte("\n")) }
	for _, c := range []struct {
		name  string
		lines [][]byte
	}{
		{"lines", byLine(latin)},
		{"whole", [][]byte{sampleLines(latin)}},
		{"accented", byLine(latin + "éè’")},
		{"chinese", byLine("的一是不了人我在有他这中大来上。，")},
		{"kana", byLine("あいうえおカキクケコ日本語。")},
	} {
		eachTwin(func() {
			b.Run(c.name+twinName(), func(b *testing.B) {
				b.SetBytes(1 << 20)
				words := 0
				for b.Loop() {
					n, _ := countWords(c.lines)
					words += n
				}
				b.ReportMetric(float64(b.Elapsed())/float64(words), "ns/word")
			})
		})
	}
}

func BenchmarkFinder(b *testing.B) {
	text, f := sampleLines(latin), NewFinder([]byte("the needle"))
	eachTwin(func() {
		b.Run("absent"+twinName(), func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				f.Index(text)
			}
		})
	})
}

func twinName() string {
	if useVector {
		return "/vector"
	}
	return "/portable"
}
