package scan

import (
	"encoding/binary"
	"iter"
	"math/bits"
)

// Words yields what strings.Fields would make of text, as slices of it that
// have no spare capacity.
func Words(text []byte) iter.Seq[[]byte] {
	// The compiler inlines this into a range loop, and the loop's body into
	// this, only while it stays small and calls yield in one place.
	return func(yield func([]byte) bool) {
		start, carry := 0, afterSpace
		for base := 0; base <= len(text); base += blockSize {
			starts, ends, nextCarry := wordEdges(text[base:], carry)
			if carry&afterSpace != 0 {
				start, starts = base+bits.TrailingZeros64(starts), starts&(starts-1)
			}
			for carry = nextCarry; ends != 0; ends &= ends - 1 {
				end := base + bits.TrailingZeros64(ends)
				if !yield(text[start:end:end]) {
					return
				}
				start, starts = base+bits.TrailingZeros64(starts), starts&(starts-1)
			}
		}
	}
}

// afterSpace is the bit of a carry that says that the block before ended in a
// space. The bits above it mark the rest of a space that began there.
const afterSpace uint64 = 1

// wordEdges marks where words start and end in the first block of text, which
// it takes to be followed by spaces.
func wordEdges(text []byte, carry uint64) (starts, ends, nextCarry uint64) {
	spaces, leads := classify(text)
	pastEnd := ^uint64(0) << uint(len(text))
	spaces |= pastEnd | carry>>1
	for leads &^= pastEnd; leads != 0; leads &= leads - 1 {
		i := uint(bits.TrailingZeros64(leads))
		space := wideSpace(text[i:])
		spaces |= space << i
		nextCarry |= space >> (blockSize - 1 - i)
	}
	follows := spaces<<1 | carry&afterSpace
	return follows &^ spaces, spaces &^ follows, nextCarry | spaces>>(blockSize-1)
}

// wideSpace returns a bit for each byte of the space beyond ASCII that text
// starts with, if any. A lead byte is never part of the rune before it, so
// this holds in invalid UTF-8 too.
func wideSpace(text []byte) uint64 {
	if len(text) >= 2 && text[0] == 0xc2 && (text[1] == 0x85 || text[1] == 0xa0) {
		return 0b11
	}
	if len(text) < 3 || text[1] > 0x9a {
		return 0
	}
	switch s := uint32(text[0])<<16 | uint32(text[1])<<8 | uint32(text[2]); s {
	case 0xe19a80, 0xe280a8, 0xe280a9, 0xe280af, 0xe2819f, 0xe38080: // U+1680, 2028, 2029, 202F, 205F, 3000
		return 0b111
	default:
		if s >= 0xe28080 && s <= 0xe2808a { // U+2000 to 200A
			return 0b111
		}
		return 0
	}
}

// classifyPortable marks, in the first block of text, the ASCII spaces and the
// bytes that can lead a wider one: C2, E1, E2 and E3. Bits past the end of text
// mean nothing.
func classifyPortable(text []byte) (spaces, leads uint64) {
	if len(text) < blockSize {
		var block [blockSize]byte
		text = block[:(copy(block[:], text)+7)&^7]
	}
	for i := 0; i < blockSize && i+8 <= len(text); i += 8 {
		x := binary.LittleEndian.Uint64(text[i:])
		spaces |= gather(bytesEqual(x, ' ')|bytesBetween(x, '\t', '\r')) << i
		if x&highBits != 0 {
			leads |= gather(bytesEqual(x, 0xc2)|bytesBetween(x^highBits, 0xe1-0x80, 0xe3-0x80)) << i
		}
	}
	return spaces, leads
}
