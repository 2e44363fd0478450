package streaming_test

import (
	"fmt"
	"iter"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/quern/quern"
)

func countWords(line []byte, out *quern.Emitter[[]byte, int]) error {
	for word := range quern.Words(line) {
		out.Emit(word, 1)
		out.Count("words", 1)
	}
	return nil
}

// byLength has keys and values whose encodings hold tabs, line ends and worse.
func byLength(line []byte, out *quern.Emitter[int, string]) error {
	out.Emit(len(line)-2, string(line)+"\r\n\x00")
	return nil
}

func list(length int, lines iter.Seq[string], out *quern.Emitter[int, string]) error {
	var all []string
	for line := range lines {
		all = append(all, line)
	}
	out.Emit(length, fmt.Sprintf("%q", all))
	return nil
}

func goCommands() (commands []quern.Command) {
	lengths := quern.Reduce(quern.Map(quern.Lines(), byLength).SortValues(quern.Descending), list)
	for name, job := range map[string]quern.Job{
		"words":   quern.Map(quern.Lines(), countWords).Combine(quern.Sum),
		"lengths": lengths,
		"maponly": quern.Map(quern.Lines(), countWords),
		"sorted":  quern.Map(quern.Lines(), countWords).Sorted(),
		"names": quern.Classic(
			func(file, _ string) []quern.KeyValue { return []quern.KeyValue{{Key: filepath.Base(file)}} },
			func(_ string, values []string) string { return strconv.Itoa(len(values)) }),
		"records": quern.Map(quern.Records(4), countWords),
		"stages":  quern.Reduce(lengths, list),
	} {
		commands = append(commands, quern.Command{Name: name, Job: func([]string) (quern.Job, error) { return job, nil }})
	}
	return commands
}

// goJobs are run in parts by a Streaming job, and whole on the same inputs.
var goJobs = []struct{ name, inputs, parts string }{
	{"words", "text pairs.txt", "mapper combiner reducer"},
	{"words", "empty.txt", "mapper reducer"},
	{"lengths", "keys.txt numbers.txt pairs.txt", "mapper combiner reducer"},
	{"names", "text", "mapper reducer"},
	{"maponly", "keys.txt", "mapper"},
}

// checkGoJobs compares each whole job with what runAll makes of its parts.
func checkGoJobs(t *testing.T, runAll func(dir string, lines []string) []string) {
	dir := newLaunchDir(t)
	var lines []string
	for _, j := range goJobs {
		line := "-input " + j.inputs
		for part := range strings.FieldsSeq(j.parts) {
			line += fmt.Sprintf(" -%s «'%s' %s --as %[1]s»", part, self, j.name)
		}
		if j.parts == "mapper" {
			line += mapOnly
		}
		lines = append(lines, line)
	}
	for i, got := range runAll(dir, lines) {
		j, out := goJobs[i], fmt.Sprint("whole-", i)
		if status, log := run(t, dir, j.name+" -r 1 -o "+out+" "+j.inputs); status != 0 {
			t.Fatal(log)
		}
		want := "status 0\n" + strings.Replace(describeOutput(t, filepath.Join(dir, out)), "mr-out-0", "part-00000", 1)
		if got != want {
			t.Errorf("%s in parts:\n%s\nwhole:\n%s", j.name, got, want)
		}
	}
}

func TestGoJobUnderStreaming(t *testing.T) {
	t.Parallel()
	checkGoJobs(t, func(dir string, lines []string) (results []string) {
		for _, line := range lines {
			result, _ := describeRun(t, dir, line)
			results = append(results, result)
		}
		return results
	})
}

func TestGoJobAsFilter(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ line, stdin, want string }{
		{"words --as mapper", "b a b\n", "reporter:counter:job,words,3\n"},
		{"words --as reducer", "plain text\n", "not from the job's --as mapper"},
		{"words --as reducer", "a!2\tb\n", "not from the job's --as mapper"},
		{"words --as shuffler", "", "mapper, combiner or reducer"},
		{"words --as mapper text", "", "takes no inputs"},
		{"maponly --as reducer", "", "map-only"},
		{"records --as mapper", "", "plain lines"},
		{"stages --as mapper", "", "one stage"},
		{"sorted --as mapper", "", "-numReduceTasks 1"},
	} {
		cmd := command(t, t.TempDir(), c.line)
		cmd.Stdin, cmd.Env = strings.NewReader(c.stdin), append(cmd.Environ(), "mapreduce_job_reduces=2")
		if log, _ := cmd.CombinedOutput(); !strings.Contains(string(log), c.want) {
			t.Errorf("%s printed %q, without %q", c.line, log, c.want)
		}
	}
}
