package streaming

import (
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"
)

// An arity is how many words follow an option.
type arity int

const (
	none arity = iota
	one
	several
	generic // one, and the option comes before all that are not generic
)

var hadoopOptions = map[string]arity{
	"D": generic, "conf": generic, "fs": generic, "jt": generic, "files": generic,
	"archives": generic, "libjars": generic, "tokenCacheFile": generic,

	"input": several, "file": several, "cmdenv": one, "output": one, "mapper": one,
	"combiner": one, "reducer": one, "numReduceTasks": one, "inputformat": one,
	"outputformat": one, "partitioner": one, "inputreader": one, "io": one,
	"jobconf": one, "cacheFile": several, "cacheArchive": several, "dfs": one,
	"additionalconfspec": one, "mapdebug": one, "reducedebug": one,

	"lazyOutput": none, "verbose": none, "debug": none, "background": none, "help": none, "info": none,
}

// ownFile stands for Quern's --file, which unlike Hadoop's takes NAME=PATH.
const ownFile = "--file"

// optionProperties are the options that only set a property.
var optionProperties = map[string]string{
	"numReduceTasks": "mapreduce.job.reduces",
	"inputformat":    "mapred.input.format.class",
	"outputformat":   "mapred.output.format.class",
	"partitioner":    "mapred.partitioner.class",
	"inputreader":    "stream.recordreader.class",
	"fs":             "fs.defaultFS",
	"dfs":            "fs.defaultFS",
}

// A commandLine is Hadoop's options, by name, and the words that are left for Quern.
type commandLine struct {
	options map[string][]string
	own     []string
}

var (
	optionWord = regexp.MustCompile(`^--?([a-zA-Z]+)$`)
	shortFlag  = regexp.MustCompile(`^-[hjor]\d*$`) // Quern's
)

func isFlag(word string) bool { return len(word) > 1 && word[0] == '-' }

func parseCommandLine(args []string) (commandLine, error) {
	line := commandLine{options: map[string][]string{}}
	lastSpecific := ""
	for len(args) > 0 {
		args = detachValue(args)
		word := args[0]
		name := optionWord.ReplaceAllString(word, "$1")
		kind, isHadoops := hadoopOptions[name]
		isHadoops = isHadoops && isFlag(word)
		if word == ownFile {
			name, kind = ownFile, one
		}
		end := 1 // of the words that go with this one
		for end < len(args) && !isFlag(args[end]) {
			end++
		}
		switch {
		case !isHadoops && (strings.HasPrefix(word, "--") || shortFlag.MatchString(word)):
			end = min(end, 2)
			line.own = append(line.own, args[:end]...)
		case !isHadoops && isFlag(word):
			return line, fmt.Errorf("unknown option %s; if it is part of a command, that needs quotes", word)
		case !isHadoops:
			return line, fmt.Errorf("unexpected argument %q; a command of several words needs quotes", word)
		case kind == generic && lastSpecific != "":
			return line, fmt.Errorf("%s must come before %s and the other Streaming options", word, lastSpecific)
		case kind == none:
			end, line.options[name] = 1, []string{"true"}
		case end == 1:
			return line, fmt.Errorf("%s needs a value", word)
		default:
			if kind != several {
				end = 2
			}
			line.options[name] = append(line.options[name], args[1:end]...)
		}
		if isHadoops && kind != generic && !strings.HasPrefix(word, "--") {
			lastSpecific = word
		}
		args = args[end:]
	}
	return line, nil
}

// detachValue makes two words of a first one such as -Da=b.
func detachValue(args []string) []string {
	for _, prefix := range []string{"-D", ownFile + "="} {
		if value, ok := strings.CutPrefix(args[0], prefix); ok && value != "" {
			return slices.Concat([]string{strings.TrimSuffix(prefix, "="), value}, args[1:])
		}
	}
	return args
}

// value returns that of an option that is not repeatable. In Hadoop the first counts.
func (l commandLine) value(name string) string {
	if values := l.options[name]; len(values) > 0 {
		return values[0]
	}
	return ""
}

// hasOwn reports whether the user gave one of these flags of Quern's.
func (l commandLine) hasOwn(flags ...string) bool {
	return slices.ContainsFunc(l.own, func(word string) bool {
		name, _, _ := strings.Cut(word, "=")
		return slices.Contains(flags, name)
	})
}

// ExitStatus returns what Hadoop exits with after err, given what Quern would.
func ExitStatus(err error, usual int) int {
	const (
		failed, notLaunched, interrupted = 1, 5, 6
		misused, signalled               = 2, 128 // Quern's
	)
	switch {
	case usual == misused:
		return failed
	case usual > signalled:
		return interrupted
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, fs.ErrExist):
		return notLaunched
	}
	return usual
}
