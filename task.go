package quern

import (
	"context"

	"github.com/quern/quern/internal/task"
)

// A Task is the map or reduce task that a function is running in. Every
// [Emitter] has one.
type Task struct {
	attempt *task.Attempt
	locals  map[int64]any // of PerTask
}

// Context ends when the task's result is not wanted any more.
func (t *Task) Context() context.Context { return t.attempt.Context }

// File is the name of the file that the record being mapped is in.
func (t *Task) File() string {
	file, _ := t.attempt.Place()
	return file
}

// Offset is where in its file the record being mapped starts, in bytes.
func (t *Task) Offset() int64 {
	_, offset := t.attempt.Place()
	return offset
}

// Count adds n to the job's counter of that name. Only attempts whose output is
// used count, so retries and backups never count a record twice.
func (t *Task) Count(name string, n int64) { t.attempt.Count(name, n) }

// Alive tells the coordinator that the task has not hung. Only a function that
// may spend longer than --task-timeout on one record needs to call it.
func (t *Task) Alive() { t.attempt.Fail(t.attempt.Tick()) }

// SideFile returns the path of this worker's copy of the file that the user
// gave as --file NAME=PATH. The copy is shared, and must not be changed.
func (t *Task) SideFile(name string) (path string, err error) { return t.attempt.SideFile(name) }

// Defer has f called after the task's last record or key, or after its failure.
// f may emit.
func (t *Task) Defer(f func() error) {
	t.attempt.Defer(func() error {
		if err := f(); err != nil {
			return t.attempt.Blame(err, f)
		}
		return nil
	})
}

// PerTask makes state that each task has its own copy of. The function that it
// returns calls setup on a task's first use, and gives the same result from
// then on. An error from setup fails the task. To tear down, use [Task.Defer].
func PerTask[S, K, V any](setup func(out *Emitter[K, V]) (S, error)) func(out *Emitter[K, V]) S {
	id := lastID.Add(1)
	return func(out *Emitter[K, V]) S {
		return *local(out.Task, id, func() *S {
			state, err := setup(out)
			if err != nil {
				out.attempt.Abort(out.attempt.Blame(err, setup))
			}
			return &state
		})
	}
}

// local returns t's value with the given id, which create makes on first use.
func local[T any](t *Task, id int64, create func() *T) *T {
	if value, ok := t.locals[id]; ok {
		return value.(*T)
	}
	value := create()
	if t.locals == nil {
		t.locals = map[int64]any{}
	}
	t.locals[id] = value
	return value
}
