package quern

import (
	"fmt"
	"regexp"
	"sync"

	"github.com/quern/quern/internal/output"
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
	o := &Output[K, V]{id: lastLocal.Add(1), name: name}
	var err error
	if _, taken := outputNames.LoadOrStore(name, true); taken || !validOutputName.MatchString(name) {
		err = fmt.Errorf("the name must be unique, and match %s", validOutputName)
	}
	if err == nil {
		o.enc, err = newEncoding[K, V](0)
	}
	if err == nil {
		o.format, err = output.Lookup(format)
	}
	if err == nil && o.format.Check != nil {
		err = o.format.Check(o.enc.keys.Schema(), o.enc.values.Schema())
	}
	if err != nil {
		panic(fmt.Sprintf("quern: output %q: %v", name, err))
	}
	return o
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
