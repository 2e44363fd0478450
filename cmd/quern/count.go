package main

import (
	"errors"
	"flag"

	"github.com/quern/quern"
)

func countCommand() quern.Command {
	flags := flag.NewFlagSet("count", flag.ContinueOnError)
	by := flags.String("by", "", "group the rows by this `COLUMN`")
	sum := flags.String("sum", "", "also add up this `COLUMN`, exactly")
	format := flags.String("input-format", "", "read the inputs as `NAME`: csv, tsv, jsonl or parquet (default: by extension)")
	return quern.Command{
		Name:    "count",
		Summary: "Count the rows of tables by a column",
		Help:    "Prints each value of the --by column, its number of rows and any sum.\nEmpty and null cells are left out of the sum.",
		Example: `  quern count --by country sales.csv
  quern count --by user --sum amount 'events/**/*.parquet'`,
		Flags: flags,
		Job:   func([]string) (quern.Job, error) { return countJob(*by, *sum, *format) },
	}
}

func countJob(by, sum, format string) (quern.Job, error) {
	switch {
	case by == "":
		return nil, errors.New("name the column to count by, as in --by country")
	case sum == "":
		return quern.Map(quern.Columns(format, by), countRow).Combine(quern.Sum), nil
	}
	return quern.Map(quern.Rows[amountRow](format, by, sum), tallyRow).Combine(addTallies), nil
}

func countRow(cells [][]byte, out *quern.Emitter[[]byte, int]) error {
	out.Emit(cells[0], 1)
	return nil
}

type amountRow struct {
	Group  []byte
	Amount decimal
}

// A tally has no pointers, so that it is combined in place.
type tally struct {
	Count int     `quern:"count"`
	Sum   decimal `quern:"sum"`
}

func tallyRow(row amountRow, out *quern.Emitter[[]byte, tally]) error {
	out.Emit(row.Group, tally{1, row.Amount})
	return nil
}

func addTallies(a, b tally) tally {
	a.Count += b.Count
	a.Sum.add(b.Sum)
	return a
}
