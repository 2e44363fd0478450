//go:build !purego

package shuffle

// prefetch starts to bring into the cache the byte of mem at each offset, and
// the one reach bytes after it.
//
//go:noescape
func prefetch(mem []byte, offsets []uint32, reach uint32)
