package main

// core are the four classic jobs, beside every peer.
var core = []workload{
	counting("words", text, countWords, spark("words"), hadoop("Jobs words")),
	counting("ids", ids, countWords, spark("words"), hadoop("Jobs ids")),
	sorting("sort", records, gnuSort, spark("sort"), hadoop("Jobs sort")),
	{name: "sessions", input: events, contenders: []contender{quern("sessions"), duckdb(countSessions), spark("sessions"), hadoop("Jobs sessions")}},
}

// DuckDB's results are in key order, as each of Quern's files is.
var (
	lines = tabbed(`'line': 'varchar'`)
	// The words of generated input are parted by single spaces.
	words      = `(select unnest(string_split(line, ' ')) as word from ` + lines + `)`
	countWords = `select word, count(*) as n from ` + words + ` group by word order by word`
	sortLines  = `select line from ` + lines + ` order by line`

	countSessions = `
		select name, count(*) filter (gap is null or gap > 1800) from (
			select name, t - lag(t) over (partition by name order by t) as gap
			from ` + tabbed(`'name': 'varchar', 't': 'bigint', 'path': 'varchar'`) + `)
		group by name order by name`
)
