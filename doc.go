// Package quern is MapReduce in one Go binary.
//
// A job is a map function, which turns records into pairs, and something to do
// with each key's values. This whole program counts words in files of any
// size, on one machine or on many:
//
//	func words(line []byte, out *quern.Emitter[[]byte, int]) error {
//		for word := range quern.Words(line) {
//			out.Emit(word, 1)
//		}
//		return nil
//	}
//
//	func main() { quern.Main(quern.Map(quern.Lines(), words).Combine(quern.Sum)) }
//
// [Map] reads a [Source] and gives [Pairs]. Their methods say how they are
// brought together by key, and [Reduce] and [Join] turn them into new Pairs.
// Any Pairs are a [Job], which [Main] runs as a command and [Run] as a call.
//
// Keys and values may be strings, byte slices, numbers, times, and structs,
// slices and pointers made of those. Keys sort in their natural order.
//
// Three rules keep a job's result equal to that of a sequential run:
//
//   - A function may run more than once on the same data, in any process, and
//     several run at a time. They should share nothing that changes.
//   - A byte slice that a function is given is valid only during the call, or
//     that turn of the loop. Strings may be kept. Emit copies what it is given.
//   - A combiner must be associative, since it may be applied in any grouping.
//
// Package [github.com/quern/quern/querntest] checks all three in a test.
package quern
