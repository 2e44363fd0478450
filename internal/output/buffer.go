package output

import "io"

const bufferBytes = 256 << 10

// A buffer collects whole rows. A format appends a row to rows and passes the
// result to commit, so a row that it gives up on leaves no trace.
type buffer struct {
	rows []byte
	w    io.Writer
	err  error // the first from w
}

func newBuffer(w io.Writer) buffer {
	// The slack takes the row that fills the buffer.
	return buffer{rows: make([]byte, 0, bufferBytes+bufferBytes/16), w: w}
}

func (b *buffer) commit(rows []byte) error {
	if b.rows = rows; len(rows) < bufferBytes {
		return nil
	}
	return b.Close()
}

// Close writes out the rows so far.
func (b *buffer) Close() error {
	if b.err == nil && len(b.rows) > 0 {
		_, b.err = b.w.Write(b.rows)
	}
	b.rows = b.rows[:0]
	return b.err
}
