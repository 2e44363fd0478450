package table

import "math/bits"

// indexSpan is how much text is indexed at once; it and its index stay in cache.
const indexSpan = 32 << 10

// An index tells where the cells of some rows lie.
type index struct {
	// cuts holds -1, then the place of the separator or line end after each cell.
	cuts []int32
	// rows holds, for each row, which of the cuts is its line end.
	rows []int32
}

// build indexes the rows at the start of text, a block at a time. It stops at
// the first quote that is not plainly right, and leaves that row to splitRow.
func (x *index) build(text []byte, d dialect) {
	if min(cap(x.cuts), cap(x.rows)) < indexSpan+blockSize {
		x.cuts, x.rows = make([]int32, indexSpan+blockSize), make([]int32, indexSpan+blockSize)
	}
	cuts, rows := x.cuts[:cap(x.cuts)], x.rows[:cap(x.rows)]
	cuts[0] = -1
	nCuts, nRows := 1, 0
	quoting := quoteTracker{afterEdge: 1}
	var batch [8]masks
	blocks := min(len(text), indexSpan) / blockSize
	for block := range blocks {
		if block%len(batch) == 0 {
			findMasks(batch[:min(len(batch), blocks-block)], text[block*blockSize:], d.separator)
		}
		m := &batch[block%len(batch)]
		hidden, regular := quoting.track(m, d.literalQuotes)
		delimiters, lineEnds := (m.separators|m.lineEnds)&^hidden, m.lineEnds&^hidden
		nRows += putRows(rows[nRows:], lineEnds, delimiters, int32(nCuts))
		nCuts += putCuts(cuts[nCuts:], delimiters, int32(block*blockSize))
		if !regular {
			break
		}
	}
	x.cuts, x.rows = cuts[:nCuts], rows[:nRows]
}

// putCuts writes the place of each bit. It writes eight at a time, needed or
// not, as that costs less than a mispredicted end of the loop.
func putCuts(out []int32, delimiters uint64, base int32) int {
	count := bits.OnesCount64(delimiters)
	next := func() int32 {
		at := base + int32(bits.TrailingZeros64(delimiters))
		delimiters &= delimiters - 1
		return at
	}
	for ; delimiters != 0; out = out[8:] {
		o := (*[8]int32)(out)
		o[0], o[1], o[2], o[3] = next(), next(), next(), next()
		o[4], o[5], o[6], o[7] = next(), next(), next(), next()
	}
	return count
}

// putRows writes the rank of each line end among the delimiters, in the same way.
func putRows(out []int32, lineEnds, delimiters uint64, base int32) int {
	count := bits.OnesCount64(lineEnds)
	next := func() int32 {
		rank := base + int32(bits.OnesCount64(delimiters&(lineEnds-1)&^lineEnds))
		lineEnds &= lineEnds - 1
		return rank
	}
	for {
		o := (*[3]int32)(out)
		o[0], o[1], o[2] = next(), next(), next()
		if out = out[3:]; lineEnds == 0 {
			return count
		}
	}
}

// A quoteTracker carries from one block to the next what its last byte was.
type quoteTracker struct {
	inside     uint64 // all ones within quotes
	afterEdge  uint64 // 1 after a delimiter or quote
	afterClose uint64 // 1 after a closing quote
}

// track returns the bytes of a block that cannot delimit: those within quotes
// and, unless the block is regular, all from the first doubtful one on.
func (q *quoteTracker) track(m *masks, literalQuotes bool) (hidden uint64, regular bool) {
	edges := m.separators | m.lineEnds | m.quotes
	mayOpen := edges<<1 | q.afterEdge
	q.afterEdge = edges >> 63
	if m.quotes|q.inside|q.afterClose == 0 {
		return 0, true
	}
	inside := m.quotes
	inside ^= inside << 1
	inside ^= inside << 2
	inside ^= inside << 4
	inside ^= inside << 8
	inside ^= inside << 16
	inside ^= inside << 32
	inside ^= q.inside

	opens, closes := m.quotes&inside, m.quotes&^inside
	doubtful := opens&^mayOpen | (closes<<1|q.afterClose)&^edges
	if literalQuotes {
		doubtful |= m.lineEnds & inside
	}
	q.inside, q.afterClose = -(inside >> 63), closes>>63
	return inside | doubtful | -doubtful, doubtful == 0
}
