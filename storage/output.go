package storage

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
)

// NewOutput returns the Output for dir, a clean and absolute path, on a file
// system that open binds to the context of each call. Its work area is:
//
//	.NAME.quern/
//	    claim-ID.live       a coordinator's sign of life
//	    job/
//	        parts/  work/   what workers write
//	        running-EPOCH-ID/
//	            journal-N
//	            staged/     becomes the output; its absence means "published"
//	            earlier/    the output that is being replaced
//	.NAME.quern-done        the journal, while the work area is being removed
//
// The directory running-EPOCH-ID is the baton. A coordinator takes the job by
// renaming it, and names it in every operation that changes the job. So what a
// superseded coordinator attempts fails in the file system itself, however long
// it was paused and wherever.
func NewOutput(dir string, open func(context.Context) FileSystem) Output {
	area := WorkArea(dir)
	return &output{dir: dir, area: area, job: Join(area, "job"), receipt: area + "-done", open: open}
}

type output struct {
	dir, area, job, receipt string
	open                    func(context.Context) FileSystem
}

const (
	partsDir   = "parts"
	workDir    = "work"
	stagedDir  = "staged"
	earlierDir = "earlier"
)

func (o *output) partPath(part Part) (string, error) {
	return Join(o.job, partsDir+"/"+part.Handle), CheckWorkName(part.Handle)
}

func (o *output) CreatePart(ctx context.Context, name, _ string) (Writer[Part], error) {
	if err := CheckPartName(name); err != nil {
		return nil, err
	}
	return create(ctx, o, partsDir, func(t tree, path string, size int64) (Part, error) {
		dir, handle := split(path)
		return Part{Name: name, Size: size, Handle: handle}, t.SyncDir(dir)
	})
}

func (o *output) CreateWork(ctx context.Context, name string) (Writer[File], error) {
	if err := CheckWorkName(name); err != nil {
		return nil, err
	}
	return create(ctx, o, workDir, func(t tree, path string, _ int64) (File, error) {
		dir, _ := split(path)
		file, err := t.Stat(path)
		if err != nil {
			return File{}, err
		}
		file.Path = Join(dir, name)
		if err := t.Rename(path, file.Path); err != nil {
			return File{}, err
		}
		if err := t.SyncDir(dir); err != nil {
			_ = t.Remove(file.Path) // or else it goes with the work area
			return File{}, err
		}
		return file, nil
	})
}

// A fileWriter writes under a random name, which no other attempt can share.
type fileWriter[Result any] struct {
	tree   tree
	path   string
	file   NewFile // nil once finished or aborted
	size   int64
	err    error // the first failed write
	result func(t tree, path string, size int64) (Result, error)
}

func create[Result any](ctx context.Context, o *output, dir string, result func(tree, string, int64) (Result, error)) (Writer[Result], error) {
	t, path := tree{o.open(ctx)}, Join(o.job, dir+"/"+rand.Text())
	file, err := t.Create(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, Unclaimed(o.dir)
	}
	if err != nil {
		return nil, err
	}
	return &fileWriter[Result]{tree: t, path: path, file: file, result: result}, nil
}

func (w *fileWriter[Result]) Write(p []byte) (n int, err error) {
	if w.err == nil {
		n, w.err = w.file.Write(p)
		w.size += int64(n)
	}
	return n, w.err
}

func (w *fileWriter[Result]) Finish() (result Result, err error) {
	if w.err != nil {
		err = w.err
		w.Abort()
		return result, err
	}
	err = cmp.Or(w.file.Sync(), w.close())
	if err == nil {
		result, err = w.result(w.tree, w.path, w.size)
	}
	if err != nil {
		_ = w.tree.Remove(w.path) // or else it goes with the work area
	}
	return result, err
}

func (w *fileWriter[Result]) Abort() {
	if w.file != nil {
		_ = w.close()
		_ = w.tree.Remove(w.path) // or else it goes with the work area
	}
}

func (w *fileWriter[Result]) close() error {
	file := w.file
	w.file, w.err = nil, &fs.PathError{Op: "write", Path: w.path, Err: fs.ErrClosed}
	return file.Close()
}
