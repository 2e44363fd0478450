package storagetest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"sync/atomic"
	"testing"

	"github.com/quern/quern/storage"
)

// A Sweep interrupts a small job at its Nth storage operation, for every N.
type Sweep struct {
	Fixture
	// Intercept returns a context under which the store calls before ahead of
	// each operation, and fails it with the error that before returns.
	Intercept func(ctx context.Context, before func() error) context.Context
	// Atomic says that a reader never sees part of an output, even without _SUCCESS.
	Atomic bool
}

var errInjected = errors.New("injected fault")

// Run fails one operation, crashes and pauses at each point of a job that makes
// a new output, replaces an earlier one, or was itself resumed.
func (s Sweep) Run(t *testing.T) {
	for _, start := range []string{"New", "Overwrite", "ResumedOverwrite"} {
		s.sweep(t, "FailOnce", start, trial.failOnce)
		s.sweep(t, "CrashThenResume", start, func(t trial) bool { return t.crash(t.resume) })
		s.sweep(t, "CrashThenRerun", start, func(t trial) bool { return t.crash(t.rerun) })
		s.sweep(t, "PauseThenResume", start, trial.pause)
	}
}

// RunCrashes is the part of Run that never waits for a lease to expire.
func (s Sweep) RunCrashes(t *testing.T) {
	for _, start := range []string{"New", "Overwrite"} {
		s.sweep(t, "CrashThenResume", start, func(t trial) bool { return t.crash(t.resume) })
	}
}

func (s Sweep) sweep(t *testing.T, name, start string, interrupt func(trial) (reached bool)) {
	t.Run(name+"/"+start, func(t *testing.T) {
		t.Parallel()
		n := int64(1)
		for reached := true; reached; n++ {
			reached = false
			t.Run(fmt.Sprint(n), func(t *testing.T) { reached = interrupt(s.newTrial(t, start, n)) })
		}
		if n < 10 {
			t.Errorf("stopped at operation %d", n-1)
		}
	})
}

type trial struct {
	*Place
	sweep  Sweep
	n      int64
	opts   storage.ClaimOptions
	before Files // the output before the job
}

func (s Sweep) newTrial(t *testing.T, start string, n int64) trial {
	tr := trial{Place: s.NewPlace(t), sweep: s, n: n, before: Files{}}
	if start != "New" {
		tr.opts.Overwrite, tr.before = true, Complete(oldFiles)
		for name, data := range tr.before {
			tr.Put(Files{"out/" + name: data})
		}
	}
	if start == "ResumedOverwrite" {
		tr.Claim(tr.opts).Release()
		tr.opts.Resume = true
	}
	return tr
}

// job does what a coordinator and its workers do.
func (t trial) job(ctx context.Context, opts storage.ClaimOptions) error {
	claim, err := t.TryClaim(ctx, opts)
	if err != nil {
		return err
	}
	var parts []storage.Part
	if records := claim.Journal(); len(records) > 0 {
		t.Must(json.Unmarshal(records[0], &parts))
	} else {
		parts, err = t.work(ctx, claim)
	}
	if err == nil {
		err = claim.Publish(ctx, parts)
	}
	if err != nil {
		return errors.Join(err, claim.Discard(ctx))
	}
	return nil
}

func (t trial) work(ctx context.Context, claim storage.Claim) ([]storage.Part, error) {
	if _, err := t.tryWork(ctx, "spool", "data"); err != nil {
		return nil, err
	}
	parts, err := t.tryParts(ctx, "winner", newFiles)
	if err != nil {
		return nil, err
	}
	lost, err := t.tryParts(ctx, "loser", Files{"mr-out-0": "loser"})
	if err != nil {
		return nil, err
	}
	if err := claim.Drop(ctx, lost[0]); err != nil {
		return nil, err
	}
	manifest, err := json.Marshal(parts)
	t.Must(err)
	return parts, claim.Append(ctx, manifest)
}

// interrupted runs the job, calling fault from the Nth operation on.
func (t trial) interrupted(fault func(isNth bool) error) (reached bool, err error) {
	var count atomic.Int64
	err = t.job(t.sweep.Intercept(t.Context(), func() error {
		if n := count.Add(1); n >= t.n {
			return fault(n == t.n)
		}
		return nil
	}), t.opts)
	return count.Load() >= t.n, err
}

func (t trial) published() bool { return maps.Equal(t.Visible(), Complete(newFiles)) }

func (t trial) wantOldOrNew() {
	t.Helper()
	if t.published() {
		t.WantOnly(Complete(newFiles))
	} else {
		t.WantOnly(t.before)
	}
}

func (t trial) failOnce() bool {
	reached, err := t.interrupted(func(isNth bool) error {
		if isNth {
			return errInjected
		}
		return nil
	})
	if err == nil {
		t.WantOnly(Complete(newFiles))
		return reached
	}
	t.Want(err, errInjected)
	if t.opts.Resume && !t.published() { // a failed claim leaves the job as it was
		t.Must(t.Claim(t.opts).Discard(t.Context()))
	}
	t.wantOldOrNew()
	return reached
}

func (t trial) crash(recovery func()) bool {
	reached, _ := t.interrupted(func(bool) error { return errInjected })
	seen := t.Visible()
	_, marked := seen[storage.Success]
	if (marked || t.sweep.Atomic && len(seen) > 0) && !t.published() {
		t.WantVisible(t.before)
	}
	if reached {
		recovery()
	}
	return reached
}

func (t trial) resume() {
	t.Must(t.job(t.Context(), storage.ClaimOptions{Resume: true, Overwrite: t.opts.Overwrite}))
	t.WantOnly(Complete(newFiles))
}

// rerun starts afresh and gives up, which must lose neither output.
func (t trial) rerun() {
	claim, err := t.TryClaim(t.Context(), storage.ClaimOptions{Overwrite: t.opts.Overwrite})
	if err == nil {
		err = claim.Discard(t.Context())
	}
	if !errors.Is(err, fs.ErrExist) || t.opts.Overwrite {
		t.Must(err)
	}
	t.wantOldOrNew()
}

// pause stops the coordinator just before an operation, lets another take the
// job over, and wakes the first while the second is at work.
func (t trial) pause() bool {
	var successor storage.Claim
	opts := storage.ClaimOptions{Resume: true, Overwrite: t.opts.Overwrite}
	var parts []storage.Part
	reached, err := t.interrupted(func(isNth bool) (err error) {
		if !isNth {
			return nil
		}
		if successor, err = t.TryClaim(t.Context(), opts); err == nil && len(successor.Journal()) > 0 {
			err = json.Unmarshal(successor.Journal()[0], &parts)
		} else if err == nil {
			parts, err = t.work(t.Context(), successor)
		}
		if err != nil {
			t.Errorf("taking over: %v", err)
		}
		return nil
	})
	if reached && !t.Failed() {
		// One that was paused inside Claim may rightly take the job back.
		if late := successor.Publish(t.Context(), parts); !t.opts.Resume || err != nil || !errors.Is(late, storage.ErrSuperseded) {
			t.Must(late)
		}
	}
	t.WantOnly(Complete(newFiles))
	return reached
}
