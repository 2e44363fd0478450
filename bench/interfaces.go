package main

// interfaces are the ways to write and to run a job.
var interfaces = []workload{
	{name: "struct-keys", input: visitsCSV, contenders: []contender{
		quern("typed hourly"),
		duckdb(`select country, "time" // 3600, count(*), sum(bytes) from read_csv('$IN/*') group by 1, 2 order by 1, 2`),
	}},
	{name: "classic", input: text, contenders: []contender{quern("classic"), spark("words")}},
	{name: "pipeline", input: text, ordered: true, contenders: []contender{
		quern("topk -k 100"),
		duckdb(`select word, count(*) as n from ` + words + ` group by word order by n desc, word limit 100`),
	}},
	{name: "join", input: shop, contenders: []contender{
		{name: "Quern", script: `exec join -o "$OUT" "users=$IN/users-*" "orders=$IN/orders-*"`},
		duckdb(`
			select u.id, u.name, o.orders, o.total
			from read_csv('$IN/users-*') as u
			join (select "user" as id, count(*) as orders, sum(amount) as total from read_csv('$IN/orders-*') group by 1) as o using (id)
			order by u.id`),
	}},

	reading("count-csv", visitsCSV, "read_csv", "", "count(*)"),
	reading("sum-csv", visitsCSV, "read_csv", " --sum bytes", "count(*), sum(bytes)"),
	reading("count-jsonl", visitsJSON, "read_json", "", "count(*)"),
	reading("count-parquet", visitsParquet, "read_parquet", "", "count(*)"),
	{name: "write-text", input: fewerVisits, contenders: []contender{quern("typed convert"), duckdb(allVisits)}},
	writing("csv", "format csv"),
	writing("tsv", `format csv, delimiter '\t'`),
	writing("jsonl", "format json"),
	writing("parquet", "format parquet"),

	{name: "grep-literal", input: records, ordered: true, contenders: []contender{quern("quern grep hello"), gnuGrep("-F hello")}},
	{name: "grep-regexp", input: records, ordered: true, contenders: []contender{quern("quern grep '[a-m]+ping.*z'"), gnuGrep("-E '[a-m]+ping.*z'")}},

	streaming("streaming-cat", records, "-mapper cat -reducer cat", gnuSort),
	python("streaming-python", "mapper"),
	python("streaming-python-tuned", "tuned_mapper"),

	{name: "words-slots", input: text, contenders: slotsAndWorkers("quern wordcount")},
	{name: "sort-slots", input: records, ordered: true, contenders: slotsAndWorkers("quern sort")},
}

const allVisits = `select * from read_csv('$IN/*')`

// fewerVisits spare the time that reading each output back takes.
var fewerVisits = visitsCSV.times(0.5)

// reading is a job with little to do but read its format.
func reading(name string, in input, reader, flags, aggregates string) workload {
	return workload{name: name, input: in, contenders: []contender{
		quern("quern count --by country" + flags),
		duckdb("select country, " + aggregates + " from " + reader + "('$IN/*') group by country order by country"),
	}}
}

// writing turns CSV into format, which DuckDB writes with options.
func writing(format, options string) workload {
	return workload{
		name: "write-" + format, input: fewerVisits, readBack: "typed convert --from " + format + ` "$OUT"`,
		contenders: []contender{quern("typed convert --format " + format), duckdbWriting(options, allVisits)},
	}
}

// streaming gives Quern and Hadoop the same command line, with a map and a
// reduce at a time for each core.
func streaming(name string, in input, programs string, others ...contender) workload {
	arguments := ` -D mapreduce.local.map.tasks.maximum="$CORES" -D mapreduce.local.reduce.tasks.maximum="$CORES"` +
		` -D mapreduce.task.io.sort.mb=256 -D mapreduce.reduce.input.buffer.percent=0.7 -D io.file.buffer.size=131072` +
		` -numReduceTasks "$CORES" -input "$IN" -output "$OUT" ` + programs
	return workload{name: name, input: in, contenders: append([]contender{
		{name: "Quern", script: "exec quern streaming" + arguments, hostsScripts: true},
		hadoop("org.apache.hadoop.streaming.HadoopStreaming" + arguments),
	}, others...)}
}

// python is a word count without a combiner.
func python(name, mapper string) workload {
	const script = `"$PYTHON $PWD/bench/peers/words.py `
	return streaming(name, text.times(0.1), "-mapper "+script+mapper+`" -reducer `+script+`reducer"`)
}

func slotsAndWorkers(command string) []contender {
	return []contender{quernWith(command, "-j 2"), quernWith(command, "-j 1"), quernWith(command, "--workers 2 -j 1")}
}
