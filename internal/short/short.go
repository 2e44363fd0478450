// Package short handles byte strings of under 16 bytes as two machine words.
//
// Most keys are that short, with lengths that no processor can predict. Loading
// all 16 bytes and masking off the excess needs no branch on the length, and is
// safe wherever the load stays within one page of memory.
package short

import (
	"encoding/binary"
	"unsafe"
)

const (
	// Width is how many bytes are loaded and stored.
	Width = 16
	// Max is the length of the longest short string.
	Max         = Width - 1
	minPageSize = 4096
)

// masks[n] keeps the first n bytes of two little-endian words.
var masks = func() (masks [Width + 1][2]uint64) {
	for n := range masks {
		masks[n] = [2]uint64{1<<(8*n) - 1, 1<<(8*max(n-8, 0)) - 1}
	}
	return masks
}()

// Mask returns the words that keep the first n bytes of two others.
func Mask(n int) *[2]uint64 { return &masks[n] }

// Loadable reports whether s is short, not empty, and safe to Load.
func Loadable(s []byte) bool {
	return uint(len(s)-1) < Max && uintptr(unsafe.Pointer(unsafe.SliceData(s)))%minPageSize <= minPageSize-Width
}

// Readable reports whether it is safe to Load the start of s, whatever its length.
func Readable(s []byte) bool {
	return len(s) > 0 && uintptr(unsafe.Pointer(unsafe.SliceData(s)))%minPageSize <= minPageSize-Width
}

// Load returns the first n bytes of s as two little-endian words. s must be
// Loadable, or be followed in its array by enough bytes to make up Width.
//
//go:nocheckptr
//go:norace
func Load(s []byte, n int) (a, b uint64) {
	p := (*[Width]byte)(unsafe.Pointer(unsafe.SliceData(s)))
	mask := &masks[n]
	return binary.LittleEndian.Uint64(p[:8]) & mask[0], binary.LittleEndian.Uint64(p[8:]) & mask[1]
}

// First returns the 8 bytes at the start of s, as a big-endian word. Those past
// its end are rubbish. s must be Readable.
//
//go:nocheckptr
//go:norace
func First(s []byte) uint64 {
	return binary.BigEndian.Uint64((*[8]byte)(unsafe.Pointer(unsafe.SliceData(s)))[:])
}

// Store appends the first n bytes of two words to dst, which must have Width
// bytes to spare. It overwrites them all.
func Store(dst []byte, a, b uint64, n int) []byte {
	p := (*[Width]byte)(dst[len(dst):cap(dst)])
	binary.LittleEndian.PutUint64(p[:8], a)
	binary.LittleEndian.PutUint64(p[8:], b)
	return dst[:len(dst)+n]
}

// Append is append, but may overwrite Width bytes of dst's spare capacity.
func Append(dst, s []byte) []byte {
	if !Loadable(s) || cap(dst)-len(dst) < Width {
		return append(dst, s...)
	}
	a, b := Load(s, Width)
	return Store(dst, a, b, len(s))
}
