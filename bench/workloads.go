package main

import "strings"

// A workload is one question, and the programs that answer it.
type workload struct {
	name       string
	input      input
	ordered    bool // the order of the output's lines is part of the answer
	contenders []contender
}

// A contender is a shell script that reads $IN and writes $OUT, on $CORES cores.
type contender struct {
	name, script string
	env          []string
	needs        string // a command that succeeds if it is installed
}

func program(name, command string) contender {
	return contender{name: name, script: "exec " + command + ` -o "$OUT" "$IN"`}
}

// duckdb writes the rows of query as text. In it, $IN is the input's directory.
func duckdb(query string) contender {
	const run = `
import duckdb, os
env = os.environ
db = duckdb.connect(config={"threads": env["CORES"], "temp_directory": env["OUT"] + ".spill"})
db.execute("set enable_progress_bar = false")
db.execute("copy (%s) to '%s' (header false, delimiter '\t', quote '')" % (env["QUERY"].replace("$IN", env["IN"]), env["OUT"]))`
	return contender{
		name: "DuckDB", script: `exec python3 -c "$RUN"`, needs: "python3 -c 'import duckdb'",
		env: []string{"RUN=" + run, "QUERY=" + strings.ReplaceAll(query, "$LINES", duckdbLines)},
	}
}

const (
	duckdbLines = `read_csv('$IN/*', columns = {'line': 'varchar'}, header = false, delim = '\t', quote = '', auto_detect = false)`
	duckdbWords = `select word, count(*) from (select unnest(string_split(line, ' ')) as word from $LINES) group by word order by word`
	duckdbSort  = `select line from $LINES order by line`

	duckdbSessions = `
		select name, count(*) filter (gap is null or gap > 1800) from (
			select name, t - lag(t) over (partition by name order by t) as gap
			from read_csv('$IN/*', columns = {'name': 'varchar', 't': 'bigint', 'path': 'varchar'}, header = false, delim = '\t', quote = '', auto_detect = false))
		group by name order by name`
	duckdbJoin = `
		select u.id, u.name, o.orders, o.total
		from read_csv('$IN/users-*') as u
		join (select "user" as id, count(*) as orders, sum(amount) as total from read_csv('$IN/orders-*') group by 1) as o using (id)
		order by u.id`
)

var (
	gnuSort = contender{name: "GNU sort", script: `exec sort -S 2G --parallel "$CORES" -o "$OUT" "$IN"/*`, needs: "sort --parallel 1 /dev/null"}
	// The two workers have one slot each.
	twoWorkers = " --workers 2 -j 1"
)

func gnuGrep(flags string) contender {
	return contender{name: "GNU grep", script: `exec grep -h ` + flags + ` "$IN"/* >"$OUT"`}
}

func count(name string, in input, reader, flags, aggregates string) workload {
	return workload{name, in, false, []contender{
		program("Quern", "quern count --by country"+flags),
		duckdb("select country, " + aggregates + " from " + reader + "('$IN/*') group by country order by country"),
	}}
}

var workloads = []workload{
	{"words", text, false, []contender{
		program("Quern", "quern wordcount"),
		program("Quern, two workers", "quern wordcount"+twoWorkers),
		program("Quern, one slot", "quern wordcount -j 1"),
		duckdb(duckdbWords),
	}},
	{"words-1mb", smallText, false, []contender{program("Quern", "quern wordcount"), duckdb(duckdbWords)}},
	{"ids", ids, false, []contender{program("Quern", "quern wordcount"), duckdb(duckdbWords)}},
	{"sort", records, true, []contender{
		program("Quern", "quern sort"),
		program("Quern, two workers", "quern sort"+twoWorkers),
		program("Quern, 128 MiB", "quern sort --memory 128MiB"),
		duckdb(duckdbSort),
		gnuSort,
	}},
	{"one-key", oneKey, true, []contender{program("Quern, 128 MiB", "quern sort --memory 128MiB"), duckdb(duckdbSort)}},
	{"sessions", events, false, []contender{program("Quern", "sessions"), duckdb(duckdbSessions)}},
	{"join", shop, false, []contender{
		{name: "Quern", script: `exec join -o "$OUT" "users=$IN/users-*" "orders=$IN/orders-*"`},
		duckdb(duckdbJoin),
	}},
	count("count-csv", visitsCSV, "read_csv", "", "count(*)"),
	count("sum-csv", visitsCSV, "read_csv", " --sum bytes", "count(*), sum(bytes)"),
	count("count-jsonl", visitsJSON, "read_json", "", "count(*)"),
	{"grep-literal", records, true, []contender{program("Quern", "quern grep hello"), gnuGrep("-F hello")}},
	{"grep-regexp", records, true, []contender{program("Quern", "quern grep '[a-m]+ping.*z'"), gnuGrep("-E '[a-m]+ping.*z'")}},
}
