package codec

import (
	"reflect"
	"unsafe"
)

// Decoded values are carved from slabs, which are never reused. Their size
// weighs the cost of allocating against what one kept value holds on to.
const slabBytes = 4096

// A StringSlab makes strings without an allocation for each.
type StringSlab struct {
	buf  []byte
	used int
}

// Keep returns b as a string that outlives it.
func (s *StringSlab) Keep(b []byte) string {
	if len(b) <= 1 {
		return string(b) // which the runtime has ready
	}
	kept := s.take(len(b))
	copy(kept, b)
	return stringOf(kept)
}

func (s *StringSlab) take(n int) []byte {
	if n > len(s.buf)-s.used {
		if n > slabBytes/4 {
			return make([]byte, n)
		}
		s.buf, s.used = make([]byte, slabBytes), 0
	}
	s.used += n
	return s.buf[s.used-n : s.used : s.used]
}

// A slab provides zeroed elements of one type, for slices and pointers.
type slab struct {
	chunk          unsafe.Pointer
	used, capacity int // in elements
}

// extend takes one more element, directly after the n that were taken last, and
// returns the first of them all. They move if the chunk is full.
func (s *slab) extend(e *element, n int) unsafe.Pointer {
	if s.used == s.capacity {
		capacity := max(2*n, slabBytes/max(int(e.size), 1), 1)
		chunk := reflect.MakeSlice(reflect.SliceOf(e.typ), capacity, capacity)
		if n > 0 {
			reflect.Copy(chunk, reflect.SliceAt(e.typ, e.at(s.chunk, s.used-n), n))
		}
		*s = slab{chunk.UnsafePointer(), n, capacity}
	}
	s.used++
	return e.at(s.chunk, s.used-n-1)
}

func (e *element) at(first unsafe.Pointer, i int) unsafe.Pointer {
	return unsafe.Add(first, uintptr(i)*e.size)
}

// sliceHeader is the layout of any slice.
type sliceHeader struct {
	data     unsafe.Pointer
	len, cap int
}
