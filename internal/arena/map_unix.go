//go:build unix

package arena

import (
	"fmt"

	"golang.org/x/sys/unix"
)

// New reserves size bytes. Nothing may use them after free is called.
func New(size int) (mem []byte, free func(), err error) {
	mem, err = unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		return nil, nil, fmt.Errorf("reserve %d MiB of memory: %w", size>>20, err)
	}
	preferHugePages(mem)
	return mem, func() { _ = unix.Munmap(mem) }, nil
}
