package input

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/quern/quern/internal/scan"
)

// passages reads the lines that a piece owns, as runs of whole lines with
// their ends. It alone decides ownership, so that the readers on top of it
// split or search a passage without a thought for edges.
//
// A piece owns the lines that follow a line end whose last byte is just before
// the piece or in it, short of its last byte. A delimiter that can overlap
// itself, such as "aa", adds a rule. Which occurrences in "aaaaa" count depends
// on where the run began, so only an occurrence that no earlier one overlaps
// hands over to another piece, and a run stays with one reader.
type passages struct {
	buffer    Buffer
	delimiter []byte      // or empty, for LF, CRLF and CR
	finder    scan.Finder // of delimiter
	used      int         // the bytes of the buffer before the next passage
	finished  bool
}

// behind is how much before a line's start shows that it is one.
func (p *passages) behind() int { return max(1, 2*len(p.delimiter)-1) }

// offset is where the next passage starts.
func (p *passages) offset() int64 { return p.buffer.Offset() + int64(p.used) }

// index is the place of offset in the buffer, or just past what that holds.
func (p *passages) index(offset int64) int {
	return int(min(offset-p.buffer.Offset(), int64(len(p.buffer.Bytes())+len(p.delimiter)+1)))
}

func (p *passages) open(ctx context.Context, piece Piece) error {
	if err := p.buffer.OpenText(ctx, piece, p.behind()); err != nil {
		return err
	}
	p.used, p.finished = 0, false
	if p.offset() < piece.Offset {
		if err := p.skipTo(piece.Offset); err != nil {
			return cmp.Or(p.buffer.Close(), err)
		}
	}
	p.finished = p.finished || p.offset() >= p.buffer.End()
	return nil
}

// skipTo moves to the first handover at or after offset. It gives up at the
// end of the piece, which then lies within another piece's line.
func (p *passages) skipTo(offset int64) error {
	for {
		data := p.buffer.Bytes()
		if at := p.handover(data, p.index(offset)); at >= 0 {
			p.used = at
			return nil
		}
		// A CR at the very end has not been judged yet.
		offset = max(offset, p.buffer.Offset()+int64(len(data)))
		if offset >= p.buffer.End() {
			p.finished = true
			return nil
		}
		p.buffer.Discard(max(0, len(data)-p.behind()))
		if err := p.buffer.Fill(); errors.Is(err, io.EOF) {
			p.finished = true
			return nil
		} else if err != nil {
			return err
		}
	}
}

// next returns the next passage, which is valid until the next call, or
// io.EOF. With a delimiter, a passage is one line.
func (p *passages) next() ([]byte, error) {
	for !p.finished {
		data := p.buffer.Bytes()
		end, last := p.cut(data)
		if end < 0 {
			if err := p.fill(); err == nil {
				continue
			} else if !errors.Is(err, io.EOF) {
				return nil, err
			}
			data = p.buffer.Bytes()
			end, last = len(data), true
		}
		passage := data[p.used:end:end]
		p.used, p.finished = end, last
		if len(passage) > 0 {
			return passage, nil
		}
	}
	return nil, io.EOF
}

func (p *passages) fill() error {
	// Only a delimiter needs what came before, and only for a short line.
	history := 0
	if len(p.buffer.Bytes())-p.used < 2*len(p.delimiter) {
		history = min(p.used, len(p.delimiter))
	}
	p.buffer.Discard(p.used - history)
	p.used = history
	return p.buffer.Fill()
}

// cut returns where the next passage ends in data, or -1 if that needs more
// data, and whether it is the last of the piece.
func (p *passages) cut(data []byte) (end int, last bool) {
	pieceEnd := p.index(p.buffer.End())
	if len(p.delimiter) > 0 {
		i := p.finder.Index(data[p.used:])
		if i < 0 {
			return -1, false
		}
		end = p.used + i + len(p.delimiter)
		return end, end >= pieceEnd && p.standsClear(data, p.used+i)
	}
	if end = p.handover(data, pieceEnd); end >= 0 {
		return end, true
	}
	if p.handover(data, p.used+1) < 0 {
		return -1, false
	}
	return scan.LastLineEnd(bytes.TrimSuffix(data, []byte("\r"))) + 1, false
}

// handover returns the first place in data, at or after from, where a line is
// sure to start, or -1.
func (p *passages) handover(data []byte, from int) int {
	if len(p.delimiter) == 0 {
		return lineStart(data, from)
	}
	for at := max(0, from-len(p.delimiter)); at < len(data); at++ {
		i := p.finder.Index(data[at:])
		if i < 0 {
			break
		}
		if at += i; p.standsClear(data, at) {
			return at + len(p.delimiter)
		}
	}
	return -1
}

// standsClear reports whether no earlier delimiter overlaps the one at data[at].
func (p *passages) standsClear(data []byte, at int) bool {
	reach := len(p.delimiter) - 1
	return !bytes.Contains(data[max(0, at-reach):at+reach], p.delimiter)
}

// lineStart returns the first place in data, at or after from, that follows
// LF, CRLF or CR, or -1. A final CR does not count, as LF may follow.
func lineStart(data []byte, from int) int {
	if from > len(data) {
		return -1
	}
	end := from - 1 + scan.LineEnd(data[from-1:])
	if end == len(data) || end == len(data)-1 && data[end] == '\r' {
		return -1
	}
	return scan.AfterLineEnd(data, end)
}
