package cli

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/quern/quern/internal/status"
	"github.com/quern/quern/internal/status/page"
	"github.com/quern/quern/internal/status/profile"
)

// A watchFile is a report or a profile that the user asked for.
type watchFile struct {
	flag, path string
	write      func(io.Writer) error
	// replaceable reports whether a file holds an earlier one of the same kind.
	replaceable func(io.Reader) bool
}

// files lists what is to be written once report and profiles are complete. It
// checks them now, so that a slip costs neither a long job's report nor an input.
func (w *Watch) files(report *status.Report, profiles *profile.Sum) (files []watchFile, err error) {
	writers := map[string]func(io.Writer, *status.Report) error{".html": page.WriteHTML, ".json": page.WriteJSON}
	for _, path := range w.Reports {
		write := writers[strings.ToLower(filepath.Ext(path))]
		if write == nil {
			return nil, usageError{fmt.Errorf("--report %s: the name must end in .html or .json", path)}
		}
		files = append(files, watchFile{"--report", path, func(w io.Writer) error { return write(w, report) }, page.IsReport})
	}
	if w.CPUProfile != "" {
		files = append(files, watchFile{"--cpuprofile", w.CPUProfile, profiles.WriteCPU, profile.Is})
	}
	if w.MemoryProfile != "" {
		files = append(files, watchFile{"--memprofile", w.MemoryProfile, profiles.WriteMemory, profile.Is})
	}
	for _, f := range files {
		if err := f.check(); err != nil {
			return nil, fmt.Errorf("%s: %w", f.flag, err)
		}
	}
	return files, nil
}

func (f watchFile) check() error {
	info, err := os.Stat(f.path)
	if errors.Is(err, fs.ErrNotExist) {
		file, err := os.OpenFile(f.path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if err != nil {
			return err
		}
		return errors.Join(file.Close(), os.Remove(f.path))
	}
	if err != nil || info.Size() == 0 && !info.IsDir() {
		return err
	}
	file, err := os.OpenFile(f.path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	if !f.replaceable(file) {
		return fmt.Errorf("%s exists and holds something else; remove it or choose another name", f.path)
	}
	return nil
}

func (f watchFile) save() error {
	file, err := os.Create(f.path)
	if err == nil {
		out := bufio.NewWriter(file)
		err = errors.Join(f.write(out), out.Flush(), file.Close())
	}
	if err != nil {
		return fmt.Errorf("%s: %w", f.flag, err)
	}
	return nil
}
