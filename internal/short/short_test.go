//go:build unix

package short

import (
	"bytes"
	"os"
	"testing"

	"golang.org/x/sys/unix"
)

func TestAppendNeverReadsPastAPage(t *testing.T) {
	size := os.Getpagesize()
	pages, err := unix.Mmap(-1, 0, 2*size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = unix.Munmap(pages) }()
	for i := range pages {
		pages[i] = byte(i)
	}
	if err := unix.Mprotect(pages[size:], unix.PROT_NONE); err != nil {
		t.Fatal(err)
	}
	for start := size - 3*Width; start <= size; start++ {
		for end := start; end <= size; end++ {
			for _, room := range []int{0, Width - 1, Width, 4 * Width} {
				s := pages[start:end]
				if got := Append(make([]byte, 1, 1+room), s); !bytes.Equal(got[1:], s) || got[0] != 0 {
					t.Fatalf("Append(%x) = %x", s, got)
				}
			}
		}
	}
}
