package main

import "github.com/quern/quern"

func wordcountCommand() quern.Command {
	return quern.Command{
		Name:    "wordcount",
		Summary: "Count how often each word occurs",
		Help:    "A word is a run of characters between white space. Each result is word<TAB>count.",
		Example: `  quern wordcount book.txt
  quern wordcount -o counts 'corpus/**/*.txt.gz'`,
		Job: func([]string) (quern.Job, error) {
			return quern.Map(quern.Lines(), words).Combine(quern.Sum), nil
		},
	}
}

func words(line []byte, out *quern.Emitter[[]byte, int]) error {
	for word := range quern.Words(line) {
		out.Emit(word, 1)
	}
	return nil
}
