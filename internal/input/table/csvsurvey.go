package table

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"fmt"

	"github.com/quern/quern/internal/input"
)

// Whether a piece starts within quotes depends on all the text before it, but
// only on the runs of quotes there that have an odd length: a pair changes
// nothing, inside or out. An odd run closes an open cell. Otherwise it opens
// one if it starts a cell, and is plain text if it does not.
//
// So each piece is surveyed for what it makes of either state, and settle
// chains the findings. The state is the offset of the opening quote, or outside.
const outside = -1

// A finding is what a piece does to the state.
type finding struct {
	FirstRunEnd int64 // of its first odd run, or 0 if it has none
	// The state after it, if it is outside or inside quotes at that run.
	FromOutside, FromInside int64
}

// surveyTail is how much of a piece's end is tried first. Nearly any closing
// quote there leaves both states outside, and makes the rest irrelevant.
const surveyTail = 64 << 10

func cutCSV(ctx context.Context, whole input.Piece, size int64) ([]input.Piece, error) {
	pieces, err := input.CutText(ctx, whole, size)
	for i := range pieces {
		pieces[i].Divisible, pieces[i].Unsettled = false, len(pieces) > 1
	}
	return pieces, err
}

func survey(file textFile, columns []Column, usual dialect) ([]byte, error) {
	var text csvText
	if err := text.open(file, columns, usual); err != nil {
		return nil, err
	}
	start, end := max(file.piece.Offset, text.rowsStart), file.piece.Offset+file.piece.Length
	tail := max(start, end-surveyTail)
	found, err := text.survey(tail, end)
	if err == nil && tail > start && (found.FirstRunEnd == 0 || found.FromOutside != found.FromInside) {
		found, err = text.survey(start, end)
	}
	if err := cmp.Or(text.buffer.Close(), err); err != nil {
		return nil, err
	}
	return binary.Append(nil, binary.LittleEndian, found)
}

// survey follows the runs of quotes that start from start up to end.
func (t *csvText) survey(start, end int64) (f finding, err error) {
	if start >= end {
		return f, nil
	}
	if err := t.seek(start - 1); err != nil {
		return f, err
	}
	if _, err := t.skipQuotes(); err != nil {
		return f, err
	}
	for {
		before, found, err := t.skipToQuote(end)
		if !found {
			return f, err
		}
		run := quoteRun{start: t.buffer.Offset(), startsCell: t.delimits(before)}
		length, err := t.skipQuotes()
		if err != nil {
			return f, err
		}
		if length%2 == 0 {
			continue
		}
		after := t.buffer.Bytes()
		run.end = run.start + length
		run.mayClose = !t.literalQuotes || len(after) == 0 || t.delimits(after[0])
		if f.FirstRunEnd == 0 {
			f = finding{FirstRunEnd: run.end, FromOutside: outside, FromInside: run.end - 1}
		}
		f.FromOutside, f.FromInside = run.follow(f.FromOutside), run.follow(f.FromInside)
	}
}

// skipToQuote discards up to the next quote before end, and returns the byte
// before it. The window must not start with a quote.
func (t *csvText) skipToQuote(end int64) (before byte, found bool, err error) {
	for t.buffer.Offset() < end {
		if err := t.need(1); err != nil || len(t.buffer.Bytes()) == 0 {
			return 0, false, err
		}
		text := t.buffer.Bytes()
		text = text[:min(int64(len(text)), end-t.buffer.Offset())]
		n := bytes.IndexByte(text, '"')
		if found = n >= 0; !found {
			n = len(text)
		}
		if n > 0 {
			before = text[n-1]
		}
		if t.buffer.Discard(n); found {
			return before, true, nil
		}
	}
	return 0, false, nil
}

// A quoteRun is an odd number of quotes in a row.
type quoteRun struct {
	start, end int64
	startsCell bool
	// mayClose is false if it would show the opening quote to have been text.
	mayClose bool
}

func (r quoteRun) follow(state int64) int64 {
	if r.startsCell && (!r.mayClose || !stillOpen(state, r.end)) {
		return r.start
	}
	return outside
}

func stillOpen(state, at int64) bool { return state != outside && at-state <= maxQuotedBytes }

// settle gives a piece that may start within quotes the offset of the opening one.
func settle(pieces []*input.Piece, findings [][]byte) error {
	state := int64(outside)
	for i, p := range pieces {
		var f finding
		if _, err := binary.Decode(findings[i], binary.LittleEndian, &f); err != nil {
			return fmt.Errorf("%s: the survey of its quotes is damaged: %w", p.Name, err)
		}
		p.Context, p.Unsettled = nil, false
		if stillOpen(state, p.Offset) {
			p.Context = binary.AppendVarint(nil, state)
		}
		switch {
		case f.FirstRunEnd == 0:
			p.Divisible = p.Context == nil
		case stillOpen(state, f.FirstRunEnd):
			state = f.FromInside
		default:
			state = f.FromOutside
		}
	}
	return nil
}

func decodeOpener(context []byte) (offset int64, ok bool) {
	offset, size := binary.Varint(context)
	return offset, size > 0
}
