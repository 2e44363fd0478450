package role

import (
	"bytes"
	"encoding/hex"
	"errors"
	"io"

	"github.com/quern/quern/internal/codec"
	"github.com/quern/quern/internal/input"
	"github.com/quern/quern/internal/output"
	"github.com/quern/quern/internal/shuffle"
	"github.com/quern/quern/internal/task"
)

// Between the parts, a pair is a line: its encoded key, a tab and its encoded
// value, in printable ASCII, which any engine passes on unharmed. A byte up to
// low becomes low and two hex digits, and one from high on likewise. So keys
// sort as before, which Hadoop expects of a combiner's.
const (
	low  = '!'
	high = '~'
)

var errNoPair = errors.New("this line is not from the job's --as mapper or --as combiner")

func escape(dst, raw []byte) []byte {
	for i, c := range raw {
		if dst = append(dst, min(max(c, low), high)); c <= low || c >= high {
			dst = hex.AppendEncode(dst, raw[i:i+1])
		}
	}
	return dst
}

func unescape(dst, text []byte) (_ []byte, err error) {
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case low < c && c < high:
			dst = append(dst, c)
		case c != low && c != high, i+3 > len(text):
			return dst, errNoPair
		default:
			if dst, err = hex.AppendDecode(dst, text[i+1:i+3]); err != nil {
				return dst, errNoPair
			}
			i += 2
		}
	}
	return dst, nil
}

var pairFormat = output.Format{Name: "pairs", New: func(w io.Writer, _, _ *codec.Schema) output.Writer {
	return &pairWriter{Writer: output.Joined("\t").New(w, nil, nil)}
}}

type pairWriter struct {
	output.Writer
	key, value []byte
}

func (w *pairWriter) Add(key, value []byte) error {
	w.key, w.value = escape(w.key[:0], key), escape(w.value[:0], value)
	return w.Writer.Add(w.key, w.value)
}

// readPairs takes lines in any order, as the engine sorts them again.
func readPairs(a *task.Attempt, out shuffle.Sink) error {
	var key, value []byte
	return task.Read(a, input.Lines(), func(line []byte, out shuffle.Sink) (err error) {
		keyText, valueText, found := bytes.Cut(line, []byte("\t"))
		if key, err = unescape(key[:0], keyText); err == nil {
			value, err = unescape(value[:0], valueText)
		}
		if err != nil || !found {
			return task.Fatal(errNoPair)
		}
		return out.Add(key, value)
	}, out)
}
