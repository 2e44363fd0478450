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
	needs        string // a command that prepares it, and fails if it is not installed
	downloads    bool   // it only fetches the input, so it has no output to check
}

func program(name, command string) contender {
	return contender{name: name, script: "exec " + command + ` -o "$OUT" "$IN"`}
}

// duckdb writes the rows of query as text. In it, $IN is the input's directory.
func duckdb(query string) contender {
	return contender{
		name: "DuckDB", script: `exec python3 bench/peers/duck.py "$QUERY"`, needs: "python3 -c 'import duckdb'",
		env: []string{"QUERY=" + strings.ReplaceAll(query, "$LINES", duckdbLines)},
	}
}

func spark(job string) contender {
	return contender{name: "Spark", script: "exec python3 bench/peers/spark.py " + job, needs: "python3 -c 'import pyspark'", env: []string{"SPARK_LOCAL_IP=127.0.0.1"}}
}

// hadoop runs a main class, and its arguments, in Hadoop's local mode.
func hadoop(name, class string) contender {
	return contender{
		name: name, script: `exec java -Xmx6g -XX:+UseParallelGC -cp "$(scripts/hadoop.sh):$BIN" ` + class,
		needs: `javac -d "$BIN" -cp "$(scripts/hadoop.sh)" bench/peers/Jobs.java`,
	}
}

// catJob is a Streaming job that only sorts, with a map and a reduce for each core.
const catJob = ` -D mapreduce.local.map.tasks.maximum="$CORES" -D mapreduce.local.reduce.tasks.maximum="$CORES"` +
	` -D mapreduce.task.io.sort.mb=512 -numReduceTasks "$CORES" -mapper cat -reducer cat -input "$IN" -output "$OUT"`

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
		program("Quern, Classic", "classic"),
		duckdb(duckdbWords),
		spark("words"),
		hadoop("Hadoop", "Jobs words"),
	}},
	{"words-1mb", smallText, false, []contender{program("Quern", "quern wordcount"), duckdb(duckdbWords)}},
	{"ids", ids, false, []contender{program("Quern", "quern wordcount"), duckdb(duckdbWords), spark("words"), hadoop("Hadoop", "Jobs ids")}},
	{"sort", records, true, []contender{
		program("Quern", "quern sort"),
		program("Quern, two workers", "quern sort"+twoWorkers),
		program("Quern, 128 MiB", "quern sort --memory 128MiB"),
		duckdb(duckdbSort),
		gnuSort,
		spark("sort"),
		hadoop("Hadoop", "Jobs sort"),
	}},
	{"streaming", records, false, []contender{
		{name: "Quern", script: "exec quern streaming" + catJob},
		gnuSort,
		hadoop("Hadoop Streaming", "org.apache.hadoop.streaming.HadoopStreaming"+catJob),
	}},
	{"one-key", oneKey, true, []contender{program("Quern, 128 MiB", "quern sort --memory 128MiB"), duckdb(duckdbSort)}},
	{"sessions", events, false, []contender{program("Quern", "sessions"), duckdb(duckdbSessions), spark("sessions"), hadoop("Hadoop", "Jobs sessions")}},
	{"join", shop, false, []contender{
		{name: "Quern", script: `exec join -o "$OUT" "users=$IN/users-*" "orders=$IN/orders-*"`},
		duckdb(duckdbJoin),
	}},
	count("count-csv", visitsCSV, "read_csv", "", "count(*)"),
	count("sum-csv", visitsCSV, "read_csv", " --sum bytes", "count(*), sum(bytes)"),
	count("count-jsonl", visitsJSON, "read_json", "", "count(*)"),
	{"grep-literal", records, true, []contender{program("Quern", "quern grep hello"), gnuGrep("-F hello")}},
	{"grep-regexp", records, true, []contender{program("Quern", "quern grep '[a-m]+ping.*z'"), gnuGrep("-E '[a-m]+ping.*z'")}},
	fromS3("words-s3", text, "2"),
	fromS3("tiny-s3", tinyFiles, "1"),
	fromHDFS(),
}
