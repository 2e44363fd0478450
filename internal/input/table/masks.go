package table

import "encoding/binary"

const blockSize = 64

// The masks of a block of CSV have one bit for each of its bytes.
type masks struct{ separators, lineEnds, quotes uint64 }

const (
	everyByte = 0x0101010101010101
	highBits  = 0x80 * everyByte
)

// findMasksPortable fills out from the first len(out) blocks of text.
func findMasksPortable(out []masks, text []byte, separator byte) {
	for i := range out {
		var m masks
		block := (*[blockSize]byte)(text[i*blockSize:])
		for at := 0; at < blockSize; at += 8 {
			word := binary.LittleEndian.Uint64(block[at:])
			m.separators |= gather(equalBytes(word, separator)) << at
			m.lineEnds |= gather(equalBytes(word, '\n')|equalBytes(word, '\r')) << at
			m.quotes |= gather(equalBytes(word, '"')) << at
		}
		out[i] = m
	}
}

// equalBytes sets the high bit of each byte of word that is c.
func equalBytes(word uint64, c byte) uint64 {
	word ^= uint64(c) * everyByte
	return ^(word&^highBits + 0x7F*everyByte | word) & highBits
}

// gather packs the high bits of eight bytes into one byte.
func gather(high uint64) uint64 { return (high >> 7) * 0x0102040810204080 >> 56 }
