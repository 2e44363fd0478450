package scan

import (
	"bytes"
	"math/bits"

	"github.com/quern/quern/internal/short"
)

// Cut is bytes.Cut for a separator of one byte. Most fields are short, so it
// looks at two words before it pays for a call to the vector search.
func Cut(text []byte, separator byte) (before, after []byte, found bool) {
	at := short.Width
	if short.Readable(text) {
		a, b := short.Load(text, short.Width)
		found, start := firstEqual(a, separator), 0
		if later := firstEqual(b, separator); found == 0 {
			found, start = later, 8
		}
		at = start + bits.TrailingZeros64(found)/8
	}
	if at == short.Width {
		at = bytes.IndexByte(text, separator)
	}
	if uint(at) >= uint(len(text)) {
		return text, nil, false
	}
	return text[:at:at], text[at+1:], true
}
