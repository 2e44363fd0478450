package status

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
)

// Harmless makes text safe for a terminal. Line feeds and tabs stay. Other
// control characters, marks that reverse the text and bytes that are not UTF-8
// become escapes such as \x1b.
func Harmless(text string) string {
	var out strings.Builder
	for text != "" {
		c, size := utf8.DecodeRuneInString(text)
		if c != '\n' && c != '\t' && (unicode.In(c, unicode.Cc, unicode.Bidi_Control) || c == utf8.RuneError && size == 1) {
			out.WriteString(strings.Trim(strconv.QuoteToASCII(text[:size]), `"`))
		} else {
			out.WriteString(text[:size])
		}
		text = text[size:]
	}
	return out.String()
}

// maxLine bounds what a sentence quotes of an error.
const maxLine = 300

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	if len(line) > maxLine {
		return strings.ToValidUTF8(line[:maxLine], "") + "..."
	}
	return line
}

// Label names a phase, with its stage if the job has several.
func (j Job) Label(stage int, phase string) string {
	if j.Stages > 1 {
		return fmt.Sprintf("stage %d %s", stage+1, phase)
	}
	return phase
}

// Count gives "1 map" or "1,024 maps".
func Count[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return humanize.Comma(int64(n)) + " " + noun
}

// Bytes gives a size such as "64 MiB".
func Bytes(n int64) string { return humanize.IBytes(uint64(n)) }

// Rate gives a speed such as "64 MiB/s".
func Rate(bytesPerSecond float64) string { return Bytes(int64(bytesPerSecond)) + "/s" }

// String has two or three digits: "35ms", "4.2s", "3m10s".
func (s Seconds) String() string {
	d := time.Duration(float64(s) * float64(time.Second))
	switch {
	case d < time.Second:
		return d.Round(time.Millisecond).String()
	case d < 10*time.Second:
		return d.Round(100 * time.Millisecond).String()
	}
	return d.Round(time.Second).String()
}
