package main

import "github.com/quern/quern"

func sortCommand() quern.Command {
	return quern.Command{
		Name:    "sort",
		Summary: "Sort lines",
		Help:    "The order is that of their bytes, as with LC_ALL=C sort, and runs across all the output files.",
		Example: `  quern sort names.txt
  quern sort -o sorted --memory 256MiB huge/`,
		Job: func([]string) (quern.Job, error) {
			return quern.Map(quern.Lines(), wholeLine).Sorted().Format("lines"), nil
		},
	}
}

func wholeLine(line []byte, out *quern.Emitter[[]byte, struct{}]) error {
	out.Emit(line, struct{}{})
	return nil
}
