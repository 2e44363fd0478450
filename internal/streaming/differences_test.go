package streaming_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
)

// These are what Hadoop does otherwise, or what its local mode cannot show.
func TestBeyondHadoop(t *testing.T) {
	dir := newLaunchDir(t)
	long := strings.Repeat("x", 5<<20)
	for name, text := range map[string]string{
		"big.txt": numberedLines(200_000), "long.txt": long + "\na\n", "ties.txt": "1\n01\n1\n01\n2\n", "plain.sh": "cat\n",
		"empty/.keep": "",
		"secret.xml":  "<configuration><property><name>db.password</name><value>" + long[:200_000] + "</value></property></configuration>",
	} {
		writeFile(t, filepath.Join(dir, name), text)
	}
	for _, c := range []struct{ name, line, want string }{
		{"much unread input", "-input big.txt -mapper «head -n 1» -combiner cat -reducer cat", "line 0000\t\n"},
		{"all pipes are full at once", "-input big.txt -mapper «awk '{ print; print >\"/dev/stderr\" }'» -reducer «awk 'END { print NR }'»", "200000\t\n"},
		{"a long line", "-input long.txt --memory 64MiB" + cats, "a\t\n" + long + "\t\n"},
		{"a combiner renames keys", `-input ragged.txt -mapper cat -combiner «awk '{ print "y\t1"; print "x\t1" }'» -reducer «uniq»`, "x\t1\ny\t1\n"},
		{"a combiner keeps the map's fields", "-D stream.num.map.output.key.fields=2 -D mapred.textoutputformat.separator=: -input scores.txt -mapper «head -n 1» -combiner cat", "ann\t10:x\n"},
		{"ties stay apart", order + "-rn» -input ties.txt" + cats, "2\t\n01\t\n01\t\n1\t\n1\t\n"},
		{"directories and hidden files", "-input tree text/_skipped" + cats, "below it\t\nhidden\t\ntop\t\n"},
		{"no files at all", "-input empty" + cats, ""},
		{"repeated -files", "-files ship/stop.txt#one -files local.sh#two -input empty.txt -mapper ls", "one\t\ntwo\t\n"},
		{"hinted maps", "-D mapreduce.job.maps=3 -input lines.txt -mapper «awk 'END { print NR }'»", "13\t\n13\t\n14\t\n"},
		{"a long property", "-conf secret.xml -input empty.txt -mapper «sh -c 'echo ${#db_password}'»", "131059\t\n"},
		{"a script without #!", "-input ties.txt -mapper plain.sh -reducer uniq", "01\t\n1\t\n2\t\n"},
		{"Quern's side files", "--file keys.txt=ship/stop.txt --file=local.sh -D a=b -input empty.txt -mapper «cat keys.txt» -reducer local.sh", "THE\t\n"},
		{"Quern's flags win", "-r 1 --split-size=100 -input lines.txt -numReduceTasks 9 -mapper «echo ran» -reducer cat", strings.Repeat("ran\t\n", 4)},
		{"container variables", "-D mapreduce.map.env=A=1,B=2 -D mapreduce.map.env.C=3 -input empty.txt -mapper «sh -c 'echo $A$B$C'»", "123\t\n"},
		{"noise is progress", "-D mapred.task.timeout=2000 -input empty.txt --max-attempts 1 -mapper «sh -c 'for i in $(seq 25); do sleep 0.1; echo >&2; done; echo done'»", "done\t\n"},
		{"output after the exit", "-input empty.txt -mapper «sh -c '(sleep 0.2; echo late) &'»", "late\t\n"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			if got := stream(t, dir, c.line); got != c.want {
				t.Errorf("got %.200q, want %.200q", got, c.want)
			}
		})
	}
}

func TestRetryCountsOnce(t *testing.T) {
	t.Parallel()
	dir := newLaunchDir(t)
	got, log := describeRun(t, dir, "-input empty.txt -cmdenv «ONCE="+filepath.Join(dir, "once")+"»"+
		" -mapper «sh -c 'echo out; echo reporter:counter:test,n,1 >&2; ! mkdir $ONCE'»")
	if want := "status 0\ncounter test.n 1\n_SUCCESS\npart-00000\n\t\"out\\t\\n\"\n"; got != want {
		t.Errorf("got:\n%s\n%s", got, log)
	}
}

// Hadoop's own codec needs a native library, so its results are not recorded.
func TestZstandard(t *testing.T) {
	t.Parallel()
	dir := newLaunchDir(t)
	if status, log := run(t, dir, "streaming "+codec+"ZStandardCodec -input ragged.txt -output out"+cats); status != 0 {
		t.Fatal(log)
	}
	const want = "a\t\nb\tx\nc\tw\nd\tz\n"
	file, err := os.ReadFile(filepath.Join(dir, "out", "part-00000.zst"))
	if err != nil {
		t.Fatal(err)
	}
	if text, err := zstd.DecodeTo(nil, file); err != nil || string(text) != want {
		t.Errorf("the file holds %q: %v", text, err)
	}
	if got := stream(t, dir, "-input out"+cats); got != want {
		t.Errorf("it is read as %q", got)
	}
}

func TestAnyFailedMapFailsTheJob(t *testing.T) {
	t.Parallel()
	got, log := describeRun(t, newLaunchDir(t), "-D mapreduce.map.failures.maxpercent=60 -input text -mapper «grep quick»")
	if got != "status 1\n" || !strings.Contains(log, "b.txt") {
		t.Errorf("got:\n%s\n%s", got, log)
	}
}
