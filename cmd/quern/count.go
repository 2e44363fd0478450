package main

import (
	"errors"
	"flag"
	"iter"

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
	return quern.Reduce(quern.Map(quern.Rows[amountRow](format, by, sum), sumRow).Combine(addDecimals), report), nil
}

func countRow(cells [][]byte, out *quern.Emitter[[]byte, int]) error {
	out.Emit(cells[0], 1)
	return nil
}

type amountRow struct {
	Group  []byte
	Amount amount
}

// An amount is a decimal and a spare word. A row that is too large to stay in
// registers is copied fastest if an array keeps it out of them altogether, and
// if its size is a multiple of 16.
type amount [5]uint64

func (a *amount) UnmarshalText(cell []byte) error {
	d, err := parseDecimal(cell)
	a[0], a[1], a[2], a[3] = d.Units.Low, d.Units.Middle, d.Units.High, uint64(d.Shape)
	return err
}

func sumRow(row amountRow, out *quern.Emitter[[]byte, decimal]) error {
	a := &row.Amount
	out.Emit(row.Group, decimal{int192{a[0], a[1], a[2]}, shape(a[3])})
	return nil
}

type tally struct {
	Count int     `quern:"count"`
	Sum   decimal `quern:"sum"`
}

func report(group []byte, parts iter.Seq[decimal], out *quern.Emitter[[]byte, tally]) error {
	var sum decimal
	for part := range parts {
		sum = addDecimals(sum, part)
	}
	out.Emit(group, tally{sum.Shape.cells(), sum})
	return nil
}
