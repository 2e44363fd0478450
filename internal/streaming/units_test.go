package streaming

import (
	"archive/tar"
	"bytes"
	"cmp"
	"io"
	"math/big"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/quern/quern/internal/task"
)

func orderOf(options string) keyOrder {
	s := settings{Properties: Properties{"options": options}}
	return s.keyFields("options")
}

func compareEncoded(t *rapid.T, order keyOrder, a, b string) int {
	x, y := order.encode(nil, []byte(a)), order.encode(nil, []byte(b))
	if got := string(order.decode(x)); got != a {
		t.Fatalf("%q came back as %q", a, got)
	}
	return bytes.Compare(x, y)
}

func TestNumbersSortByValue(t *testing.T) {
	number := rapid.StringMatching(`-?([0-2]{1,3}|1[01]{248,251})(\.[0-2]{1,3})?`)
	rapid.Check(t, func(t *rapid.T) {
		a, b := number.Draw(t, "a"), number.Draw(t, "b")
		x, _ := new(big.Rat).SetString(a)
		y, _ := new(big.Rat).SetString(b)
		for options, want := range map[string]int{"-n": x.Cmp(y), "-nr": y.Cmp(x)} {
			if got := compareEncoded(t, orderOf(options), a, b); got != cmp.Or(want, strings.Compare(a, b)) {
				t.Fatalf("%s gives %d", options, got)
			}
		}
	})
}

func TestFieldsSortByBytes(t *testing.T) {
	field := rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]byte{0, 1, 2, 'a', 0xfe, 0xff}), 1, 3), func(b []byte) string { return string(b) })
	fields := rapid.SliceOfN(field, 2, 2)
	rapid.Check(t, func(t *rapid.T) {
		a, b := fields.Draw(t, "a"), fields.Draw(t, "b")
		want := cmp.Or(strings.Compare(b[1], a[1]), strings.Compare(a[0], b[0]))
		if got := compareEncoded(t, orderOf("-k2,2r -k1,1"), strings.Join(a, "\t"), strings.Join(b, "\t")); got != want {
			t.Fatalf("got %d, want %d", got, want)
		}
	})
}

func FuzzKeyOrder(f *testing.F) {
	f.Add("-r -k2.3,1.2n -k 3", []byte("a\t-0.5\tc"))
	f.Fuzz(func(t *testing.T, options string, key []byte) {
		if order := orderOf(options); !bytes.Equal(order.decode(order.encode(nil, key)), key) {
			t.Error("the key did not come back")
		}
	})
}

// dribble reads at most size bytes at a time.
type dribble struct {
	io.Reader
	size int
}

func (d dribble) Read(p []byte) (int, error) { return d.Reader.Read(p[:min(len(p), d.size)]) }

func FuzzEachLine(f *testing.F) {
	for size := range uint8(8) {
		f.Add("aa\r\nbb\r\r\n\n\rlonger than the buffer\r\nlast", size)
		f.Add(strings.Repeat("a\r\n\r", 2000), 250+size)
	}
	ends := regexp.MustCompile("\r\n|\r|\n")
	f.Fuzz(func(t *testing.T, text string, size uint8) {
		want := ends.Split(text, -1)
		if want[len(want)-1] == "" {
			want = want[:len(want)-1]
		}
		var got []string
		err := eachLine(dribble{strings.NewReader(text), 1 + int(size)}, 1+int(size), 1<<30, func(line []byte) error {
			got = append(got, string(line))
			return nil
		})
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("got %q (%v), want %q", got, err, want)
		}
	})
}

func FuzzCommandLine(f *testing.F) {
	f.Add("-Da=b -D c=d --workers 2 -input a b -lazyOutput -mapper 'x\"y' -j2")
	f.Fuzz(func(t *testing.T, text string) {
		line, err := parseCommandLine(strings.Split(text, " "))
		if err == nil && len(line.options)+len(line.own) == 0 {
			t.Error("the words were lost")
		}
		if slices.Contains(splitCommand(text), "") {
			t.Error("a word is empty")
		}
	})
}

func TestTranslate(t *testing.T) {
	t.Setenv("HADOOP_USER_NAME", "ann")
	got, err := Translate(strings.Fields("-fs hdfs://nn:8020 -Dmapred.task.timeout=5 --workers 2 -input a,/b/{c,d} file:///e s3a://f/g -output o"))
	want := "--property=fs.defaultFS=hdfs://nn:8020 --property=mapreduce.job.reduces=1 --property=mapreduce.task.timeout=5 --reducers=1 --task-timeout=5ms " +
		"--output=hdfs://nn:8020/user/ann/o --workers 2 -- hdfs://nn:8020/user/ann/a hdfs://nn:8020/b/{c,d} /e s3a://f/g"
	if err != nil || strings.Join(got, " ") != want {
		t.Fatalf("got %q, %v", got, err)
	}
	if again, err := Translate(got); err != nil || !slices.Equal(again, got) {
		t.Errorf("a second translation gave %q, %v", again, err)
	}
}

func TestArchivesStayInside(t *testing.T) {
	dir := t.TempDir()
	outside := filepath.Join(dir, "outside")
	for name, entries := range map[string][]tar.Header{
		"dots":          {{Name: "../outside"}},
		"absolute":      {{Name: outside}},
		"symbolic link": {{Name: "up", Typeflag: tar.TypeSymlink, Linkname: ".."}, {Name: "up/outside"}},
		"hard link":     {{Name: "in", Typeflag: tar.TypeLink, Linkname: "../archive"}},
	} {
		var data bytes.Buffer
		w := tar.NewWriter(&data)
		for _, entry := range entries {
			_ = w.WriteHeader(&entry)
		}
		archive := filepath.Join(dir, "archive")
		if err := cmp.Or(w.Close(), os.WriteFile(archive, data.Bytes(), 0o600)); err != nil {
			t.Fatal(err)
		}
		_, err := unpackOnce(archive, filepath.Join(dir, "temp"), t.Context().Err)
		if left, _ := os.ReadDir(dir); err == nil || len(left) != 1 {
			t.Errorf("%s: the error is %v, and beside the archive are %v", name, err, left)
		}
	}
}

func TestRecordsCostNoAllocation(t *testing.T) {
	w := wire{separator: []byte("\t"), keyFields: 2}
	sorted := orderOf("-k1,1 -k2,2nr").encoding(task.Discard)
	sums := &aggregation{out: task.Discard, byType: map[string]aggregator{}}
	hash := fieldHash(&settings{Properties: Properties{"num.key.fields.for.partition": "1"}})
	lines := [][]byte{[]byte("LongValueSum:é\t-1.5\t12"), []byte("DoubleValueSum:a\t2\t0.5")}
	allocations := testing.AllocsPerRun(10, func() {
		for _, line := range lines {
			key, value := w.cut(line)
			hash(key)
			if err := cmp.Or(sorted.Add(key, value), sums.Add(key, value)); err != nil {
				t.Fatal(err)
			}
		}
	})
	if allocations > 0 {
		t.Errorf("%v allocations", allocations)
	}
}

func TestHashBytesIsJavas(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text, start := rapid.SliceOfN(rapid.Byte(), 8, 50).Draw(t, "text"), rapid.Uint32().Draw(t, "start")
		want := int32(start)
		for _, c := range text {
			want = 31*want + int32(int8(c))
		}
		if got := hashBytes(start, text); got != uint32(want) {
			t.Fatalf("got %d, want %d", got, uint32(want))
		}
	})
}
