package main

import (
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"
	"os"
	"path/filepath"
	"time"

	"github.com/quern/quern"
)

const (
	demoMaps     = 36
	demoReducers = 12
	demoWords    = 3000
	demoLineSize = 64
	demoLines    = 4096 // in a file, which is one map's input
	demoFileSize = demoLines * demoLineSize

	// slowVariable marks the worker whose tasks take slowdown times as long.
	slowVariable = "QUERN_DEMO_SLOW"
	slowdown     = 12
)

// pacedJob is a word count whose tasks sleep as they go, to last about taskTime.
func pacedJob(taskTime time.Duration) quern.Job {
	if os.Getenv(slowVariable) != "" {
		taskTime *= slowdown
	}
	afterLine, afterKey := pacer(taskTime, demoLines), pacer(taskTime, demoWords/demoReducers)
	ones := quern.Map(quern.Lines(), func(line []byte, out *quern.Emitter[[]byte, int]) error {
		afterLine()
		return words(line, out)
	})
	return quern.Reduce(ones, func(word []byte, counts iter.Seq[int], out *quern.Emitter[[]byte, int]) error {
		afterKey()
		sum := 0
		for n := range counts {
			sum += n
		}
		out.Emit(word, sum)
		return nil
	})
}

// pacer returns a function that sleeps for about total in so many calls.
func pacer(total time.Duration, calls int) func() {
	every := calls/200 + 1 // as a sleep cannot be very short
	return func() {
		if rand.N(every) == 0 {
			time.Sleep(total * time.Duration(every) / time.Duration(calls))
		}
	}
}

// writeDemoText makes files of invented words, a few of them common, as in a language.
func writeDemoText(dir string) error {
	random := rand.New(rand.NewPCG(1, 2))
	ranks := rand.NewZipf(random, 1.05, 2, demoWords-1)
	err := os.Mkdir(dir, 0o700)
	for i := range demoMaps {
		text := make([]byte, 0, demoFileSize)
		for range demoLines {
			var line []byte
			for len(line) < demoLineSize-8 {
				line = append(appendDemoWord(line, ranks.Uint64()), ' ')
			}
			text = fmt.Appendf(text, "%-*s\n", demoLineSize-1, line)
		}
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, fmt.Sprintf("chapter-%02d.txt", i+1)), text, 0o600))
	}
	return err
}

// appendDemoWord spells a number in syllables.
func appendDemoWord(word []byte, n uint64) []byte {
	const consonants, vowels = "tnlsrmkdbfgp", "aeiou"
	for {
		word = append(word, consonants[n%12], vowels[n%5])
		if n /= 60; n == 0 {
			return word
		}
	}
}
