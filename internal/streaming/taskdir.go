package streaming

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/quern/quern/internal/shuffle"
	"github.com/quern/quern/internal/task"
)

// A taskDir is the directories of one run of a program. They go with the attempt's.
type taskDir struct {
	work   string // where it runs, among the shipped files
	temp   string
	output string // whose files are published with the job's
}

func newTaskDir(a *task.Attempt, role string) (taskDir, error) {
	root, err := filepath.Abs(filepath.Join(a.Workspace.Dir, role))
	if err != nil {
		return taskDir{}, err
	}
	dir := taskDir{filepath.Join(root, "work"), filepath.Join(root, "tmp"), filepath.Join(root, "output")}
	for _, path := range []string{dir.work, dir.temp, dir.output} {
		if err := a.Workspace.Disk.MkdirAll(path, 0o700); err != nil {
			return dir, &shuffle.ScratchError{Err: err}
		}
	}
	for name := range a.Settings.SideFiles {
		if err := errors.Join(dir.link(a, name), a.Tick()); err != nil {
			return dir, err
		}
	}
	return dir, nil
}

// link puts a side file into the working directory.
func (d taskDir) link(a *task.Attempt, sideFile string) error {
	if strings.HasPrefix(sideFile, confPrefix) {
		return nil
	}
	name, isArchive := strings.CutPrefix(sideFile, archivePrefix)
	name, err := url.QueryUnescape(strings.TrimPrefix(name, filePrefix))
	if err != nil || !filepath.IsLocal(name) {
		return task.Fatal(fmt.Errorf("%q cannot name a file in the task's directory", sideFile))
	}
	shared, err := a.SideFile(sideFile)
	if err != nil {
		return err
	}
	link := filepath.Join(d.work, name)
	if err := os.MkdirAll(filepath.Dir(link), 0o700); err != nil {
		return err
	}
	if !isArchive {
		// Through a symbolic link, Python would not find the modules beside a script.
		return errors.Join(os.Chmod(shared, 0o500), os.Link(shared, link))
	}
	if shared, err = unpackOnce(shared, filepath.Join(a.Workspace.Dir, "unpacking"), a.Tick); err != nil {
		return fmt.Errorf("unpack the archive %s: %w", name, err)
	}
	return os.Symlink(shared, link)
}

// keepOutputs makes what the program wrote to its output directory part of the attempt's.
func (d taskDir) keepOutputs(a *task.Attempt) error {
	files := os.DirFS(d.output)
	return fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		from, err := files.Open(name)
		if err != nil {
			return err
		}
		defer from.Close()
		to, err := a.CreatePart(name)
		if err == nil {
			_, err = io.Copy(to, ticking{from, a.Tick})
		}
		return err
	})
}

// ticking shows that an attempt is alive while it copies.
type ticking struct {
	io.Reader
	tick func() error
}

func (t ticking) Read(p []byte) (int, error) {
	if err := t.tick(); err != nil {
		return 0, err
	}
	return t.Reader.Read(p)
}
