//go:build !amd64 || purego

package shuffle

// touchOffsets is the portable way to prefetch: it loads the bytes. The processor
// overlaps those loads with each other, though not with the work that follows.
//
//go:noinline
func touchOffsets(mem []byte, offsets []uint32, reach uint32) (sum byte) {
	for _, offset := range offsets {
		sum += mem[offset] + mem[min(int(offset+reach), len(mem)-1)]
	}
	return sum
}

func prefetch(mem []byte, offsets []uint32, reach uint32) { touchOffsets(mem, offsets, reach) }

//go:noinline
func touchEntries(records []byte, entries []entry) (sum byte) {
	for _, e := range entries {
		reach := e.length + slack
		sum += records[e.offset] + records[e.offset+reach/2] + records[e.offset+reach]
	}
	return sum
}

func prefetchEntries(records []byte, entries []entry) { touchEntries(records, entries) }
