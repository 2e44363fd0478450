package shuffle

import (
	"encoding/binary"
	"errors"
	"io"
)

// ErrCorrupt means that stored pairs are not what was written.
var ErrCorrupt = errors.New("checksum mismatch")

// A Reader reads one segment, checking each block before it shows any of it.
type Reader struct {
	// Key and Value are the current pair, valid until the next call to Next.
	Key, Value []byte

	records []byte // what is left of the current block
	sameKey bool   // the writer stored Key only once
	repeats int64  // of the pair, which Next passes over; only a Collector writes any

	in     io.Reader
	tick   func() error
	buf    []byte // a block and the header after it; keeps slack beyond its length
	header [headerSize]byte
	unread int64
	sum    uint32
	begun  bool
	last   bool
	err    error
}

// Reset turns r to the segment of the given size that in starts with.
func (r *Reader) Reset(in io.Reader, size int64, seed uint32, tick func() error) {
	*r = Reader{in: in, tick: tick, buf: r.buf, unread: size, sum: seed}
}

// Unread is how many of the segment's bytes have not been reached.
func (r *Reader) Unread() int64 { return r.unread + int64(len(r.records)) }

// Err is why Next returned false, or nil at the segment's end.
func (r *Reader) Err() error { return r.err }

// Next moves to the next pair.
func (r *Reader) Next() bool {
	if len(r.records) == 0 && !r.nextBlock() {
		return false
	}
	rest := r.records
	n := int(rest[0])
	if rest = rest[1:]; n >= 0x80 {
		n, rest = cutLength(r.records)
	}
	if r.sameKey = n == 0; !r.sameKey {
		if uint(n-1) >= uint(len(rest)) {
			return r.fail(ErrCorrupt)
		}
		r.Key, rest = rest[:n-1], rest[n-1:]
	}
	if len(rest) > 0 && rest[0]&oddRest == 0 && int(rest[0]/2) < len(rest) {
		end := 1 + int(rest[0]/2)
		r.Value, r.repeats, r.records = rest[1:end:end], 0, rest[end:]
	} else if r.Value, r.repeats, r.records = cutRest(rest); r.repeats < 0 {
		return r.fail(ErrCorrupt)
	}
	return true
}

func (r *Reader) nextBlock() bool {
	for len(r.records) == 0 {
		if r.last || r.err != nil {
			return false
		}
		if err := r.readBlock(); err != nil {
			return r.fail(err)
		}
	}
	return true
}

// readBlock reads a block together with the next one's header, in one call.
func (r *Reader) readBlock() error {
	if err := r.tick(); err != nil {
		return err
	}
	if !r.begun {
		r.begun = true
		if err := r.read(r.header[:]); err != nil {
			return err
		}
	}
	word, want := binary.LittleEndian.Uint32(r.header[:]), binary.LittleEndian.Uint32(r.header[4:])
	size, last := int(word&^lastBlock), word&lastBlock != 0
	total := size + headerSize
	if last {
		total = size
	}
	if int64(total) > r.unread || last && int64(total) != r.unread {
		return ErrCorrupt
	}
	if cap(r.buf) < total+slack {
		r.buf = make([]byte, total+total/8+slack)
	}
	block := r.buf[:total]
	if err := r.read(block); err != nil {
		return err
	}
	if r.sum = checksum(r.sum, word, block[:size]); r.sum != want || size > 0 && block[0] == 0 {
		return ErrCorrupt
	}
	copy(r.header[:], block[size:])
	r.records, r.last = block[:size], last
	return nil
}

func (r *Reader) read(p []byte) error {
	r.unread -= int64(len(p))
	_, err := io.ReadFull(r.in, p)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return ErrCorrupt
	}
	return err
}

func (r *Reader) fail(err error) bool {
	r.err, r.records = err, nil
	return false
}
