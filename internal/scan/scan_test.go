package scan

import (
	"bytes"
	"slices"
	"strings"
	"testing"
	"unicode"

	"pgregory.net/rapid"
)

// eachTwin calls f with the portable routines, and with the vector ones if
// this processor has them.
func eachTwin(f func()) {
	available := useVector
	defer func() { useVector = available }()
	useVector = false
	f()
	if useVector = available; available {
		f()
	}
}

type failer interface{ Fatalf(string, ...any) }

func checkWords(t failer, text []byte) {
	want := strings.Fields(string(text))
	eachTwin(func() {
		var got []string
		for word := range Words(text) {
			if cap(word) != len(word) {
				t.Fatalf("%q has spare capacity", word)
			}
			got = append(got, string(word))
		}
		if !slices.Equal(got, want) {
			t.Fatalf("vector %v: words of %q\n got %q\nwant %q", useVector, text, got, want)
		}
	})
}

func checkLineEnds(t failer, text []byte) {
	first := bytes.IndexAny(text, "\r\n")
	if first < 0 {
		first = len(text)
	}
	if got := LineEnd(text); got != first {
		t.Fatalf("LineEnd(%q) = %d, want %d", text, got, first)
	}
	if got, want := LastLineEnd(text), bytes.LastIndexAny(text, "\r\n"); got != want {
		t.Fatalf("LastLineEnd(%q) = %d, want %d", text, got, want)
	}
	var want []uint32
	for i, c := range text {
		if c == '\n' || c == '\r' && !bytes.HasPrefix(text[i:], []byte("\r\n")) {
			want = append(want, uint32(i))
		}
	}
	eachTwin(func() {
		var index LineIndex
		var got []uint32
		for ends := index.Ends(text, 0); len(ends) > 0; ends = index.Ends(text, int(got[len(got)-1])+1) {
			got = append(got, ends...)
		}
		if !slices.Equal(got, want) {
			t.Fatalf("vector %v: ends in %q\n got %v\nwant %v", useVector, text, got, want)
		}
	})
}

func checkFinder(t failer, text, literal []byte) {
	f := NewFinder(literal)
	eachTwin(func() {
		if got, want := f.Index(text), bytes.Index(text, literal); got != want {
			t.Fatalf("vector %v: %q is at %d in %q, want %d", useVector, literal, got, text, want)
		}
	})
}

// texts joins runs of the given parts, and leaves more of them past the end.
func texts(parts ...string) *rapid.Generator[[]byte] {
	run := rapid.Custom(func(t *rapid.T) string {
		return strings.Repeat(rapid.SampledFrom(parts).Draw(t, "part"), rapid.SampledFrom([]int{1, 1, 1, 1, 2, 3, 31, 64, 255, 600}).Draw(t, "times"))
	})
	return rapid.Custom(func(t *rapid.T) []byte {
		text := []byte(strings.Join(rapid.SliceOfN(run, 0, 60).Draw(t, "runs"), ""))
		return text[:max(0, len(text)-rapid.IntRange(0, 3).Draw(t, "cut"))]
	})
}

func TestWordsEqualFields(t *testing.T) {
	gen := texts("a", "bc", " ", "\t", "\r\n", "\x00", "\x1f", "\u0085", "\u00a0", "\u1680", "\u2003", "\u200b",
		"\u3000", "。", "é", "“", "字", "\xc2", "\xe2", "\xe2\x80", "\x80", "\x85", "\xa0", "\xf0\x9f")
	rapid.Check(t, func(t *rapid.T) { checkWords(t, gen.Draw(t, "text")) })
}

func TestEveryRuneIsSpaceOrNot(t *testing.T) {
	var text []byte
	for r := range unicode.MaxRune + 1 {
		text = append(append(text, string(r)...), 'x')
		if len(text) > 1000 || r == unicode.MaxRune {
			checkWords(t, text)
			text = text[:0]
		}
	}
}

func TestSpacesAcrossWindows(t *testing.T) {
	for r := range rune(0x3001) {
		for n := 0; unicode.IsSpace(r) && n <= 2*windowSize+2; n++ {
			text := []byte(strings.Repeat("a", n) + string(r) + "b")
			for end := n; end <= len(text); end++ {
				checkWords(t, text[:end])
			}
		}
	}
}

func TestWordsStopsWhenAsked(t *testing.T) {
	calls := 0
	Words([]byte("a b c"))(func([]byte) bool { calls++; return false })
	if calls != 1 {
		t.Errorf("yield was called %d times", calls)
	}
}

func TestLineEnds(t *testing.T) {
	gen := texts("a", "\n", "\r", "\r\n", "\x8a", "\x0b")
	rapid.Check(t, func(t *rapid.T) { checkLineEnds(t, gen.Draw(t, "text")) })
	checkLineEnds(t, bytes.Repeat([]byte("\n"), 5*lineIndexSize))
}

func TestFinderEqualsIndex(t *testing.T) {
	gen := texts("a", "b", "ab", "z", "é")
	rapid.Check(t, func(t *rapid.T) {
		checkFinder(t, gen.Draw(t, "text"), []byte(rapid.StringMatching("[abzé]{0,6}").Draw(t, "literal")))
	})
	nearMiss := strings.Repeat("ab", 500)
	checkFinder(t, []byte(strings.Repeat(nearMiss, 100)+"b"), []byte(nearMiss+"b"))
}

func FuzzWords(f *testing.F) {
	f.Add([]byte(strings.Repeat("one\u2003two \xe2\x80 three\u00a0", 5)))
	f.Fuzz(func(t *testing.T, text []byte) { checkWords(t, text) })
}

func FuzzLineEndsAndFinder(f *testing.F) {
	f.Add([]byte(strings.Repeat("one\r\ntwo\rthree\n", 10)), []byte("ee\no"))
	f.Fuzz(func(t *testing.T, text, literal []byte) {
		checkLineEnds(t, text)
		checkFinder(t, text, literal)
	})
}
