//go:build unix

package scan

import (
	"bytes"
	"os"
	"testing"

	"golang.org/x/sys/unix"
)

func TestNoLoadLeavesItsPage(t *testing.T) {
	size := os.Getpagesize()
	memory, err := unix.Mmap(-1, 0, 3*size, unix.PROT_NONE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = unix.Munmap(memory) }()
	page := memory[size : 2*size]
	if err := unix.Mprotect(page, unix.PROT_READ|unix.PROT_WRITE); err != nil {
		t.Fatal(err)
	}
	copy(page, bytes.Repeat([]byte("ab c\u2003d\r\ne\r"), size))
	for n := range 2 * windowSize {
		for _, text := range [][]byte{page[:n], page[size-n:], page[size-n : size-n/2]} {
			checkWords(t, text)
			checkLineEnds(t, text)
			checkCut(t, text, 0)
			checkFinder(t, text, []byte("absent"))
		}
	}
}
