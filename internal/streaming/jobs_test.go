package streaming_test

import "strings"

// A job is a command line that Hadoop and Quern must answer alike.
type job struct {
	name string
	// line is cut at spaces, except within «».
	line string
}

const (
	byFields      = " -partitioner org.apache.hadoop.mapred.lib.KeyFieldBasedPartitioner"
	comparator    = "-D mapreduce.job.output.key.comparator.class=org.apache.hadoop.mapreduce.lib.partition.KeyFieldBasedComparator "
	order         = comparator + "-D «mapreduce.partition.keycomparator.options="
	scripts       = "-files ship/words.sh,ship/sum.sh "
	wordCount     = " -input text -mapper words.sh -reducer sum.sh"
	cats          = " -mapper cat -reducer cat"
	mapOnly       = " -numReduceTasks 0"
	compress      = "-D mapreduce.output.fileoutputformat.compress=true "
	codec         = compress + "-D mapreduce.output.fileoutputformat.compress.codec=org.apache.hadoop.io.compress."
	ignoreSubdirs = "-D mapreduce.input.fileinputformat.input.dir.nonrecursive.ignore.subdirs=true "
	// oneLine shows what a mapper is given, as one line that ends in a tab.
	oneLine = ` -mapper «tr '\t\n' ':;'»`
)

var jobs = []job{
	{"word count", scripts + wordCount},
	{"three reducers", scripts + wordCount + " -numReduceTasks 3"},
	{"combiner", scripts + "-D mapreduce.job.reduces=2" + wordCount + " -combiner sum.sh"},
	{"combiner with another map separator", scripts + "-D stream.map.output.field.separator=. -input dotted.txt -mapper «cut -d. -f1,2» -combiner sum.sh -reducer sum.sh"},
	{"option beats property", scripts + "-Dmapred.reduce.tasks=5" + wordCount + " -numReduceTasks 2"},
	{"old options", "-input text -mapper ship/words.sh -reducer ship/sum.sh -file ship/words.sh ship/sum.sh -jobconf mapred.reduce.tasks=2 -verbose"},
	{"negative timeout", "-D mapreduce.task.timeout=-1 -input ragged.txt" + cats},
	{"tuning is accepted", "-D mapreduce.map.memory.mb=4096 -D mapreduce.job.queuename=q -D mapred.job.name=x -D nobody.knows=1 -input ragged.txt" + cats},

	{"keys and values", "-input pairs.txt" + cats},
	{"identity reducer", "-input pairs.txt -mapper cat"},
	{"identity classes", "-input scores.txt -inputformat KeyValueTextInputFormat -mapper org.apache.hadoop.mapred.lib.IdentityMapper -reducer «cut -f1»"},
	{"identity mapper", "-input lines.txt -reducer org.apache.hadoop.mapred.lib.IdentityReducer -numReduceTasks 3"},
	{"map only", "-input pairs.txt -mapper cat" + mapOnly},
	{"reducer NONE", "-input text -mapper cat -reducer NONE"},
	{"two key fields", "-D stream.map.output.field.separator=, -D stream.num.map.output.key.fields=2 -input commas.txt" + cats},
	{"reduce separators", "-D stream.reduce.input.field.separator=, -D stream.reduce.output.field.separator=, -D stream.num.reduce.output.key.fields=2 -input commas.txt" + cats},
	{"long separators", "-D stream.map.output.field.separator=|| -D mapred.textoutputformat.separator=<> -input records.txt -mapper cat"},
	{"backslash t is no tab", `-D stream.map.output.field.separator=\t -input ragged.txt -mapper cat`},
	{"line ends from a child", `-input empty.txt -mapper «printf 'a\r\nb\rc\n\r\nd'»` + mapOnly},
	{"key-only reducer", "-D stream.reduce.output=keyonlytext -input pairs.txt" + cats},
	{"key-only mapper", "-D stream.map.output=keyonlytext -input pairs.txt -mapper cat" + mapOnly},
	{"key-only mapper alone", "-D stream.map.output=keyonlytext -input ragged.txt -mapper cat"},
	{"key-only everywhere", "-io keyonlytext -input ragged.txt" + cats},
	{"key-only into text", "-D stream.map.output=keyonlytext -input ragged.txt" + cats},

	{"hash partitioner", "-input keys.txt -numReduceTasks 7" + cats},
	{"field partitioner without options", "-input keys.txt -numReduceTasks 7" + cats + byFields},
	{"field partitioner on whole keys", "-D mapreduce.partition.keypartitioner.options=-k1 -input keys.txt -numReduceTasks 7" + cats + byFields},
	{"field partitioner", "-D map.output.key.field.separator=. -D mapred.text.key.partitioner.options=-k1,2 -input dotted.txt -numReduceTasks 5" + cats + byFields},
	{"field partitioner by characters", "-D map.output.key.field.separator=. -D «mapred.text.key.partitioner.options=-k2.2,3.1 -k9,9 -k 1,1» -input dotted.txt -numReduceTasks 5" + cats + byFields},
	{"field count beats options", "-D map.output.key.field.separator=. -D num.key.fields.for.partition=1 -D mapred.text.key.partitioner.options=-k2,2 -input dotted.txt -numReduceTasks 5" + cats + byFields},
	{"options without partitioner", "-D mapred.text.key.partitioner.options=-k1.1,1.1 -input dotted.txt -numReduceTasks 3" + cats},

	{"numeric", order + "-n» -input numbers.txt" + cats},
	{"numeric reversed", order + "-nr» -input numbers.txt" + cats},
	{"reversed", order + "-r» -input keys.txt -input ragged.txt -mapper «grep .» -reducer cat"},
	{"comparator without options", comparator + "-input numbers.txt" + cats},
	{"secondary sort", order + "-k1,1 -k2,2nr» -D stream.num.map.output.key.fields=2 -D mapreduce.partition.keypartitioner.options=-k1,1 -input scores.txt -numReduceTasks 2" + cats + byFields},
	{"global flags", order + "-r -k2,2n -k3,4» -D mapreduce.map.output.key.field.separator=. -input dotted.txt" + cats},
	{"character positions", order + "-k1.4,1.5r -k1.7» -input dotted.txt" + cats},
	{"missing field", order + "-k2,2r» -D stream.num.map.output.key.fields=2 -input ragged.txt" + cats},

	{"aggregate", "-input totals.txt -mapper cat -reducer aggregate"},
	{"aggregate over several maps", "-input totals.txt -input totals.txt -mapper cat -reducer AGGREGATE -numReduceTasks 3"},
	{"aggregate of an unknown type", "-input ragged.txt -mapper «sed s/^/Nope:/» -reducer aggregate"},
	{"aggregate of a bad number", "-input ragged.txt -mapper «sed s/^/LongValueSum:/» -reducer aggregate"},

	{"line ends", "-input ends.txt" + oneLine + mapOnly},
	{"record delimiter", "-D textinputformat.record.delimiter=|| -input records.txt" + oneLine + mapOnly},
	{"commas and globs", "-input ragged.txt,{keys,dotted}.t?t text/[b]* -mapper cat" + mapOnly},
	{"empty file", "-input empty.txt ragged.txt -mapper «awk 'END { print NR }'»" + mapOnly},
	{"compressed input", "-input joined.gz,z.deflate" + cats},
	{"recursion", "-D mapred.input.dir.recursive=true -input tree" + cats},
	{"ignored subdirectories", ignoreSubdirs + "-input tree,ragged.txt ./te?t/" + cats},
	{"recursion beats ignoring", ignoreSubdirs + "-D mapred.input.dir.recursive=true -input tree" + cats},
	{"format properties", "-D mapred.input.format.class=org.apache.hadoop.mapred.KeyValueTextInputFormat" +
		" -D mapred.output.format.class=org.apache.hadoop.mapred.SequenceFileOutputFormat -input ragged.txt" + oneLine + mapOnly},
	{"splits", "-D fs.local.block.size=130 -input lines.txt -mapper «awk '{ print $2, ENVIRON[\"map_input_start\"], ENVIRON[\"mapreduce_map_input_length\"] }'»" + mapOnly},
	{"least split size", "-D fs.local.block.size=10 -D mapred.min.split.size=95 -input lines.txt" + oneLine + mapOnly},
	{"offsets", "-D stream.map.input.ignoreKey=false -D stream.map.input.field.separator=@ -input ends.txt" + oneLine + mapOnly},
	{"key-value input", "-inputformat org.apache.hadoop.mapred.KeyValueTextInputFormat -input ragged.txt" + oneLine + mapOnly},
	{"key-value separator", "-D key.value.separator.in.input.line=,x -inputformat KeyValueTextInputFormat -input commas.txt" + oneLine + mapOnly},
	{"n lines", "-D mapred.line.input.format.linespermap=3 -inputformat org.apache.hadoop.mapred.lib.NLineInputFormat -input scores.txt empty.txt" + oneLine + mapOnly},
	{"n lines without keys", "-D stream.map.input.ignoreKey=true -inputformat org.apache.hadoop.mapred.lib.NLineInputFormat -input ragged.txt" + oneLine + mapOnly},

	{"quotes", `-input empty.txt -mapper «printf [%s]\n --x='a b' "c 'd'"e '' $HOME * |»` + mapOnly},
	{"aliases and directories", "-files ship/stop.txt#alias,ship/lib -input empty.txt -mapper «cat alias lib/x/y.txt»" + mapOnly},
	{"old cache options", "-input empty.txt -cacheFile ship/stop.txt#one local.sh#two -mapper «cat one two»" + mapOnly},
	{"archives", "-archives ship/pack.zip,ship/pack.tgz#t -input empty.txt -mapper «cat pack.zip/inner/note.txt t/inner/note.txt»" + mapOnly},
	{"script in the launch directory", "-input ragged.txt -mapper ./local.sh -reducer «sh local.sh»"},
	{"environment", `-D my.own-name=1 -input ragged.txt -cmdenv A=b=c -cmdenv «B=d e» -numReduceTasks 2` +
		` -mapper «sh -c 'echo $my_own_name $A $B ${map_input_file%%/*} ${mapreduce_map_input_file##*/} $mapred_task_is_map $mapreduce_task_partition $mapreduce_job_maps; cat'»` +
		` -reducer «sh -c 'echo $mapreduce_task_ismap $mapred_task_partition $mapreduce_job_reduces ${mapreduce_task_id#*_0*_} ${mapred_job_id%%_*}; cat'»`},
	{"configuration file", `-conf job.xml -D my.name=flag -input ragged.txt -mapper «sh -c 'echo $my_greeting'»`},
	{"short configuration file", `-conf short.xml -input empty.txt -mapper «sh -c 'echo $my_name'»`},
	{"truncated properties", `-D stream.jobconf.truncate.limit=3 -D my.name=abcdef -input empty.txt -mapper «sh -c 'echo $my_name'»` + mapOnly},
	{"side output", `-input ragged.txt -mapper «sh -c 'cat >${mapreduce_task_output_dir#file:}/side'»` + mapOnly},
	{"counters", `-input text -numReduceTasks 4 -reducer «sh -c 'echo reporter:counter:test,reducers,1 >&2; echo ran; cat'»` +
		` -mapper «sh -c 'printf "reporter:counter:test,n,5\nreporter:counter:test,n,-2\nreporter:counter:test,bad\nreporter:counter:test,a,b,1\nreporter:status:ok\n" >&2; echo k'»`},
	{"reporter prefix", `-D stream.stderr.reporter.prefix=@ -input empty.txt -mapper «sh -c 'echo @counter:test,n,1 >&2; echo reporter:counter:test,m,1 >&2'»`},

	{"failing mapper", "-input ragged.txt -mapper «grep yes»"},
	{"forgiven mapper", "-D stream.non.zero.exit.is.failure=false -input ragged.txt -mapper «grep yes»"},
	{"failing reducer", "-input ragged.txt -mapper cat -reducer «sh -c 'cat; exit 3'»"},
	{"missing program", "-input ragged.txt -mapper no-such-program"},
	{"unread input", "-input lines.txt -mapper «head -n 2»"},
	{"missing input", "-input nowhere" + cats},
	{"unmatched glob", "-input nothing*" + cats},
	{"no input", cats},
	{"late property", "-input ragged.txt" + cats + " -D a=b"},
	{"missing file", "-input ragged.txt -file nowhere" + cats},
	{"missing files", "-files nowhere -input ragged.txt" + cats},

	{"lazy output", "-input ragged.txt -lazyOutput -numReduceTasks 9" + cats},
	{"default codec", compress + "-input ragged.txt -numReduceTasks 6" + cats},
	{"gzip", codec + "GzipCodec -input ragged.txt -numReduceTasks 6" + cats},
	{"bzip2", codec + "BZip2Codec -input ragged.txt -numReduceTasks 6" + cats},
	{"snappy", codec + "SnappyCodec -input ragged.txt -numReduceTasks 6" + cats},
	{"lz4", codec + "Lz4Codec -input ragged.txt -numReduceTasks 6" + cats},
	{"codec without compression", "-D mapred.output.compression.codec=org.apache.hadoop.io.compress.GzipCodec -input ragged.txt" + cats},
}

// words cuts a job's line.
func words(line string) (all []string) {
	for line != "" {
		plain, rest, found := strings.Cut(line, "«")
		all = append(all, strings.Fields(plain)...)
		word, rest, _ := strings.Cut(rest, "»")
		if line = rest; found {
			all = append(all, word)
		}
	}
	return all
}
