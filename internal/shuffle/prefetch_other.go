//go:build !amd64 || purego

package shuffle

// touch is the portable way to prefetch: it loads the bytes. The processor
// overlaps those loads with each other, though not with the work that follows.
//
//go:noinline
func touch(mem []byte, offsets []uint32, reach uint32) (sum byte) {
	for _, offset := range offsets {
		sum += mem[offset] + mem[min(int(offset+reach), len(mem)-1)]
	}
	return sum
}

func prefetch(mem []byte, offsets []uint32, reach uint32) { touch(mem, offsets, reach) }
