// Package arena provides the large block of memory that a task slot reuses
// from attempt to attempt. It lies outside the Go heap, so the collector
// neither scans it nor lets garbage grow in proportion to it, and only the
// pages that are touched become resident.
package arena

import "unsafe"

// Slice reinterprets the start of mem as n values of T, which must hold no
// pointers, and returns the rest. mem must be aligned for T.
func Slice[T any](mem []byte, n int) (values []T, rest []byte) {
	var zero T
	size := n * int(unsafe.Sizeof(zero))
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(mem[:size]))), n), mem[size:]
}

// CacheLine is the alignment that Split keeps.
const CacheLine = 64

// Split cuts mem in two near offset n, at a cache line boundary.
func Split(mem []byte, n int) (first, rest []byte) {
	n &^= CacheLine - 1
	return mem[:n:n], mem[n:]
}
