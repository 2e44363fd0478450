package main

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"

	"golang.org/x/sync/errgroup"
)

var errNotInstalled = errors.New("not installed")

func (b *bench) bytesOf(in input) int {
	if in.mb != 0 {
		return in.mb * 1e6
	}
	return int(float64(b.mb) * 1e6 * in.scale)
}

func (b *bench) dirOf(in input) string {
	return filepath.Join(b.dir, fmt.Sprintf("%s-%gmb-seed%d", in.name, float64(b.bytesOf(in))/1e6, b.seed))
}

// generate makes the directory of in, whole or not at all.
func (b *bench) generate(in input) error {
	if !b.prepare(in.convert, "") {
		return fmt.Errorf("%s, which writes its input, is %w", in.convert.name, errNotInstalled)
	}
	partial := filepath.Join(b.dir, "partial")
	if err := errors.Join(os.RemoveAll(partial), os.RemoveAll(b.out()), os.MkdirAll(partial, 0o755)); err != nil {
		return err
	}
	defer os.RemoveAll(partial)
	if err := b.writeTables(in, partial); err != nil {
		return err
	}
	if in.convert.script == "" {
		return os.Rename(partial, b.dirOf(in))
	}
	if err := runQuietly(b.shell(in.convert.script, partial, in.convert.env...)); err != nil {
		return err
	}
	return os.Rename(b.out(), b.dirOf(in))
}

func (b *bench) writeTables(in input, dir string) (err error) {
	var material [][]byte
	if in.material != nil {
		if material, err = in.material(); err != nil {
			return err
		}
	}
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	total := b.bytesOf(in)
	for _, t := range in.tables {
		size := max(1, int(float64(total)*t.share)/t.files)
		for i := range t.files {
			group.Go(func() error {
				line := t.lines(file{rand.New(rand.NewPCG(b.seed, uint64(i))), i * size, total, material})
				return writeLines(filepath.Join(dir, fmt.Sprintf(t.pattern, i)), t.header, line, size)
			})
		}
	}
	return group.Wait()
}

// writeLines stops at the end of the line that reaches size.
func writeLines(path, header string, line lineSource, size int) error {
	f, err := os.Create(path)
	if err != nil {
		return err
	}
	for chunk := []byte(header); size > 0 && err == nil; chunk = chunk[:0] {
		for len(chunk) < min(size, 1<<20) {
			chunk = append(line(chunk), '\n')
		}
		_, err = f.Write(chunk)
		size -= len(chunk)
	}
	return errors.Join(err, f.Close())
}
