package streaming_test

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestFailuresExplainThemselves(t *testing.T) {
	dir := newLaunchDir(t)
	for name, text := range map[string]string{
		"big.txt":   numberedLines(200_000),
		"crlf.sh":   "#!/bin/sh\r\ncat\r\n",
		"env.sh":    "#!/usr/bin/env sh\r\ncat\r\n",
		"bom.sh":    "\xef\xbb\xbf#!/bin/sh\ncat\n",
		"orphan.py": "#!/no/such/python\n",
		"cut.gz":    gzipped("a\n")[:20],
		"bad.xml":   "<configuration><property>",
	} {
		writeFile(t, filepath.Join(dir, name), text)
	}
	const in = "-input ragged.txt "
	for _, c := range []struct {
		line string
		want []string
	}{
		{"-input big.txt -mapper «sh -c 'echo reporter:status:tired >&2; echo no more >&2; exit 3'»", []string{"exit status 3", "big.txt", "no more", "status: tired"}},
		{in + "-reducer «sh -c 'kill -KILL $$'»", []string{"the reducer", "signal: killed"}},
		{in + "-mapper cat -combiner false", []string{"the combiner", "exit status 1"}},
		{in + "-mapper «grep yes»", []string{"stream.non.zero.exit.is.failure=false"}},
		{in + "-mapper «cat | sort»", []string{"no shell"}},
		{in + "-mapper nothing", []string{"nothing is neither on the PATH", "-files"}},
		{in + "-mapper bin/nothing", []string{"not in the task's directory"}},
		{in + "-mapper «" + filepath.Join(dir, "local.sh") + "»", []string{"chmod +x"}},
		{in + "-mapper crlf.sh", []string{"CRLF"}},
		{in + "-mapper env.sh", []string{"CRLF"}},
		{in + "-mapper bom.sh", []string{"byte order mark"}},
		{in + "-mapper orphan.py", []string{"/no/such/python, is not installed"}},
		{"-input cut.gz -mapper cat", []string{"cut.gz", "cut off"}},
		{"-D mapred.task.timeout=300 " + in + "-mapper «sleep 600»", []string{"progress"}},
		{"-archives ragged.txt " + in + "-mapper cat", []string{"archive ragged.txt", "not a whole"}},
		{in + "-mapper «awk 'BEGIN { for (;;) print \"reporter:counter:g,\" n++ \",1\" >\"/dev/stderr\" }'»", []string{"different counters"}},

		{in + "-mapper com.example.Mapper", []string{"com.example.Mapper", "Java"}},
		{in + "-partitioner com.example.HashPartitioner", []string{"com.example.HashPartitioner", "KeyFieldBasedPartitioner"}},
		{in + "-inputformat SequenceFileInputFormat", []string{"SequenceFileInputFormat"}},
		{in + "-outputformat org.apache.hadoop.mapred.SequenceFileOutputFormat", []string{"SequenceFileOutputFormat"}},
		{in + "-inputreader StreamXmlRecordReader,begin=a", []string{"StreamXmlRecordReader"}},
		{in + "-io typedbytes", []string{"typedbytes"}},
		{"-D mapred.output.value.groupfn.class=X " + in, []string{"group.comparator.class=X"}},
		{codec + "LzoCodec " + in, []string{"LzoCodec"}},
		{order + "-k0» " + in, []string{"keycomparator.options=-k0"}},
		{"-D stream.map.output.field.separator= " + in, []string{"cannot be empty"}},
		{in + "-numReduceTasks many", []string{"many", "whole number"}},
		{in + "-mapper cut -f1", []string{"quotes"}},
		{in + "-mapper python map.py", []string{"map.py", "quotes"}},
		{in + "-maper cat", []string{"unknown option -maper"}},
		{in + "-files a", []string{"-files must come before -input"}},
		{"-files ship/stop.txt#../x " + in, []string{"cannot name a file"}},
		{"-files ship/stop.txt#x,local.sh#x " + in, []string{"shipped as x already"}},
		{"-conf bad.xml " + in, []string{"-conf bad.xml"}},
		{"-conf empty.txt " + in, []string{"-conf empty.txt", "no <configuration>"}},
	} {
		t.Run(c.want[0], func(t *testing.T) {
			t.Parallel()
			result, log := describeRun(t, dir, c.line+" --max-attempts 1")
			for _, want := range c.want {
				if result != "status 1\n" || !strings.Contains(log, want) {
					t.Fatalf("%s: %swithout %q in:\n%s", c.line, result, want, log)
				}
			}
		})
	}
}

func TestExistingOutput(t *testing.T) {
	t.Parallel()
	dir := newLaunchDir(t)
	const line = "streaming -input ragged.txt -output out -mapper cat"
	for _, c := range []struct {
		flags  string
		status int
	}{{"", 0}, {"", 5}, {" --overwrite", 0}} {
		if status, log := run(t, dir, line+c.flags); status != c.status {
			t.Fatalf("with %q the exit status is %d, not %d\n%s", c.flags, status, c.status, log)
		}
	}
}
