package table

import (
	"encoding/binary"

	"github.com/quern/quern/internal/scan"
)

const blockSize = 64

// The masks of a block of CSV have one bit for each of its bytes.
type masks struct{ separators, lineEnds, quotes uint64 }

// findMasksPortable fills out from the first len(out) blocks of text.
func findMasksPortable(out []masks, text []byte, separator byte) {
	for i := range out {
		var m masks
		block := (*[blockSize]byte)(text[i*blockSize:])
		for at := 0; at < blockSize; at += 8 {
			word := binary.LittleEndian.Uint64(block[at:])
			m.separators |= scan.Gather(scan.BytesEqual(word, separator)) << at
			m.lineEnds |= scan.Gather(scan.BytesEqual(word, '\n')|scan.BytesEqual(word, '\r')) << at
			m.quotes |= scan.Gather(scan.BytesEqual(word, '"')) << at
		}
		out[i] = m
	}
}
