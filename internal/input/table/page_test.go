//go:build unix

package table

import (
	"os"
	"testing"

	"golang.org/x/sys/unix"
)

func TestNoLoadOfJSONLeavesItsPage(t *testing.T) {
	size := os.Getpagesize()
	memory, err := unix.Mmap(-1, 0, 2*size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = unix.Munmap(memory) }()
	if err := unix.Mprotect(memory[size:], unix.PROT_NONE); err != nil {
		t.Fatal(err)
	}
	const object = `{"a": -1.5,"b":"text","c":false}`
	s := newObjectScanner([]Column{{Name: "a"}})
	for length := 1; length <= len(object); length++ {
		for gap := range 100 {
			text := memory[size-gap-length : size]
			clear(text)
			copy(text, object)
			if _, err := s.scan([]byte(object)); err != nil {
				t.Fatal(err)
			}
			if _, err := s.scan(text[:length]); (err == nil) != (length == len(object)) {
				t.Fatalf("%s: error %v", text[:length], err)
			}
		}
	}
}
