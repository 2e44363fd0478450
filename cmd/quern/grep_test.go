package main

import (
	"os"
	"path/filepath"
	"regexp"
	"regexp/syntax"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/quern/quern"
)

var (
	// K folds to the Kelvin sign too, and U+FFFD matches any invalid byte.
	patternAtoms = []string{"a", "b", "ab", "K", "é", ".", "^", "$", `\b`, `\n`, `\x{FFFD}`, `\x{D800}`, `\xC3`, "[ab]", "[Kk]", "[^a]", `\.`, ""}
	patternForms = []string{"XX", "XX", "XXX", "(?:X|X)", "(X)", "(?:X)*", "(?:X)+", "(?:X)?", "(?:X){2}", "(?:X){0,2}", "(?:X){0}", "(?i:X)"}
	lineAtoms    = []string{"a", "b", "ab", "A", "k", "K", "\u212A", "é", "Ã", "\xC3", "\xA9", "\uFFFD", ".", " "}

	lineGenerator = rapid.Map(rapid.SliceOfN(rapid.SampledFrom(lineAtoms), 0, 5), func(atoms []string) string { return strings.Join(atoms, "") })
)

func drawPattern(t *rapid.T, depth int) string {
	if depth == 0 || rapid.IntRange(0, 3).Draw(t, "nest") == 0 {
		return rapid.SampledFrom(patternAtoms).Draw(t, "atom")
	}
	parts := strings.Split(rapid.SampledFrom(patternForms).Draw(t, "form"), "X")
	for i := range len(parts) - 1 {
		parts[i] += drawPattern(t, depth-1)
	}
	return strings.Join(parts, "")
}

func TestEveryMatchHoldsTheRequiredLiteral(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		lines := rapid.SliceOfN(lineGenerator, 50, 50).Draw(t, "lines")
		for range 20 {
			pattern := drawPattern(t, 3)
			tree, err := syntax.Parse(pattern, syntax.Perl)
			if err != nil {
				t.Fatal(err)
			}
			re, literal := regexp.MustCompile(pattern), requiredLiteral(tree)
			for _, line := range lines {
				matches, holds := re.MatchString(line), strings.Contains(line, literal)
				if matches && !holds || literal != "" && tree.Op == syntax.OpLiteral && matches != holds {
					t.Fatalf("%q on %q: matches is %v, but holding %q is %v", pattern, line, matches, literal, holds)
				}
			}
		}
	})
}

func TestGrepEqualsTestingEachLine(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "input")
	rapid.Check(t, func(t *rapid.T) {
		fixed, ignoreCase, invert := rapid.Bool().Draw(t, "-F"), rapid.Bool().Draw(t, "-i"), rapid.Bool().Draw(t, "-v")
		pattern := drawPattern(t, 2)
		if fixed && !ignoreCase {
			pattern = rapid.SampledFrom(lineAtoms).Draw(t, "text")
		}
		matches := plainMatcher(pattern, fixed, ignoreCase)
		var input, want, got strings.Builder
		for _, line := range rapid.SliceOfN(lineGenerator, 40, 40).Draw(t, "lines") {
			if input.WriteString(line + "\r\n"); matches(line) != invert {
				want.WriteString(line + "\n")
			}
		}
		job, err := grep(pattern, fixed, ignoreCase, invert)
		if err == nil {
			err = os.WriteFile(path, []byte(input.String()), 0o600)
		}
		if err == nil {
			_, err = quern.Run(t.Context(), job, quern.Options{Inputs: []string{path}, Stdout: &got, SplitSize: 100, Scratch: dir})
		}
		if err != nil || got.String() != want.String() {
			t.Fatalf("%q: got %q and error %v, want %q", pattern, &got, err, &want)
		}
	})
}

func plainMatcher(pattern string, fixed, ignoreCase bool) func(line string) bool {
	switch {
	case fixed && !ignoreCase:
		return func(line string) bool { return strings.Contains(line, pattern) }
	case fixed:
		pattern = regexp.QuoteMeta(pattern)
	}
	if ignoreCase {
		pattern = "(?i:" + pattern + ")"
	}
	return regexp.MustCompile(pattern).MatchString
}
