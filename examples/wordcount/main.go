// Wordcount counts how often each word occurs.
//
//	wordcount books/
package main

import "github.com/quern/quern"

func words(line []byte, out *quern.Emitter[[]byte, int]) error {
	for word := range quern.Words(line) {
		out.Emit(word, 1)
	}
	return nil
}

var job = quern.Map(quern.Lines(), words).Combine(quern.Sum)

func main() { quern.Main(job) }
