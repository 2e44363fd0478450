package input

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/quern/quern/storage"
)

// Resolve pins the files that patterns name: files, directories and globs.
// They come in the order of the patterns, and for each in byte order of path.
func Resolve(ctx context.Context, patterns []string) ([]storage.File, error) {
	files := make([][]storage.File, len(patterns))
	err := inParallel(ctx, len(patterns), func(i int) (err error) {
		files[i], err = resolve(ctx, patterns[i])
		return err
	})
	if err != nil {
		return nil, err
	}
	return slices.Concat(files...), nil
}

func resolve(ctx context.Context, pattern string) ([]storage.File, error) {
	if pattern == "" {
		return nil, errors.New("an input's name is empty")
	}
	store, err := storage.For(pattern)
	if err != nil {
		return nil, err
	}
	file, err := store.Stat(ctx, pattern)
	switch {
	case err == nil && file.Dir:
		return store.Walk(ctx, pattern, func(rel string, _ bool) bool { return !isHidden(path.Base(rel)) })
	case err == nil:
		return []storage.File{file}, nil
	case strings.ContainsAny(pattern, wildcards+"{"):
		return glob(ctx, store, pattern)
	case isMissing(err):
		return nil, fmt.Errorf("input %s: %w", pattern, fs.ErrNotExist)
	}
	return nil, err
}

// isMissing counts a path that leads through a file as missing too.
func isMissing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// isHidden reports whether name is one that jobs and tools use for their own
// files, such as _SUCCESS and .git.
func isHidden(name string) bool {
	return strings.HasPrefix(name, "_") || strings.HasPrefix(name, ".")
}
