package quern

import (
	"iter"

	"github.com/quern/quern/internal/task"
)

// These let package querntest spoil a byte slice as soon as user code has no
// more right to it. In any other run they return what they are given.

func lendToMap[T, Out any](a *task.Attempt, fn func(T, Out) error) func(T, Out) error {
	if a.Lend == nil {
		return fn
	}
	return func(record T, out Out) error {
		defer a.Lend(&record)()
		return fn(record, out)
	}
}

func lendEach[V any](a *task.Attempt, values iter.Seq[V]) iter.Seq[V] {
	if a.Lend == nil {
		return values
	}
	return func(yield func(V) bool) {
		values(func(value V) bool {
			defer a.Lend(&value)()
			return yield(value)
		})
	}
}
