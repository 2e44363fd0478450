// Quern runs the built-in MapReduce jobs. See quern --help.
package main

import (
	"github.com/quern/quern"
	_ "github.com/quern/quern/parquet"
)

func main() {
	quern.Command{
		Name:    "quern",
		Summary: "MapReduce in one binary, on one machine or many.",
		Example: `  quern wordcount books/
  quern sort -o sorted 'logs/**/*.gz'
  quern grep --workers 4 'timeout|refused' logs/`,
		Commands: []quern.Command{
			wordcountCommand(),
			sortCommand(),
			grepCommand(),
			countCommand(),
			streamingCommand(),
			demoCommand(),
		},
	}.Main()
}
