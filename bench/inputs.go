package main

// An input is a directory of generated files.
type input struct {
	name   string
	mb     int     // if it does not follow the size that the user asks for
	scale  float64 // or else how many times that size it is
	tables []table
	// material loads the words or lines that the tables draw on.
	material func() ([][]byte, error)
	// convert, if it has a script, turns the tables into the input proper.
	convert contender
}

// A table is a set of files whose lines are of one kind.
type table struct {
	pattern string // of the file names
	files   int
	share   float64 // of the input's bytes
	header  string
	lines   func(file) lineSource
}

var (
	text      = plain("text", textLines).from(vocabulary)
	smallText = text.fixed(1)
	oneFile   = text.spread("one-file", 1)
	tinyFiles = text.spread("tiny-files", 100_000).times(0.1)

	english = plain("english", repeatedLines).from(dictionary)
	chinese = plain("chinese", repeatedLines).from(fortunes)
	code    = plain("code", repeatedLines).from(goSource)

	ids         = plain("ids", idLines)
	records     = plain("records", recordLines)
	sorted      = plain("sorted", orderedLines(false))
	reversed    = plain("reversed", orderedLines(true))
	events      = plain("events", eventLines)
	urls        = plain("urls", urlLines)
	longKeys    = plain("long-keys", longKeyLines)
	largeValues = plain("large-values", largeValueLines)
	oneKey      = plain("one-key", equalLines)

	shop = tabular("shop",
		table{"users-%d.csv", 1, 0.05, "id,name,country\n", userLines},
		table{"orders-%d.csv", 8, 0.95, "id,user,amount,item\n", orderLines})
	visitsCSV     = tabular("visits-csv", table{"%d.csv", 8, 1, "time,country,path,bytes\n", visitLines("%d,c%d,/%s,%d")})
	visitsJSON    = tabular("visits-json", table{"%d.jsonl", 8, 1, "", visitLines(`{"time":%d,"country":"c%d","path":"/%s","bytes":%d}`)})
	visitsParquet = visitsCSV.converted("visits-parquet", duckdbWriting("format parquet, per_thread_output", allVisits))
)

func tabular(name string, tables ...table) input { return input{name: name, scale: 1, tables: tables} }

func plain(name string, lines func(file) lineSource) input {
	return tabular(name, table{pattern: "%d.txt", files: 8, share: 1, lines: lines})
}

// compressed is text, whose size counts before compression.
func compressed(codec string) input {
	return text.converted("text-"+codec, contender{script: `quern grep '' --compress ` + codec + ` -o "$OUT" "$IN" && rm "$OUT/_SUCCESS"`})
}

func (in input) from(material func() ([][]byte, error)) input {
	in.material = material
	return in
}

func (in input) fixed(mb int) input {
	in.mb = mb
	return in
}

func (in input) times(scale float64) input {
	in.scale = scale
	return in
}

// spread is an input of one table, in another number of files.
func (in input) spread(name string, files int) input {
	t := in.tables[0]
	t.files = files
	in.name, in.tables = name, []table{t}
	return in
}

func (in input) converted(name string, by contender) input {
	in.name, in.convert = name, by
	return in
}
