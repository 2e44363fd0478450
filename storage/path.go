package storage

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"
)

// Abs makes a local path absolute, so that it means the same to every process.
// It returns a URL unchanged.
func Abs(path string) (string, error) {
	if _, ok := Scheme(path); ok {
		return path, nil
	}
	return filepath.Abs(path)
}

// Join returns the path of rel, which is slash-separated, below dir.
func Join(dir, rel string) string {
	if _, ok := Scheme(dir); ok {
		return strings.TrimSuffix(dir, "/") + "/" + rel
	}
	return filepath.Join(dir, filepath.FromSlash(rel))
}

// SortByPath puts files in the order that Store.Walk promises.
func SortByPath(files []File) {
	slices.SortFunc(files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
}

// Changed returns ErrChanged for f.
func Changed(f File) error { return fmt.Errorf("%s: %w", f.Path, ErrChanged) }

// Vanished adds ErrChanged to err if it says that the pinned file f is gone.
func Vanished(f File, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w: %w", Changed(f), fs.ErrNotExist)
	}
	return err
}

// split is the inverse of Join for a clean, absolute path and its last element.
func split(path string) (dir, name string) {
	if _, ok := Scheme(path); ok {
		i := strings.LastIndexByte(path, '/')
		return path[:i], path[i+1:]
	}
	return filepath.Dir(path), filepath.Base(path)
}

// WorkArea returns the hidden directory beside the output dir, which must be
// clean and absolute.
func WorkArea(dir string) string {
	const longestName = 200 // leaves room for suffixes within the usual 255 bytes
	parent, name := split(dir)
	if len(name) > longestName {
		name = fmt.Sprintf("%s-%016x", strings.ToValidUTF8(name[:longestName], ""), xxh3.HashString(name))
	}
	return Join(parent, "."+name+".quern")
}
