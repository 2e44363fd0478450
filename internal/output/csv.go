package output

import (
	"io"

	"github.com/quern/quern/internal/codec"
)

// separated returns a format with a header row and the quoting of RFC 4180.
func separated(name string, separator byte) Format {
	return Format{
		Name:      name,
		Extension: "." + name,
		Check:     CheckColumns,
		New: func(w io.Writer, key, value *codec.Schema) Writer {
			return newCSV(w, key, value, separator)
		},
	}
}

// separatedFields leaves the fields' printers to be set.
func separatedFields(columns []Column, separator byte) []field {
	fields := make([]field, len(columns))
	for i, c := range columns {
		if fields[i].Column = c; i > 0 {
			fields[i].lead = newLiteral(string(separator))
		}
	}
	return fields
}

func newCSV(to io.Writer, key, value *codec.Schema, separator byte) Writer {
	fields, quoter := separatedFields(flatten(Columns(key, value)), separator), newQuoter(separator)
	if len(fields) == 1 {
		fields[0].null = `""` // readers skip a blank line
	}
	w := newFieldWriter(to, key, value, fields, newByteSet(firstSafe, separator, '"', false), "\n")
	for i := range fields {
		f := &fields[i]
		if f.print = PlainPrinter(f.Schema); !printsNumber(f.Schema) {
			f.print = quoter.wrap(f.print)
		}
		w.rows = f.lead.append(w.rows)
		w.rows = quoter.quote(append(w.rows, f.Name...), len(w.rows))
	}
	w.rows = w.end.append(w.rows)
	return w
}

type quoter struct {
	needsQuotes [256]bool
	unquoted    []byte
}

func newQuoter(separator byte) *quoter {
	q := new(quoter)
	for _, b := range []byte{separator, '"', '\r', '\n'} {
		q.needsQuotes[b] = true
	}
	return q
}

func (q *quoter) wrap(printer Printer) Printer {
	return func(dst []byte, v codec.Value) ([]byte, error) {
		all, err := printer(dst, v)
		return q.quote(all, len(dst)), err
	}
}

// quote puts rows[start:] in quotes if it needs them. An empty string gets them
// too, which tells it from a nil pointer.
func (q *quoter) quote(rows []byte, start int) []byte {
	plain := start
	for plain < len(rows) && !q.needsQuotes[rows[plain]] {
		plain++
	}
	if plain == len(rows) && plain > start {
		return rows
	}
	q.unquoted = append(q.unquoted[:0], rows[start:]...)
	rows = append(rows[:start], '"')
	for _, b := range q.unquoted {
		if rows = append(rows, b); b == '"' {
			rows = append(rows, b)
		}
	}
	return append(rows, '"')
}
