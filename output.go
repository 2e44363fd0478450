package quern

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/quern/quern/internal/output"
	"github.com/quern/quern/internal/task"
)

// An Output is a second place that a job's functions can emit to, such as one
// for rejected records. It becomes a directory within the job's output, and is
// published with it.
type Output[K, V any] struct {
	id     int64
	name   string
	format output.Format
	enc    encoding[K, V]
}

var (
	validOutputName = regexp.MustCompile(`^[a-zA-Z0-9][\w-]*$`)
	outputNames     sync.Map
)

// NewOutput declares an extra output in one of the formats of [Pairs.Format].
// It is meant for a package-level variable, and panics on a name that is taken
// or unfit for a directory, and on types that the format cannot write.
func NewOutput[K, V any](name, format string) *Output[K, V] {
	o := &Output[K, V]{id: lastID.Add(1), name: name}
	if err := o.declare(format); err != nil {
		panic(fmt.Sprintf("quern: output %q: %v", name, err))
	}
	return o
}

func (o *Output[K, V]) declare(format string) (err error) {
	name := strings.ToLower(o.name) // as some file systems take it
	if !validOutputName.MatchString(name) || task.IsOutputName(name) {
		return fmt.Errorf("the name must match %s, and not be that of a file such as mr-out-0", validOutputName)
	}
	if o.enc, err = newEncoding[K, V](0); err != nil {
		return err
	}
	if o.format, err = output.Lookup(format); err != nil {
		return err
	}
	if o.format.Check != nil {
		if err := o.format.Check(o.enc.keys.Schema(), o.enc.values.Schema()); err != nil {
			return err
		}
	}
	if _, taken := outputNames.LoadOrStore(name, true); taken {
		return errors.New("the name must be unique, in any letter case")
	}
	return nil
}

// Emit writes a pair to t's file of the output.
func (o *Output[K, V]) Emit(t *Task, key K, value V) {
	local(t, o.id, func() *Emitter[K, V] {
		sink, err := t.attempt.OpenExtra(o.name, o.format, o.enc.keys.Schema(), o.enc.values.Schema())
		if err != nil {
			t.attempt.Abort(err)
		}
		return newEmitter(t, o.enc, sink)
	}).Emit(key, value)
}
