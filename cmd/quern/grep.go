package main

import (
	"bytes"
	"flag"
	"regexp"
	"regexp/syntax"
	"strings"
	"unicode/utf8"

	"github.com/quern/quern"
)

func grepCommand() quern.Command {
	flags := flag.NewFlagSet("grep", flag.ContinueOnError)
	fixed := flags.Bool("F", false, "take PATTERN as plain text")
	ignoreCase := flags.Bool("i", false, "ignore letter case")
	invert := flags.Bool("v", false, "keep the lines that do not match")
	return quern.Command{
		Name:    "grep",
		Args:    []string{"PATTERN"},
		Summary: "Keep the lines that match a pattern",
		Help:    "PATTERN is a regular expression in Go's syntax. Lines keep the order of the input.\nFinding none is not a failure.",
		Example: `  quern grep 'status=5\d\d' logs/
  quern grep -i -o found timeout 'logs/**/*.gz'`,
		Flags: flags,
		Job: func(args []string) (quern.Job, error) {
			return grep(args[0], *fixed, *ignoreCase, *invert)
		},
	}
}

func grep(pattern string, fixed, ignoreCase, invert bool) (quern.Job, error) {
	if fixed && !ignoreCase { // which also finds bytes that are not UTF-8
		text := []byte(pattern)
		if invert {
			return keepLines(quern.Lines(), func(line []byte) bool { return !bytes.Contains(line, text) }), nil
		}
		return quern.Map(quern.LinesContaining(text), wholeLine).Format("lines"), nil
	}
	if fixed {
		pattern = regexp.QuoteMeta(pattern)
	}
	if ignoreCase {
		pattern = "(?i)" + pattern
	}
	re, err := regexp.Compile(pattern)
	if err != nil {
		return nil, err
	}
	tree, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return nil, err
	}
	source := quern.Lines()
	if literal := requiredLiteral(tree); literal != "" && !invert {
		if tree.Op == syntax.OpLiteral {
			return grep(literal, true, false, false)
		}
		source = quern.LinesContaining([]byte(literal))
	}
	return keepLines(source, func(line []byte) bool { return re.Match(line) != invert }), nil
}

func keepLines(source quern.Source[[]byte], keep func(line []byte) bool) quern.Job {
	return quern.Map(source, func(line []byte, out *quern.Emitter[[]byte, struct{}]) error {
		if keep(line) {
			out.Emit(line, struct{}{})
		}
		return nil
	}).Format("lines")
}

// requiredLiteral returns the longest text that every match of re contains, so
// that most lines need never meet the regular expression.
func requiredLiteral(re *syntax.Regexp) (longest string) {
	switch re.Op {
	case syntax.OpLiteral:
		// U+FFFD also matches any invalid byte, and stands in for a surrogate.
		if text := string(re.Rune); re.Flags&syntax.FoldCase == 0 && !strings.ContainsRune(text, utf8.RuneError) {
			return text
		}
	case syntax.OpRepeat:
		if re.Min > 0 {
			return requiredLiteral(re.Sub[0])
		}
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		for _, sub := range re.Sub {
			if literal := requiredLiteral(sub); len(literal) > len(longest) {
				longest = literal
			}
		}
	}
	return longest
}
