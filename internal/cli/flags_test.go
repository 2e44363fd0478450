package cli

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/quern/quern/internal/engine"
	"github.com/quern/quern/internal/task"
)

func parseJobFlags(args ...string) (o engine.Options, err error) {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	addJobFlags(flags, &o)
	err = flags.Parse(args)
	return o, err
}

func TestSizes(t *testing.T) {
	for text, want := range map[string]int64{"1": 1, "64MiB": 64 << 20, "2gb": 2e9, "1.5 KiB": 1536} {
		if o, err := parseJobFlags("--memory", text); err != nil || o.Memory != want {
			t.Errorf("%s: got %d and error %v, want %d", text, o.Memory, err, want)
		}
	}
	for _, text := range []string{"", "-1", "lots", "10EB"} {
		if _, err := parseJobFlags("--memory", text); err == nil {
			t.Errorf("%q passed for a size", text)
		}
	}
}

func TestDelimiterEscapes(t *testing.T) {
	for text, want := range map[string]string{
		`é;`: "é;", `\r\n`: "\r\n", `\0`: "\x00", `\0a`: "\x00a", `\036`: "\x1e", `\xff`: "\xff", `\u2028`: "\u2028", `\\n`: `\n`, `a\`: `a\`,
	} {
		if o, err := parseJobFlags("--delimiter", text); err != nil || o.Delimiter != want {
			t.Errorf("%s: got %q and error %v, want %q", text, o.Delimiter, err, want)
		}
	}
	if _, err := parseJobFlags("--delimiter", `\q`); err == nil {
		t.Error(`\q passed for an escape`)
	}
}

func TestSideFileNames(t *testing.T) {
	o, err := parseJobFlags("--file", "stop=lists/en.txt", "--file", "lists/de.txt", "--file", "s3://b/day=1/fr.txt")
	if want := map[string]string{"stop": "lists/en.txt", "de.txt": "lists/de.txt", "fr.txt": "s3://b/day=1/fr.txt"}; err != nil || !maps.Equal(o.SideFiles, want) {
		t.Errorf("got %v and error %v, want %v", o.SideFiles, err, want)
	}
	if _, err := parseJobFlags("--file", "a/x", "--file", "b/x"); !strings.Contains(fmt.Sprint(err), "already a side file called x") {
		t.Errorf("got %v", err)
	}
}

var errPlanned = errors.New("far enough")

// planning runs a job as far as its plan, and returns the one argument that it was given.
func planning(flags *flag.FlagSet, args ...string) (given []string, err error) {
	c := NewCommand("job", "", "", "", flags)
	c.SetJob([]string{"WORD"}, "INPUT...", func(args []string) (*task.Job, error) {
		given = args
		return nil, errPlanned
	})
	c.becomeProgram(nil)
	_, err = c.execute(args)
	return given, err
}

func TestAJobsOwnFlagsAreParsedBeforeItIsBuilt(t *testing.T) {
	flags := flag.NewFlagSet("", flag.ContinueOnError)
	top, exact := flags.Int("top", 10, ""), flags.Bool("x", false, "")
	given, _ := planning(flags, "rye", "--top=3", "input", "-x", "-r", "2")
	if *top != 3 || !*exact || !flags.Parsed() || !slices.Equal(given, []string{"rye"}) {
		t.Errorf("got --top %d, -x %v and %q", *top, *exact, given)
	}
}

func TestAJobsOwnFlagMayNotHideOneOfQuerns(t *testing.T) {
	for _, name := range []string{"output", "r"} {
		flags := flag.NewFlagSet("", flag.ContinueOnError)
		flags.String(name, "", "")
		if _, err := planning(flags, "input"); !strings.Contains(fmt.Sprint(err), "give it another name") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestAJobMayDefineTheFlagsOfHelp(t *testing.T) {
	for _, name := range []string{"h", "v", "version"} {
		flags := flag.NewFlagSet("", flag.ContinueOnError)
		value := flags.String(name, "", "")
		if _, err := planning(flags, "-"+name, "2", "rye"); !errors.Is(err, errPlanned) || *value != "2" {
			t.Errorf("%s: got %q and error %v", name, *value, err)
		}
	}
}

func TestALongFlagMayHaveOneDash(t *testing.T) {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	addJobFlags(flags, new(engine.Options))
	for line, want := range map[string]string{
		"-o out -overwrite in":           "-o out --overwrite in",
		"-output=out -workers 2 -resume": "--output=out --workers 2 --resume",
		"-oout -r2 - resume --resume":    "-oout -r2 - resume --resume",
		"--delimiter -on -o -resume":     "--delimiter -on -o -resume",
		"-resume -- -overwrite":          "--resume -- -overwrite",
	} {
		if got := strings.Join(doubleDashes(flags, strings.Fields(line)), " "); got != want {
			t.Errorf("%s: got %s", line, got)
		}
	}
}
