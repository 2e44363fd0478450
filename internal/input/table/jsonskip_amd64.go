package table

import (
	"math"
	"unsafe"
)

// skipForeseen is a shortcut for objectScanner.scan. From text[at] on, it passes
// members for as long as they have the given leads, and values that are strings
// without escapes, numbers without exponents, or words. It returns how many, and
// sets the spans of their values.
func skipForeseen(text []byte, at int, leads []vectorLead, spans []span) int {
	// It looks past the end of text, which is safe within a page of memory.
	const pageSize, overreach = 4096, 64
	last := uintptr(unsafe.Pointer(unsafe.SliceData(text))) + uintptr(len(text)-1)
	if !vectorized || last%pageSize >= pageSize-overreach || len(text) > math.MaxInt32 {
		return 0
	}
	return skipForeseenAVX2(text, at, leads, unsafe.SliceData(spans[:len(leads)]))
}

//go:noescape
func skipForeseenAVX2(text []byte, at int, leads []vectorLead, spans *span) int
