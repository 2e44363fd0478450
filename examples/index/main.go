// Index lists, for each word, the files that it occurs in and how often. It
// shows struct keys, the name of the input, and output in one total order.
//
//	index -o index books/
package main

import "github.com/quern/quern"

// A posting sorts by its word, and then by its file.
type posting struct {
	Word []byte
	File string
}

func postings(line []byte, out *quern.Emitter[posting, int]) error {
	file := out.File()
	for word := range quern.Words(line) {
		out.Emit(posting{word, file}, 1)
	}
	return nil
}

var job = quern.Map(quern.Lines(), postings).Combine(quern.Sum).Sorted()

func main() { quern.Main(job) }
