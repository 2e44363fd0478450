package disk

import "golang.org/x/sys/unix"

// StartWriteback asks the kernel to begin storing a range, so that a later Sync
// has little to wait for. It is a hint: Sync reports any failure.
func (f *File) StartWriteback(offset, length int64) {
	_ = unix.SyncFileRange(int(f.os.Fd()), offset, length, unix.SYNC_FILE_RANGE_WRITE)
}
