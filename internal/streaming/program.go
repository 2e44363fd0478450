package streaming

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"

	"github.com/quern/quern/internal/input"
	"github.com/quern/quern/internal/shuffle"
	"github.com/quern/quern/internal/task"
)

// A program is a mapper, a combiner or a reducer.
type program struct {
	role, command string
	words         []string
	in, out       wire
	properties    Properties
	strict        bool   // a non-zero exit status is a failure
	prefix        string // of the lines on standard error that are reports
	verbose       bool   // the other lines there are shown as they come
	limit         int64  // on the length of a property in the environment, or -1
}

var commandWord = regexp.MustCompile(`"[^"]*"?|'[^']*'?|[^ "']+`)

// splitCommand cuts at spaces and at quotes, as Hadoop does. No shell is involved.
func splitCommand(command string) (words []string) {
	for _, word := range commandWord.FindAllString(command, -1) {
		if quote := word[:1]; quote == `"` || quote == "'" {
			word = strings.TrimSuffix(word[1:], quote)
		}
		if word != "" {
			words = append(words, word)
		}
	}
	return words
}

// run starts the program, gives it the pairs that send sends, and passes those
// that it prints to out. send stays on the attempt's goroutine; out gets another.
func (p *program) run(a *task.Attempt, send func(shuffle.Sink) error, out shuffle.Sink, count func(string, int64)) error {
	dir, err := newTaskDir(a, p.role)
	if err != nil {
		return err
	}
	env, err := p.environment(a, dir)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancelCause(a.Context)
	defer stop(nil)
	c, err := startChild(ctx, p.words, dir.work, env, a.Tick)
	if err != nil {
		return fmt.Errorf("%s cannot start: %w", p.describe(a), err)
	}
	reports := newReporter(p.prefix, p.verbose)
	exit := p.serve(c, send, out, reports, stop)
	a.Result.Log += reports.log.String()
	if err := context.Cause(ctx); err != nil {
		return err
	}
	if exit != nil && p.strict {
		return p.explain(a, exit, c.path, reports)
	}
	for name, n := range reports.counters {
		count(name, n)
	}
	return dir.keepOutputs(a)
}

// serve works all three pipes at once until c is done, and returns how it
// exited. Any other error goes to stop, which ends c.
func (p *program) serve(c *child, send func(shuffle.Sink) error, out shuffle.Sink, reports *reporter, stop func(error)) (exit error) {
	fail := func(err error) {
		if err != nil && !errors.Is(err, errUnread) {
			stop(err)
		}
	}
	var working, logging sync.WaitGroup
	working.Go(func() {
		if exit = c.wait(); exit != nil && p.strict {
			c.group.kill()
		}
	})
	working.Go(func() { fail(p.collect(c.stdout, out)) })
	logging.Go(func() { fail(eachLine(c.stderr, maxLogLine, maxLogLine, reports.take)) })

	lines := p.in.newWriter(c.stdin)
	if err := send(lines); err != nil {
		fail(err)
	} else {
		fail(lines.Close())
	}
	c.stdin.close()

	working.Wait()
	c.group.kill()
	logging.Wait()
	c.release()
	if c.stdout.abandoned {
		fmt.Fprintf(io.MultiWriter(&reports.log, os.Stderr), "the %s left a process behind that held its output open; it was ended\n", p.role)
	}
	return exit
}

func (p *program) collect(stdout io.Reader, out shuffle.Sink) error {
	return eachLine(stdout, pipeSize, input.MaxRecord, func(line []byte) error {
		if len(line) == input.MaxRecord {
			return task.Fatal(fmt.Errorf("the %s printed a line of 1 GiB or more", p.role))
		}
		return out.Add(p.out.cut(line))
	})
}

func (p *program) describe(a *task.Attempt) string {
	if len(a.Split.Pieces) == 0 {
		return fmt.Sprintf("the %s `%s`", p.role, p.command)
	}
	piece := a.Split.Pieces[0]
	place := piece.Name
	if piece.Length < piece.File.Size {
		place += fmt.Sprintf(", bytes %d to %d", piece.Offset, piece.Offset+piece.Length)
	}
	return fmt.Sprintf("the %s `%s` (input %s)", p.role, p.command, place)
}

var shellSyntax = regexp.MustCompile(`^(\|\|?|&&|;|<|\d?>>?.*)$`)

// explain says how a program failed, and what the likely cause is.
func (p *program) explain(a *task.Attempt, exit error, path string, reports *reporter) error {
	text := fmt.Sprintf("%s failed with %v", p.describe(a), exit)
	if reports.status != "" {
		text += "\nits last status: " + reports.status
	}
	log := reports.log.String()
	if log != "" {
		text += "\nits standard error:\n" + log
	}
	hint := scriptFault(path)
	for _, word := range p.words[1:] {
		if shellSyntax.MatchString(word) {
			hint = cmp.Or(hint, fmt.Sprintf("no shell reads the command, so %s is an argument; use sh -c '...'", word))
		}
	}
	if e, ok := errors.AsType[*exec.ExitError](exit); ok && e.Exited() && log == "" {
		hint = cmp.Or(hint, "if that is no failure, as when grep finds nothing, add -D stream.non.zero.exit.is.failure=false")
	}
	return errors.New(strings.TrimSpace(text + "\n" + hint))
}
