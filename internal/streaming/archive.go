package streaming

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/klauspost/compress/gzip"
)

// unpackOnce returns the directory that holds an archive's files, which a
// worker's tasks share. It appears whole, by way of temp.
func unpackOnce(archive, temp string, tick func() error) (string, error) {
	dir, err := filepath.Abs(archive + ".unpacked")
	if _, missing := os.Stat(dir); err != nil || missing == nil {
		return dir, err
	}
	defer os.RemoveAll(temp)
	if err := unpack(archive, temp, tick); err != nil {
		return "", err
	}
	if err := os.Rename(temp, dir); err != nil && !errors.Is(err, fs.ErrExist) { // unless another slot was first
		return "", err
	}
	return dir, nil
}

// An unpacker writes only within its root, whatever links an archive holds.
type unpacker struct {
	root *os.Root
	tick func() error
}

func unpack(archive, dir string, tick func() error) error {
	if err := os.Mkdir(dir, 0o700); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	file, err := os.Open(archive)
	if err != nil {
		return err
	}
	defer file.Close()
	u, data := unpacker{root, tick}, bufio.NewReader(file)
	// The worker's copy has lost its name, so its first bytes must tell.
	switch magic, _ := data.Peek(2); string(magic) {
	case "PK":
		return u.unzip(archive)
	case "\x1f\x8b":
		plain, err := gzip.NewReader(data)
		if err != nil {
			return err
		}
		return u.untar(plain)
	}
	return u.untar(data)
}

func (u unpacker) unzip(archive string) error {
	entries, err := zip.OpenReader(archive)
	if err != nil {
		return err
	}
	defer entries.Close()
	for _, entry := range entries.File {
		data, err := entry.Open()
		if err != nil {
			return err
		}
		var target []byte
		if entry.Mode()&fs.ModeSymlink != 0 {
			target, err = io.ReadAll(io.LimitReader(data, 4096))
		}
		if err := errors.Join(err, u.create(entry.Name, entry.Mode(), string(target), data), data.Close()); err != nil {
			return err
		}
	}
	return nil
}

func (u unpacker) untar(data io.Reader) error {
	for entries := tar.NewReader(data); ; {
		entry, err := entries.Next()
		if errors.Is(err, io.EOF) {
			_, err = io.Copy(io.Discard, data) // for gzip's checksum
			return err
		} else if err != nil {
			return fmt.Errorf("it is not a whole jar, zip, tar or tar.gz file: %w", err)
		}
		if err := u.create(entry.Name, entry.FileInfo().Mode(), entry.Linkname, entries); err != nil {
			return err
		}
	}
}

// create makes one entry. Files are executable, as YARN makes them.
func (u unpacker) create(name string, mode fs.FileMode, target string, data io.Reader) error {
	if !filepath.IsLocal(name) {
		return fmt.Errorf("its entry %q would lie outside its directory", name)
	}
	if mode.IsDir() {
		return u.root.MkdirAll(name, 0o700)
	}
	if err := u.root.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	_ = u.root.Remove(name) // a later entry replaces an earlier one
	switch {
	case mode&fs.ModeSymlink != 0:
		return u.root.Symlink(target, name)
	case target != "":
		return u.root.Link(target, name)
	case !mode.IsRegular():
		return nil
	}
	file, err := u.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o500)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, ticking{data, u.tick})
	return errors.Join(err, file.Close())
}
