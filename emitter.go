package quern

import (
	"reflect"
	"unsafe"

	"github.com/quern/quern/internal/short"
	"github.com/quern/quern/internal/shuffle"
	"github.com/quern/quern/internal/task"
)

// An Emitter takes the pairs that a map or reduce function puts out. It belongs
// to one task, and to the goroutine that calls the function.
type Emitter[K, V any] struct {
	*Task
	// A map's sink is mostly a collector, which needs no copies of raw bytes.
	collector *shuffle.Collector
	table     *shuffle.Table[V] // in front of collector, if values can be combined in place
	// rawKey and rawValue say that a string or byte slice is its own encoding.
	rawKey, rawValue    bool
	noValue, plainValue bool
	emitted             int64

	enc        encoding[K, V]
	sink       shuffle.Sink
	key, value []byte
}

func newEmitter[K, V any](t *Task, enc encoding[K, V], sink shuffle.Sink) *Emitter[K, V] {
	var value V
	e := &Emitter[K, V]{Task: t, enc: enc, sink: sink}
	e.noValue = enc.values.Schema().Empty() && enc.side == nil
	e.plainValue = enc.plainValues() && !e.noValue
	if e.collector, _ = sink.(*shuffle.Collector); e.collector == nil {
		return e
	}
	e.rawKey, e.rawValue = enc.keys.Schema().Raw(), enc.values.Schema().Raw() && enc.side == nil
	if enc.combine != nil && enc.order == 0 && enc.values.Schema().PointerFree() && unsafe.Sizeof(value) <= shuffle.MaxTableValue {
		e.table = shuffle.NewTable(e.collector, shuffle.TableRules[V]{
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
	var k, v []byte
	if e.rawKey {
		k = rawBytes(&key)
	} else {
		e.key = e.enc.keys.Append(e.key[:0], &key)
		k = e.key
	}
	switch {
	case e.table != nil && short.Loadable(k): // as Add, less a call
		if a, b := short.Load(k, len(k)); e.table.AddShort(a, b, len(k), value) {
			e.table.Advance()
		}
		return
	case e.table != nil:
		e.table.Add(k, value)
		return
	case e.rawValue:
		v = rawBytes(&value)
	case e.plainValue: // as appendValue, less a call
		e.value = e.enc.values.Append(e.value[:0], &value)
		v = e.value
	case !e.noValue:
		e.value = e.enc.appendValue(e.value[:0], &value)
		v = e.value
	}
	var err error
	if e.collector != nil {
		err = e.collector.Add(k, v)
	} else { // not k and v, or every key and value would escape to the heap
		err = e.sink.Add(e.key, e.value)
	}
	if err != nil {
		e.attempt.Fail(err)
		e.collector, e.sink = nil, task.Discard
	}
}

// rawBytes is a read-only view of a string or byte slice, which start alike.
func rawBytes[T any](p *T) []byte {
	s := *(*string)(unsafe.Pointer(p))
	return unsafe.Slice(unsafe.StringData(s), len(s))
}

// finish runs what the task deferred, which may emit, and flushes.
func (e *Emitter[K, V]) finish() error {
	e.attempt.Where = nil
	if err := e.attempt.RunDeferred(); err != nil {
		return err
	}
	if e.table != nil {
		return e.table.Flush()
	}
	return nil
}
