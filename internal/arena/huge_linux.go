package arena

import "golang.org/x/sys/unix"

// preferHugePages spares hash tables and sorts most of their TLB misses.
// It is advice: a kernel that refuses it is only slower.
func preferHugePages(mem []byte) { _ = unix.Madvise(mem, unix.MADV_HUGEPAGE) }
