//go:build !linux

package disk

// StartWriteback does nothing: only Linux takes the hint.
func (f *File) StartWriteback(_, _ int64) {}

// Uncache does nothing: only Linux takes the hint.
func (f *File) Uncache(int64) {}
