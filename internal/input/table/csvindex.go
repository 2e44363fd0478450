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
	// quoted is false if the rows hold no quote.
	quoted bool
}

// build indexes the rows at the start of text, a block at a time. It stops at
// the first quote that is not plainly right, and leaves that row to splitRow.
func (x *index) build(text []byte, d dialect) {
	x.cuts, x.rows, x.quoted = append(x.cuts[:0], -1), x.rows[:0], false
	quoting := quoteTracker{afterEdge: 1}
	var memory [16]masks
	blocks := min(len(text), indexSpan) / blockSize
	// Batches start small, as little of one is used where stray quotes are common.
	for done, regular := 0, true; done < blocks && regular; {
		batch := memory[:min(len(memory), blocks-done, done+2)]
		findMasks(batch, text[done*blockSize:], d.separator)
		for i := range batch {
			m := &batch[i]
			if m.quotes|quoting.inside|quoting.afterClose == 0 {
				quoting.afterEdge = (m.separators | m.lineEnds) >> 63
			} else if x.quoted, regular = true, quoting.hide(m, d.literalQuotes); !regular {
				batch = batch[:i+1]
				break
			}
		}
		x.add(batch, int32(done*blockSize))
		done += len(batch)
	}
}

// addPortable appends the delimiters of blocks that start at the given place.
func (x *index) addPortable(blocks []masks, start int32) {
	for _, m := range blocks {
		for delimiters := m.separators | m.lineEnds; delimiters != 0; delimiters &= delimiters - 1 {
			if m.lineEnds&delimiters&-delimiters != 0 {
				x.rows = append(x.rows, int32(len(x.cuts)))
			}
			x.cuts = append(x.cuts, start+int32(bits.TrailingZeros64(delimiters)))
		}
		start += blockSize
	}
}

// A quoteTracker carries from one block to the next what its last byte was.
type quoteTracker struct {
	inside     uint64 // all ones within quotes
	afterEdge  uint64 // 1 after a delimiter or quote
	afterClose uint64 // 1 after a closing quote
}

// hide takes out of a block the delimiters within quotes and, unless its quotes
// are regular, all those from the first doubtful byte on.
func (q *quoteTracker) hide(m *masks, literalQuotes bool) (regular bool) {
	inside := m.quotes
	inside ^= inside << 1
	inside ^= inside << 2
	inside ^= inside << 4
	inside ^= inside << 8
	inside ^= inside << 16
	inside ^= inside << 32
	inside ^= q.inside

	edges := m.separators | m.lineEnds | m.quotes
	opens, closes := m.quotes&inside, m.quotes&^inside
	doubtful := opens&^(edges<<1|q.afterEdge) | (closes<<1|q.afterClose)&^edges
	if literalQuotes {
		doubtful |= m.lineEnds & inside
	}
	q.inside, q.afterEdge, q.afterClose = -(inside >> 63), edges>>63, closes>>63
	hidden := inside | doubtful | -doubtful
	m.separators &^= hidden
	m.lineEnds &^= hidden
	return doubtful == 0
}
