package main

import "strings"

// A contender is a shell script that reads $IN and writes $OUT, on $CORES cores.
type contender struct {
	name, script string
	env          []string
	needs        string     // a script that prepares it, and fails if it is not installed
	downloads    bool       // it only fetches the input, so it has no output to check
	hostsScripts bool       // its own CPU time is worth telling from its children's
	roomier      *contender // takes its place if it runs out of memory
}

// quern runs one of the programs that were built.
func quern(command string) contender {
	return contender{name: "Quern", script: "exec " + command + ` -o "$OUT" "$IN"`}
}

// quernWith is quern with flags, which its name shows.
func quernWith(command, flags string) contender {
	return quern(command + " " + flags).called("Quern `" + flags + "`")
}

func (c contender) called(name string) contender {
	c.name = name
	return c
}

// duckdb writes the rows of query as text. In it, $IN is the input's directory.
func duckdb(query string) contender {
	return duckdbWriting(`header false, delimiter '\t', quote ''`, query)
}

// duckdbWriting takes the options of a COPY statement.
func duckdbWriting(options, query string) contender {
	return contender{
		name: "DuckDB", script: `exec "$PYTHON" bench/peers/duck.py`, needs: `"$PYTHON" -c 'import duckdb'`,
		env: []string{"STATEMENT=copy (" + query + ") to '$OUT' (" + options + ")"},
	}
}

// duckdbWithin gives DuckDB the first of the memory limits that it can work in.
func duckdbWithin(query string, limits ...string) contender {
	c := duckdb(query).called("DuckDB, limit of " + limits[0])
	c.env = append(c.env, "MEMORY_LIMIT="+limits[0])
	if len(limits) > 1 {
		c.roomier = new(duckdbWithin(query, limits[1:]...))
	}
	return c
}

// outOfMemory tells whether DuckDB gave up for its memory limit.
func outOfMemory(err error) bool { return strings.Contains(err.Error(), "OutOfMemoryException") }

// tabbed is DuckDB's reader of the input as tab-separated columns. Naming them
// spares it the detection.
func tabbed(columns string) string { return delimited(`'\t'`, columns) }

func delimited(delimiter, columns string) string {
	return `read_csv('$IN/*', columns = {` + columns + `}, delim = ` + delimiter + `, header = false, quote = '', auto_detect = false)`
}

func spark(job string) contender {
	return contender{
		name: "Spark", script: `exec "$PYTHON" bench/peers/spark.py ` + job, needs: `"$PYTHON" -c 'import pyspark'`,
		env: []string{"SPARK_LOCAL_IP=127.0.0.1"},
	}
}

// hadoop runs a main class, and its arguments, in Hadoop's local mode.
func hadoop(class string) contender {
	return contender{
		name: "Hadoop", script: `exec java -Xms3g -Xmx6g -XX:+UseParallelGC -cp "$(scripts/hadoop.sh):$BIN" ` + class,
		needs: `javac -d "$BIN" -cp "$(scripts/hadoop.sh)" bench/peers/Jobs.java`,
	}
}

var gnuSort = contender{name: "GNU sort", script: `exec sort -S 2G --parallel "$CORES" -o "$OUT" "$IN"/*`, needs: "sort --parallel 1 /dev/null"}

func gnuGrep(flags string) contender {
	return contender{name: "GNU grep", script: `exec grep -h ` + flags + ` "$IN"/* >"$OUT"`}
}
