package task

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync/atomic"

	"github.com/quern/quern/internal/schedule"
	"github.com/quern/quern/internal/shuffle"
)

// An Attempt is one run of a task, as the job's functions see it. Apart from
// Progress, it belongs to the goroutine that runs them.
type Attempt struct {
	Spec
	Settings  Settings
	Context   context.Context
	Workspace shuffle.Workspace
	Progress  *Progress
	// Where, if set, describes the record or key at hand, for error messages.
	Where func() string
	// DescribeKey, if set, lets Pass name a heavy key.
	DescribeKey func(encoded []byte) string
	// Group is the key being reduced, which orders printed results. If it is
	// nil, the key that is emitted does.
	Group []byte
	// Lend, which only a test sets, is given a pointer to each record, key and
	// value before user code sees it. reclaim is called when it expires.
	Lend func(pointer any) (reclaim func())
	// Result is filled in as the attempt goes.
	Result Result

	slot     *Slot
	counters map[string]*int64
	deferred []func() error
	files    []*outputFile
	held     *held // nil unless bad records are being skipped
	piece    int   // in Split, being read
	offset   func() int64
	measure  func() int64 // the bytes done
	// due asks for a call to Check. Per record, loading it is all that
	// cancellation, failure and progress cost.
	due atomic.Bool
	err error
}

// Progress is how far an attempt has come. Any goroutine may use it.
type Progress struct {
	Done, Total atomic.Int64
	Activity    atomic.Uint64
	Fetched     atomic.Bool
}

// Load returns the progress in the scheduler's terms.
func (p *Progress) Load(id schedule.AttemptID) schedule.Progress {
	return schedule.Progress{Attempt: id, Done: p.Done.Load(), Total: p.Total.Load(), Activity: p.Activity.Load(), Fetched: p.Fetched.Load()}
}

// Store is the reverse of Load.
func (p *Progress) Store(from schedule.Progress) {
	p.Done.Store(from.Done)
	p.Total.Store(from.Total)
	p.Activity.Store(from.Activity)
	p.Fetched.Store(from.Fetched)
}

// Due reports whether it is time to call Check.
func (a *Attempt) Due() bool { return a.due.Load() }

// Check publishes progress, and returns the reason to stop if there is one.
func (a *Attempt) Check() error {
	if a.err != nil {
		return a.err
	}
	a.due.Store(false)
	if a.measure != nil {
		a.Progress.Done.Store(a.measure())
	}
	return a.Tick()
}

// Tick shows that the attempt has not hung, and returns an error once it has
// been cancelled. Any goroutine may call it.
func (a *Attempt) Tick() error {
	a.Progress.Activity.Add(1)
	return context.Cause(a.Context)
}

// Fail makes the attempt fail with err, if that is not nil, whatever user
// code does next.
func (a *Attempt) Fail(err error) {
	if err != nil && a.err == nil {
		a.err = err
		a.due.Store(true)
	}
}

// Count adds n to a counter.
func (a *Attempt) Count(name string, n int64) {
	counter := a.counters[name]
	if counter == nil {
		counter = new(int64)
		a.counters[name] = counter
	}
	if a.held != nil && a.held.open {
		a.held.counts = append(a.held.counts, heldCount{counter, n})
		return
	}
	*counter += n
}

// Defer has f called when the job's function is done, or has failed.
func (a *Attempt) Defer(f func() error) { a.deferred = append(a.deferred, f) }

// RunDeferred calls the deferred functions, last first. They may still emit.
func (a *Attempt) RunDeferred() (err error) {
	for len(a.deferred) > 0 {
		f := a.deferred[len(a.deferred)-1]
		a.deferred = a.deferred[:len(a.deferred)-1]
		err = errors.Join(err, a.protect(f))
	}
	return err
}

// Place returns the file and offset of the record being mapped.
func (a *Attempt) Place() (file string, offset int64) {
	if a.offset == nil {
		return "", 0
	}
	return a.Split.Pieces[a.piece].Name, a.offset()
}

// SideFile returns the path of this worker's copy of a side file.
func (a *Attempt) SideFile(name string) (string, error) {
	file, ok := a.Settings.SideFiles[name]
	if !ok {
		return "", Fatal(fmt.Errorf("the job needs a side file: add --file %s=PATH", name))
	}
	// The copies have unique names, which the user's may not be fit for.
	path := filepath.Join(a.slot.Scratch, filepath.Base(file.Path))
	if _, err := a.Workspace.Disk.Stat(path); err == nil {
		return path, nil
	}
	err := a.download(file, path)
	a.Fail(err)
	return path, err
}

// NoteGroup is told the size of each reduced group, and keeps the heaviest.
func (a *Attempt) NoteGroup(values int64, key func() string) {
	if values > a.Result.Heaviest.Values {
		a.Result.Heaviest = Group{Key: key(), Values: values}
	}
}

func (a *Attempt) isCrasher() bool {
	return slices.Contains(a.Crashers, Place{a.piece, a.offset()})
}
