package console

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/quern/quern/internal/schedule"
	"github.com/quern/quern/internal/status"
)

// Escape sequences.
const (
	green, yellow, blue, faint, plain = "\x1b[32m", "\x1b[33m", "\x1b[34m", "\x1b[2m", "\x1b[0m"

	eraseBelow   = "\r\x1b[J"
	noWrap, wrap = "\x1b[?7l", "\x1b[?7h"
)

const minBarWidth, maxBarWidth = 5, 40

func (c *Console) paint(color, text string) string {
	if !c.Color {
		return text
	}
	return color + text + plain
}

// draw writes text, and replaces the bars below it. The cursor is left on an
// empty line above them, so what the job's own code prints is never erased.
func (c *Console) draw(text, bars string) {
	if text == "" && bars == c.bars {
		return
	}
	if c.bars != "" {
		text = eraseBelow + text
	}
	if c.bars = bars; bars != "" {
		text += fmt.Sprintf("%s\n%s%s\r\x1b[%dA", noWrap, bars, wrap, strings.Count(bars, "\n")+1)
	}
	_, _ = io.WriteString(c.out, text) // there is nowhere to report it
}

// current returns the phases of the stage under way. The shuffle is part of the reduces.
func current(s status.Summary) []status.Phase {
	return slices.DeleteFunc(slices.Clone(s.Phases), func(p status.Phase) bool {
		return p.Stage != s.Phases[len(s.Phases)-1].Stage || p.Name == status.Shuffle
	})
}

func (c *Console) renderBars(s status.Summary, width int) string {
	phases := current(s)
	var labelWidth, countWidth int
	for _, p := range phases {
		labelWidth, countWidth = max(labelWidth, len(s.Job.Label(p.Stage, p.Name))), max(countWidth, len(comma(p.Tasks)))
	}
	const figures = len("  100%  / tasks  1000 MiB/s  10m10s left ")
	barWidth := min(max(cmp.Or(width, 80)-labelWidth-2*countWidth-figures-1, minBarWidth), maxBarWidth)

	var out strings.Builder
	for _, p := range phases {
		filled, color := int(p.Progress*float64(barWidth)), blue
		if p.Completed == p.Tasks {
			color = green
		}
		bar := c.paint(color, strings.Repeat("━", filled)) + c.paint(faint, strings.Repeat("·", barWidth-filled))
		fmt.Fprintf(&out, "%-*s  %s %3d%%  %*s/%-*s tasks  %10s  %s\n", labelWidth, s.Job.Label(p.Stage, p.Name), bar,
			percent(p), countWidth, comma(p.Completed), countWidth, comma(p.Tasks), rate(p), timing(p))
	}
	return out.String() + c.paint(faint, fmt.Sprintf("%v so far, %s", s.Elapsed, crew(s)))
}

func progressLine(s status.Summary) string {
	var parts []string
	for _, p := range current(s) {
		if p.Completed < p.Tasks && p.Completed+p.Running > 0 {
			part := fmt.Sprintf("%s %d%%, %s/%s tasks", s.Job.Label(p.Stage, p.Name), percent(p), comma(p.Completed), comma(p.Tasks))
			if p.Left > 0 {
				part += ", " + rate(p) + ", " + timing(p)
			}
			parts = append(parts, part)
		}
	}
	return stamp(s.Elapsed) + strings.Join(append(parts, crew(s)), "; ")
}

// crew says who is working, or else what the job waits for.
func crew(s status.Summary) string {
	if s.Waiting != "" {
		return "waiting for " + s.Waiting
	}
	var present, running int
	for _, w := range s.Workers {
		if running += w.Running; w.State != schedule.Gone.String() {
			present++
		}
	}
	text := fmt.Sprintf("%s running on %s", status.Count(running, "attempt"), status.Count(present, "worker"))
	if lost := len(s.Workers) - present; lost > 0 {
		text += fmt.Sprintf(", %d lost", lost)
	}
	return text
}

func rate(p status.Phase) string {
	if p.Rate == 0 {
		return ""
	}
	return status.Rate(p.Rate)
}

func timing(p status.Phase) string {
	switch {
	case p.Completed == p.Tasks:
		return "in " + p.Elapsed.String()
	case p.Left > 0:
		return status.Seconds(int(p.Left)+1).String() + " left"
	}
	return ""
}

func percent(p status.Phase) int    { return int(100 * p.Progress) }
func comma(n int) string            { return humanize.Comma(int64(n)) }
func stamp(t status.Seconds) string { return "[" + t.String() + "] " }
