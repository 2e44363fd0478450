package main

// cliffs are the inputs and settings on which a tuned engine might fall off.
var cliffs = []workload{
	counting("english", english, countFields),
	counting("chinese", chinese, countFields),
	counting("code", code, countFields),
	counting("urls-count", urls, countLines),
	sorting("urls-sort", urls),
	counting("long-keys", longKeys, countLines),
	{name: "large-values", input: largeValues, ordered: true, contenders: []contender{
		quern("typed by-key"),
		duckdb(`select * from ` + tabbed(`'k': 'varchar', 'v': 'varchar'`) + ` order by k`),
	}},
	sorting("sorted", sorted),
	sorting("reversed", reversed),
	counting("one-key-count", oneKey, countLines),
	sorting("one-key-sort", oneKey),
	counting("one-file", oneFile, countWords),
	counting("tiny-files", tinyFiles, countWordsOfFiles),
	counting("words-1mb", smallText, countWords),
	counting("gzip", compressed("gzip"), countWords),
	counting("zstd", compressed("zstd"), countWords),
	{name: "words-reducers", input: text, contenders: []contender{
		quernWith("quern wordcount", "-r 1"), quernWith("quern wordcount", "-r 1000"), duckdb(countWords),
	}},
	{name: "sort-reducers", input: records, ordered: true, contenders: []contender{
		quernWith("quern sort", "-r 1"), quernWith("quern sort", "-r 1000"), duckdb(sortLines),
	}},
	{name: "sort-10x", input: records.times(10), ordered: true, once: true, contenders: []contender{
		quernWith("quern sort", "--memory 256MiB"),
		duckdbWithin(sortLines, "256MiB", "512MiB", "1GiB", "2GiB", "4GiB", "8GiB"),
	}},
}

var (
	// countLines is the word count of input that has one word a line.
	countLines = `select line, count(*) from ` + lines + ` group by line order by line`

	// countFields splits at all the white space that strings.Fields knows. To
	// spare DuckDB a regular expression on every line, it counts what lies
	// between plain spaces first, and splits only the distinct pieces further.
	countFields = `
		select word, sum(n) from (
			select unnest(regexp_extract_all(piece, '[^\t-\r\x{85}\pZ]+')) as word, n from (
				select piece, count(*) as n
				from (select unnest(string_split(line, ' ')) as piece from ` + delimited(`e'\x01'`, `'line': 'varchar'`) + `)
				where piece <> '' group by piece))
		group by word order by word`

	// countWordsOfFiles reads files whole, which for tiny ones is DuckDB's faster way.
	countWordsOfFiles = `
		select word, count(*) from (select unnest(string_split(replace(content, e'\n', ' '), ' ')) as word from read_text('$IN/*'))
		where word <> '' group by word order by word`
)
