// Package console shows a job on standard error: as bars in a terminal, and
// elsewhere as plain lines or JSON records.
package console

import (
	"bytes"
	"context"
	"io"
	"log/slog"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/quern/quern/internal/status"
)

const (
	refreshInterval = 200 * time.Millisecond
	// A job shows no progress, and no summary, until it has run this long.
	firstBars = status.Seconds(0.5)
	firstLine = status.Seconds(3)
	// Lines then come ever further apart, so that a long job's log stays short.
	minLineGap, maxLineGap = 5, 60
	// maxPending bounds a worker's unfinished line.
	maxPending = 64 << 10
)

// Options say how much is shown, and how.
type Options struct {
	// Quiet leaves only warnings, workers' output and the addresses to connect to.
	Quiet bool
	JSON  bool
	// Width is nil unless the output is a terminal that can redraw.
	Width func() int
	Color bool
	// JoinCommand is what starts a worker for a coordinator at address.
	JoinCommand func(address string) string
}

// Detect sets Width and Color to suit f.
func (o *Options) Detect(f *os.File) {
	if kind := os.Getenv("TERM"); kind == "" || kind == "dumb" || !term.IsTerminal(int(f.Fd())) {
		return
	}
	o.Color = os.Getenv("NO_COLOR") == ""
	o.Width = func() int {
		width, _, _ := term.GetSize(int(f.Fd()))
		return width
	}
}

// A Console shows one job. It is safe for concurrent use.
type Console struct {
	Options
	job     *status.Recorder
	records slog.Handler // for JSON
	stop    func()

	mu       sync.Mutex
	out      io.Writer
	bars     string // as they are on the screen
	yielded  bool
	events   int // shown so far
	nextLine status.Seconds
	pending  []byte
}

// Start shows job until Close.
func Start(out io.Writer, job *status.Recorder, o Options) *Console {
	c := &Console{Options: o, job: job, out: out, records: slog.NewJSONHandler(out, nil), nextLine: firstLine}
	if o.JSON {
		c.Width, c.Color = nil, false
	}
	ctx, cancel := context.WithCancel(context.Background())
	var refreshing sync.WaitGroup
	c.stop = func() { cancel(); refreshing.Wait() }
	refreshing.Go(func() {
		for tick := time.Tick(refreshInterval); ; {
			select {
			case <-tick:
				c.refresh()
			case <-ctx.Done():
				return
			}
		}
	})
	return c
}

func (c *Console) refresh() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.showEvents()
	if c.Quiet || c.yielded {
		return
	}
	switch s := c.job.Summary(); {
	// A job that is still planning may be reading what its user types.
	case c.Width != nil && s.State == status.Running && s.Elapsed >= firstBars:
		c.draw("", c.renderBars(s, c.Width()))
	case s.State == status.Planning && s.Waiting == "": // a cluster manager has the job, and speaks for itself
	case s.Elapsed >= c.nextLine:
		c.nextLine = s.Elapsed + min(max(s.Elapsed/5, minLineGap), maxLineGap)
		c.say(slog.LevelInfo, progressLine(s), "progress", "elapsed", float64(s.Elapsed), "waiting", s.Waiting, "phases", s.Phases)
	}
}

func (c *Console) showEvents() {
	for _, e := range c.job.Events(c.events) {
		c.events++
		level := slog.LevelInfo
		if e.Kind == status.WorkerLost || e.Kind == status.WorkerUnfit {
			level = slog.LevelWarn
		}
		if c.shows(level) && (level == slog.LevelWarn || c.JSON || c.isLong(e.Time)) {
			c.say(level, stamp(e.Time)+e.Message, e.Message, "event", e.Kind, "worker", e.Worker, "elapsed", float64(e.Time))
		}
	}
}

// isLong reports whether a job that has run for this time is worth describing.
func (c *Console) isLong(t status.Seconds) bool {
	return t >= firstLine || c.Width != nil && t >= firstBars
}

func (c *Console) shows(level slog.Level) bool {
	return level >= slog.LevelWarn || level >= slog.LevelInfo && !c.Quiet
}

// say gives people line, and programs a record of message and args.
func (c *Console) say(level slog.Level, line, message string, args ...any) {
	if c.JSON {
		slog.New(c.records).Log(context.Background(), level, message, args...)
		return
	}
	c.print(level, line)
}

// print writes each of lines as one line, whatever is in it, above the bars.
func (c *Console) print(level slog.Level, lines ...string) {
	var text strings.Builder
	for _, line := range lines {
		if line = strings.ReplaceAll(status.Harmless(line), "\n", `\n`); level >= slog.LevelWarn {
			line = c.paint(yellow, line)
		}
		text.WriteString(line + "\n")
	}
	c.draw(text.String(), c.bars)
}

// Announce tells the user of an address, even if the console is quiet.
func (c *Console) Announce(what, url string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.say(slog.LevelInfo, what+": "+url, what, "url", url)
}

// Write takes what workers write to their standard error.
func (c *Console) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.pending = append(c.pending, p...)
	whole := bytes.LastIndexByte(c.pending, '\n') + 1
	if len(c.pending)-whole > maxPending {
		whole = len(c.pending)
	}
	c.relay(whole)
	return len(p), nil
}

func (c *Console) relay(size int) {
	var lines []string
	for line := range bytes.Lines(c.pending[:size]) {
		lines = append(lines, strings.TrimRight(string(line), "\r\n"))
	}
	c.pending = c.pending[size:]
	if !c.JSON {
		c.print(slog.LevelInfo, lines...)
		return
	}
	for _, line := range lines {
		slog.New(c.records).Info("worker output", "text", line)
	}
}

// Before returns a writer to w that first ends the showing of progress, as the
// job's results may go to the same screen.
func (c *Console) Before(w io.Writer) io.Writer { return yielding{w, sync.OnceFunc(c.yield)} }

type yielding struct {
	w     io.Writer
	yield func()
}

func (y yielding) Write(p []byte) (int, error) {
	y.yield()
	return y.w.Write(p)
}

func (c *Console) yield() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.showEvents()
	c.draw("", "")
	c.yielded = true
}

// Close sums up a job that has ended. Its error is left to the caller.
func (c *Console) Close(report status.Report) {
	c.stop()
	c.yield()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.relay(len(c.pending))
	c.sumUp(report)
}
