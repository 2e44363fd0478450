package quern

import (
	"reflect"
	"unsafe"

	"github.com/quern/quern/internal/shuffle"
	"github.com/quern/quern/internal/task"
)

// An Emitter takes the pairs that a map or reduce function puts out. It belongs
// to one task, and to the goroutine that calls the function.
type Emitter[K, V any] struct {
	*Task
	table    *shuffle.Table[V] // in front of sink, if values can be combined in place
	keyBytes bool              // K is a byte slice and its own encoding
	noValue  bool
	emitted  int64

	enc        encoding[K, V]
	sink       shuffle.Sink
	key, value []byte
}

func newEmitter[K, V any](t *Task, enc encoding[K, V], sink shuffle.Sink) *Emitter[K, V] {
	var key K
	var value V
	e := &Emitter[K, V]{Task: t, enc: enc, sink: sink}
	e.keyBytes = enc.keys.Schema().Raw() && unsafe.Sizeof(key) == unsafe.Sizeof([]byte{})
	e.noValue = enc.values.Schema().Empty() && enc.side == nil
	collector, ok := sink.(*shuffle.Collector)
	if ok && enc.combine != nil && enc.order == 0 && enc.values.Schema().PointerFree() && unsafe.Sizeof(value) <= shuffle.MaxTableValue {
		e.table = shuffle.NewTable(collector, t.attempt.Split.Size(), shuffle.TableRules[V]{
			Combine: enc.combine, Encode: e.enc.appendValue, Dense: isDense(reflect.TypeFor[V]()), Fail: t.attempt.Fail,
		})
	}
	return e
}

// isDense reports whether every byte of a value of type t is part of a field.
func isDense(t reflect.Type) bool {
	if t.Kind() == reflect.Array {
		return isDense(t.Elem())
	}
	if t.Kind() != reflect.Struct {
		return true
	}
	var size uintptr
	for field := range t.Fields() {
		if size += field.Type.Size(); field.Name == "_" || !isDense(field.Type) {
			return false
		}
	}
	return size == t.Size()
}

// Emit puts out a pair, and keeps no reference to it. If the pair cannot be
// stored, the task fails when the calling function returns.
func (e *Emitter[K, V]) Emit(key K, value V) {
	e.emitted++
	// A sink gets a copy of the key, or every key would escape to the heap.
	if unsafe.Sizeof(key) == unsafe.Sizeof(e.key) && e.keyBytes && e.table != nil {
		e.table.Add(*(*[]byte)(unsafe.Pointer(&key)), value)
		return
	}
	if e.key = e.enc.keys.Append(e.key[:0], &key); e.table != nil {
		e.table.Add(e.key, value)
		return
	}
	if !e.noValue {
		e.value = e.enc.appendValue(e.value[:0], &value)
	}
	if err := e.sink.Add(e.key, e.value); err != nil {
		e.attempt.Fail(err)
		e.sink = task.Discard
	}
}

// finish runs what the task deferred, which may emit, and flushes.
func (e *Emitter[K, V]) finish() error {
	e.attempt.Where = nil
	if err := e.attempt.RunDeferred(); err != nil {
		return err
	}
	if e.table != nil {
		e.table.Flush()
	}
	return nil
}
