package streaming_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
)

// Files that one job reads together differ in size, as Hadoop numbers splits
// of equal size in whatever order the directory lists them.
var fixtures = map[string]string{
	"text/a.txt":    "the quick brown fox\njumps over the lazy dog\n\nthe end é Zoë\n",
	"text/b.txt":    "a dog and a fox\nthe dog",
	"text/_skipped": "hidden\n",
	"text/.skipped": "hidden too\n",
	"pairs.txt":     "b\t2\na\tb\tc\nlone\ntab\t\n\tempty key\nB\t1\né\t3\n\xff\xfe\t4\n～\t5\n😀\t6\n",
	"keys.txt":      "hello\né\nworld\n😀\n\xffx\n\xe2\x82y\nzebra\na much longer key than the others\n\nq\nñandú\n",
	"ends.txt":      "\xef\xbb\xbfa\r\nb\rc\n\r\nd\xff\re",
	"commas.txt":    "a,b,c\na,a,z,y\nb,1\nb\nc,,\nd,e,f\tg\n",
	"dotted.txt":    "11.12.1.2\n11.14.2.3\n11.11.4.1\n11.12.1.1\n11.14.2.2\n9.100.7.7\n12.9.3.3\n",
	"numbers.txt":   "10\n9\n-3\n-20\n0.5\n0.25\n-0.75\n007\n123456789012345678901234567890\n2.50\n2.05\n-2.5\n0\nabc\n!x\n",
	"scores.txt":    "ann\t10\tx\nbob\t9\ty\nann\t9\tz\ncy\t-1\tw\nbob\t100\tv\nann\t2.5\tu\ndee\t7\tt\n",
	"ragged.txt":    "b\tx\na\nc\tw\nd\tz\n",
	"records.txt":   "one||two||three",
	"empty.txt":     "",
	"lines.txt":     numberedLines(40),
	"tree/top.txt":  "top\n",
	"tree/sub/x":    "below it\n",
	"joined.gz":     gzipped("a\n") + gzipped("") + gzipped("b\n"),
	"z.deflate":     compressed("deflated\nlines\n", func(w io.Writer) io.WriteCloser { return zlib.NewWriter(w) }),
	"totals.txt": "LongValueSum:a\t1\nLongValueSum:a\t+41\nlongvaluesum:b\t-5\nLongValueMax:m\t-7\nLongValueMax:m\t-3\n" +
		"LongValueMin:m\t7\nLongValueMin:m\t3\nDoubleValueSum:d\t1\nDoubleValueSum:d\t2\nDoubleValueSum:big\t1e7\n" +
		"DoubleValueSum:small\t0.00025\nDoubleValueSum:x:y\t 0.1\nDoubleValueSum:x:y\t0.2d\nStringValueMax:s\t～\nStringValueMax:s\t😀\n" +
		"StringValueMin:s\tpear\nStringValueMin:s\tapple\nUniqValueCount:u\tx\nUniqValueCount:u\ty\nUniqValueCount:u\tx\n" +
		"ValueHistogram:h\tx\nValueHistogram:h\tx\nValueHistogram:h\ty\t5\nValueHistogram:h\tz\nValueHistogram:h\tw\t9\n",

	"ship/words.sh": "#!/bin/sh\nawk '{ for (i = 1; i <= NF; i++) print $i \"\\t1\" }'\n",
	"ship/sum.sh": "#!/bin/sh\nawk -F '\\t' 'NR > 1 && $1 != key { print key \"\\t\" n; n = 0 } { key = $1; n += $2 }\n" +
		"END { if (NR) print key \"\\t\" n }'\n",
	"ship/stop.txt":    "the\n",
	"ship/lib/x/y.txt": "from a directory\n",
	"ship/pack.zip":    zipped(),
	"ship/pack.tgz":    gzipped(tarred()),
	"local.sh":         "#!/bin/sh\ntr a-z A-Z\n",
	"short.xml":        `<configuration><property name="my.name" value="short"/></configuration>`,
	"job.xml": `<?xml version="1.0"?><configuration>
		<property><name>mapred.reduce.tasks</name><value>2</value></property>
		<property><name>my.greeting</name><value>hello ${my.name}</value></property>
		<property><name>my.name</name><value>file</value></property></configuration>`,
}

// newLaunchDir returns a directory that holds the fixtures.
func newLaunchDir(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range fixtures {
		writeFile(t, filepath.Join(dir, name), text)
	}
	return dir
}

func writeFile(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

func numberedLines(n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, "line %04d\n", i)
	}
	return text.String()
}

func compressed(text string, wrap func(io.Writer) io.WriteCloser) string {
	var out bytes.Buffer
	w := wrap(&out)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return out.String()
}

func gzipped(text string) string {
	return compressed(text, func(w io.Writer) io.WriteCloser { return gzip.NewWriter(w) })
}

var packed = fstest.MapFS{"inner/note.txt": {Data: []byte("from an archive\n"), Mode: 0o644}}

func zipped() string {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	_ = w.AddFS(packed)
	_ = w.Close()
	return out.String()
}

func tarred() string {
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	_ = w.WriteHeader(&tar.Header{Name: "inner/note.txt", Size: int64(len(packed["inner/note.txt"].Data)), Mode: 0o644})
	_, _ = w.Write(packed["inner/note.txt"].Data)
	_ = w.Close()
	return out.String()
}
