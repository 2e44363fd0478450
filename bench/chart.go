package main

import (
	"bytes"
	"fmt"
	"html"
	"runtime"
	"strings"
	"time"
)

// The chart's measures, in pixels.
const (
	chartWidth, margin    = 720, 20
	barsLeft, longestBar  = 180, 400
	headHeight, rowHeight = 64, 22
)

// The chart has its own background, so it is legible on a page of either kind.
const chartStyle = `<style>
text { font: 14px system-ui, sans-serif; fill: #1f2328 }
.strong { font-weight: 600 } .note { fill: #59636e }
.page { fill: #ffffff } .peer { fill: #818b98 } .quern { fill: #0969da }
@media (prefers-color-scheme: dark) {
text { fill: #f0f6fc } .note { fill: #9198a1 }
.page { fill: #0d1117 } .peer { fill: #656c76 } .quern { fill: #4493f8 }
}
</style>`

// drawChart draws the core workloads' wall times as bars. Each is labelled, so
// that nothing depends on colour, and the description repeats them for a screen reader.
func drawChart(mb int, comparisons []comparison) []byte {
	var rows, description strings.Builder
	y := headHeight
	for _, c := range comparisons {
		if !isCore(c.workload) {
			continue
		}
		var slowest time.Duration
		for _, r := range c.results {
			slowest = max(slowest, r.wall)
		}
		fmt.Fprintf(&rows, "<text class=\"strong\" x=\"%d\" y=\"%d\">%s</text>\n", margin, y+15, c.workload.name)
		fmt.Fprintf(&description, "%s: ", c.workload.name)
		for i, r := range c.results {
			name, label, bar, weight := html.EscapeString(r.name), c.label(i), "peer", "plain"
			if r.name == "Quern" {
				bar, weight = "quern", "strong"
			}
			length := 0.0
			if r.err == nil {
				length = longestBar * r.wall.Seconds() / slowest.Seconds()
			}
			fmt.Fprintf(&rows, `<text class="%s" x="%d" y="%d" text-anchor="end">%s</text>`, weight, barsLeft-8, y+15, name)
			fmt.Fprintf(&rows, `<rect class="%s" x="%d" y="%d" width="%.1f" height="16" rx="2"/>`, bar, barsLeft, y+2, length)
			fmt.Fprintf(&rows, "<text class=\"%s\" x=\"%.1f\" y=\"%d\">%s</text>\n", weight, barsLeft+length+8, y+15, label)
			fmt.Fprintf(&description, "%s %s. ", name, label)
			y += rowHeight
		}
		y += margin
	}
	title := fmt.Sprintf("Seconds for %d MB on %d cores", mb, runtime.GOMAXPROCS(0))
	var svg bytes.Buffer
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" role="img" aria-labelledby="title description">
<title id="title">%s</title>
<desc id="description">%s</desc>
%s
<rect class="page" width="100%%" height="100%%" rx="6"/>
<text class="strong" x="%d" y="26">%[3]s</text>
<text class="note" x="%[6]d" y="46">Shorter is better. Each workload has its own scale.</text>
%s</svg>
`, chartWidth, y, title, description.String(), chartStyle, margin, rows.String())
	return svg.Bytes()
}

// label gives the ith result's time, and how many times the first's that is.
func (c comparison) label(i int) string {
	r, first := c.results[i], c.results[0]
	switch {
	case r.err != nil:
		return "failed"
	case i == 0 || first.err != nil:
		return fmt.Sprintf("%.3g s", r.wall.Seconds())
	}
	return fmt.Sprintf("%.3g s (%.1f×)", r.wall.Seconds(), r.wall.Seconds()/first.wall.Seconds())
}
