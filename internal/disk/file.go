package disk

import (
	"errors"
	"io/fs"
	"os"
)

// A File is an open file whose operations go through its Disk.
type File struct {
	disk Disk
	os   *os.File
}

// Name is the path that the file was opened by.
func (f *File) Name() string { return f.os.Name() }

// Read implements io.Reader.
func (f *File) Read(p []byte) (int, error) {
	if err := f.disk.check("read", f.Name()); err != nil {
		return 0, err
	}
	return f.os.Read(p)
}

// ReadAt implements io.ReaderAt.
func (f *File) ReadAt(p []byte, offset int64) (int, error) {
	if err := f.disk.check("read", f.Name()); err != nil {
		return 0, err
	}
	return f.os.ReadAt(p, offset)
}

// Write implements io.Writer.
func (f *File) Write(p []byte) (int, error) {
	if err := f.disk.check("write", f.Name()); err != nil {
		return 0, err
	}
	return f.os.Write(p)
}

// Stat describes the open file.
func (f *File) Stat() (fs.FileInfo, error) {
	if err := f.disk.check("stat", f.Name()); err != nil {
		return nil, err
	}
	return f.os.Stat()
}

// Sync makes what was written durable.
func (f *File) Sync() error { return f.disk.Do("sync", f.Name(), f.os.Sync) }

// Close releases the file even if it fails.
func (f *File) Close() error {
	return errors.Join(f.disk.check("close", f.Name()), f.os.Close())
}
