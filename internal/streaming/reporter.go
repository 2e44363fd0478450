package streaming

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/quern/quern/internal/task"
)

const (
	maxLogLine = 64 << 10
	// maxCounters is far above Hadoop's 120.
	maxCounters = 10_000
)

// A reporter takes the lines of a program's standard error.
type reporter struct {
	counterPrefix, statusPrefix []byte
	verbose                     bool

	counters task.Counters // named group.name
	status   string
	log      task.Log
	line     []byte
}

func newReporter(prefix string, verbose bool) *reporter {
	return &reporter{counterPrefix: []byte(prefix + "counter:"), statusPrefix: []byte(prefix + "status:"), verbose: verbose, counters: task.Counters{}}
}

func (r *reporter) take(line []byte) error {
	if status, ok := bytes.CutPrefix(line, r.statusPrefix); ok {
		r.status = string(bytes.TrimSpace(status))
		return nil
	}
	r.line = r.line[:0]
	if counter, ok := bytes.CutPrefix(line, r.counterPrefix); ok {
		group, rest, _ := strings.Cut(string(bytes.TrimSpace(counter)), ",")
		name, amount, _ := strings.Cut(rest, ",")
		if n, err := strconv.ParseInt(amount, 10, 64); err == nil {
			return r.count(group+"."+name, n)
		}
		r.line = append(r.line, "not counted, as it does not end in GROUP,NAME,AMOUNT: "...)
	}
	r.line = append(append(r.line, line...), '\n')
	if r.verbose {
		_, _ = os.Stderr.Write(r.line)
	}
	_, err := r.log.Write(r.line)
	return err
}

func (r *reporter) count(name string, n int64) error {
	if r.counters[name] += n; len(r.counters) > maxCounters {
		return task.Fatal(fmt.Errorf("a program reported more than %d different counters; the last is %.100q", maxCounters, name))
	}
	return nil
}
