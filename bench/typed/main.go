// Typed holds the benchmark's jobs that no example covers.
package main

import (
	"bytes"
	"flag"

	"github.com/quern/quern"
	_ "github.com/quern/quern/parquet"
)

func main() {
	convertFlags := flag.NewFlagSet("convert", flag.ContinueOnError)
	from := convertFlags.String("from", "csv", "read `FORMAT`")
	quern.Command{Commands: []quern.Command{
		{Name: "hourly", Summary: "Add up the visits of each country and hour", Job: func([]string) (quern.Job, error) {
			return quern.Map(quern.CSV[download](), byHour).Combine(add), nil
		}},
		{Name: "convert", Summary: "Write visits in another format", Flags: convertFlags, Job: func([]string) (quern.Job, error) {
			return quern.Map(quern.Rows[visit](*from), unchanged), nil
		}},
		{Name: "by-key", Summary: "Sort key<TAB>value lines by their keys", Job: func([]string) (quern.Job, error) {
			return quern.Map(quern.Lines(), atTab).Sorted(), nil
		}},
	}}.Main()
}

type (
	download struct {
		Time, Bytes int64
		Country     []byte
	}
	countryHour struct {
		Country []byte
		Hour    int64
	}
	traffic struct{ Visits, Bytes int64 }
)

func byHour(d download, out *quern.Emitter[countryHour, traffic]) error {
	out.Emit(countryHour{d.Country, d.Time / 3600}, traffic{1, d.Bytes})
	return nil
}

func add(a, b traffic) traffic { return traffic{a.Visits + b.Visits, a.Bytes + b.Bytes} }

type visit struct {
	Time    int64  `quern:"time"`
	Country string `quern:"country"`
	Path    string `quern:"path"`
	Bytes   int64  `quern:"bytes"`
}

func unchanged(v visit, out *quern.Emitter[visit, struct{}]) error {
	out.Emit(v, struct{}{})
	return nil
}

func atTab(line []byte, out *quern.Emitter[[]byte, []byte]) error {
	key, value, _ := bytes.Cut(line, []byte("\t"))
	out.Emit(key, value)
	return nil
}
