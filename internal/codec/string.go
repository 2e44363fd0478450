package codec

import (
	"encoding/binary"
	"math/bits"
	"unsafe"

	"github.com/quern/quern/internal/short"
)

// A closed string ends with a terminator. Within it, the bytes 0 and 1 are
// written as an escape and the byte plus one, which keeps their order.
const (
	terminator = 0x00
	escape     = 0x01
)

// specials sets a bit in the first byte of word that is a terminator or an
// escape, and perhaps in later ones.
func specials(word uint64) uint64 { return (word - spread(escape+1)) &^ word & spread(0x80) }

// indexSpecial returns the index of the first terminator or escape in b, once
// XORed with mask, or len(b).
func indexSpecial(b []byte, mask byte) int {
	if len(b) < 8 {
		for i, c := range b {
			if c^mask <= escape {
				return i
			}
		}
		return len(b)
	}
	for i, last := 0, len(b)-8; ; i += 8 {
		i = min(i, last)
		if found := specials(binary.LittleEndian.Uint64(b[i:]) ^ spread(mask)); found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
		if i == last {
			return len(b)
		}
	}
}

func appendClosed(dst, s []byte) []byte {
	if short.Loadable(s) && cap(dst)-len(dst) >= short.Width {
		a, b := short.Load(s, len(s))
		mask := short.Mask(len(s))
		if specials(a)&mask[0]|specials(b)&mask[1] == 0 {
			return short.Store(dst, a, b, len(s)+1) // the zeros that pad s terminate it
		}
	}
	for {
		i := indexSpecial(s, 0)
		dst = append(dst, s[:i]...)
		if i == len(s) {
			return append(dst, terminator)
		}
		dst = append(dst, escape, s[i]+1)
		s = s[i+1:]
	}
}

// isVerbatim reports whether src[:special], which ends at the first special
// byte, is the whole of a closed string just as it was given.
func isVerbatim(src []byte, special int, mask byte) bool {
	return mask == 0 && special < len(src) && src[special] == terminator
}

// unescape returns a copy of the closed string that src starts with, and the
// length of its encoding, which is 0 if that is corrupt.
func (d *decoder) unescape(src []byte, mask byte) (s []byte, n int) {
	end, escapes := indexSpecial(src, mask), 0
	for end+1 < len(src) && src[end]^mask == escape {
		escapes++
		end += 2 + indexSpecial(src[end+2:], mask)
	}
	if end == len(src) || src[end]^mask != terminator {
		return nil, 0
	}
	s = d.text.take(end - escapes)
	for i, from := 0, 0; i < len(s); i, from = i+1, from+1 {
		if s[i] = src[from] ^ mask; s[i] == escape {
			from++
			s[i] = (src[from] ^ mask) - 1
		}
	}
	return s, end + 1
}

func bytesOf(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }

func stringOf(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }
