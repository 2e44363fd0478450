package disk

import "golang.org/x/sys/unix"

// StartWriteback asks the kernel to begin storing a range, so that a later Sync
// has little to wait for. It is a hint: Sync reports any failure.
func (f *File) StartWriteback(offset, length int64) {
	_ = unix.SyncFileRange(int(f.os.Fd()), offset, length, unix.SYNC_FILE_RANGE_WRITE)
}

// Uncache asks the kernel to free the memory that holds the file's first length
// bytes, as far as they have been stored. It never waits for the disk.
func (f *File) Uncache(length int64) {
	_ = unix.Fadvise(int(f.os.Fd()), 0, length, unix.FADV_DONTNEED)
}
