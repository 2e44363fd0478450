// Classic counts words with the Map and Reduce of the textbooks.
//
//	classic books/
package main

import (
	"strconv"
	"strings"

	"github.com/quern/quern"
)

// Map is given a file's name and some of its lines.
func Map(_, text string) []quern.KeyValue {
	words := strings.Fields(text)
	pairs := make([]quern.KeyValue, len(words))
	for i, word := range words {
		pairs[i] = quern.KeyValue{Key: word, Value: "1"}
	}
	return pairs
}

// Reduce is given a word and a "1" for each time that it occurs.
func Reduce(_ string, values []string) string { return strconv.Itoa(len(values)) }

var job = quern.Classic(Map, Reduce)

func main() { quern.Main(job) }
