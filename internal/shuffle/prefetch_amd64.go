//go:build !purego

package shuffle

// prefetch starts to bring into the cache the byte of mem at each offset, and
// the one reach bytes after it.
//
//go:noescape
func prefetch(mem []byte, offsets []uint32, reach uint32)

// prefetchEntries does the same for the start, middle and end of each key. The
// end includes the slack, as even a load that ignores those bytes waits for them.
//
//go:noescape
func prefetchEntries(records []byte, entries []entry)
