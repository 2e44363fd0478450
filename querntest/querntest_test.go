package querntest_test

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/quern/quern"
	"github.com/quern/quern/querntest"
)

type emitter = quern.Emitter[string, float64]

// numbers reads lines of a key and its numbers.
var numbers = quern.Map(quern.Lines(), func(line []byte, out *emitter) error {
	fields := strings.Fields(string(line))
	for _, field := range fields[1:] {
		n, err := strconv.ParseFloat(field, 64)
		if err != nil {
			return err
		}
		out.Count("numbers", 1)
		out.Emit(fields[0], n)
	}
	return nil
})

func wantError[K, V any](t *testing.T, job querntest.Job[K, V], input string, parts ...string) {
	t.Helper()
	_, err := querntest.Try(t, job, querntest.Text(input))
	for _, part := range parts {
		if !strings.Contains(fmt.Sprint(err), part) {
			t.Errorf("the error lacks %q:\n%v", part, err)
		}
	}
}

func TestResult(t *testing.T) {
	got := querntest.Run(t, numbers.Combine(quern.Sum).Format("csv"), querntest.Text("b 1 2\n"), querntest.Text("a 0.5\nb 4\n"))
	if want := []quern.Pair[string, float64]{{Key: "a", Value: 0.5}, {Key: "b", Value: 7}}; !reflect.DeepEqual(got.Pairs, want) {
		t.Errorf("got %v, want %v", got.Pairs, want)
	}
	if got.Text != "key,value\na,0.5\nb,7\n" || got.Counters["numbers"] != 4 || got.Counters["quern.reduce.input.records"] != 2 {
		t.Errorf("got %q and %v", got.Text, got.Counters)
	}
}

var seen = quern.NewOutput[string, struct{}]("seen", "text")

func TestNamesSideFilesAndOutputs(t *testing.T) {
	type row struct{ N float64 }
	rows := quern.Map(quern.Rows[row]("").Named("table"), func(r row, out *emitter) error {
		path, err := out.SideFile("prefix")
		if err != nil {
			return err
		}
		prefix, err := os.ReadFile(path)
		seen.Emit(out.Task, out.File(), struct{}{})
		out.Emit(string(prefix), r.N)
		return err
	})
	got := querntest.Run(t, quern.Union(numbers, rows),
		querntest.File("2026/t.jsonl", `{"n":2}`).For("table"), querntest.Text("z 1"), querntest.SideFile("prefix", "p"))
	if got.Text != "z\t1\np\t2\n" || len(got.Pairs) != 2 || got.Outputs["seen"] != "2026/t.jsonl\n" {
		t.Errorf("got %+v", got)
	}
}

func TestFailuresAreTheJobsOwn(t *testing.T) {
	wantError(t, numbers, "a 1\nb x\n", " input.txt, offset 4", "invalid syntax")
	wantError(t, numbers.Format("jsonl"), "a NaN\n", "JSON has no number")
}

func TestCombinerThatIsNotAssociative(t *testing.T) {
	wantError(t, numbers.Combine(func(a, b float64) float64 { return (a + b) / 2 }), "j 1 1 1\nk 0 4 8",
		"not associative", `for key "k", with a = 0, b = 4 and c = 8`, "c) is 5, but", "c)) is 3")
	wantError(t, quern.Union(numbers.Combine(func(a, _ float64) float64 { return a + 1 })), "k 1 1 1", "after the map in stage 1 is not associative")
	wantError(t, numbers.Combine(func(a, b float64) float64 { return a + []float64{0, 1}[int(b)] }), "k 1 1 1", "accept its own results")
}

func TestCombinerThatChangesTheResult(t *testing.T) {
	count := func(key string, values iter.Seq[float64], out *quern.Emitter[string, int]) error {
		out.Emit(key, len(slices.Collect(values)))
		return nil
	}
	wantError(t, quern.Reduce(numbers.Combine(quern.Sum), count), "a 1\nb 1 1", "the combiner changes the result", `("b", 2) without it, and ("b", 1) with it`)

	textbook := quern.Classic(
		func(_, text string) []quern.KeyValue { return []quern.KeyValue{{Key: text}, {Key: text}} },
		func(_ string, values []string) string { return strconv.Itoa(len(values)) })
	if got := querntest.Run(t, textbook, querntest.Text("k")); got.Text != "k\t2\n" {
		t.Errorf("got %q", got.Text)
	}
	wantError(t, textbook.Combine(func(a, b string) string { return a + b }), "k", "the combiner changes the result")
}

func TestSoundJobsPass(t *testing.T) {
	querntest.Run(t, numbers.Combine(quern.Sum), querntest.Text("k 0.1 0.2 0.3 -0.6 1e-3"))
	querntest.Run(t, numbers.Combine(func(_, last float64) float64 { return last }), querntest.Text("k 1 2 3"))
	querntest.Run(t, numbers.SortValues(quern.Descending), querntest.Text(""))
	querntest.Run(t, inRandomOrder().Combine(quern.Sum), querntest.Text("k"))
}

func inRandomOrder() quern.Pairs[string, float64] {
	return quern.Map(quern.Lines(), func(line []byte, out *emitter) error {
		for _, n := range rand.Perm(20) {
			out.Emit(string(line), float64(n))
		}
		return nil
	})
}

func TestFunctionsThatAreNotDeterministic(t *testing.T) {
	random := quern.Map(quern.Lines(), func(line []byte, out *emitter) error {
		out.Emit(string(line), float64(len(line)/2)*rand.Float64())
		return nil
	})
	wantError(t, random.Combine(quern.Sum), "a\nbb\n", "the map is not deterministic", `("bb", 0.`, "for input.txt, offset 2")

	calls := 0.0
	numbering := quern.Reduce(numbers, func(key string, _ iter.Seq[float64], out *emitter) error {
		calls++
		out.Emit(key, calls)
		return nil
	})
	wantError(t, quern.Union(numbering), "k 1", "the reduce in stage 1 is not deterministic", `("k", 1) for key "k", and then ("k", 2)`)

	wantError(t, inRandomOrder(), "k", "the order of the output is not deterministic")
	wantError(t, inRandomOrder().Combine(func(a, b float64) float64 { return a*20 + b }), "k", "order in which the map emits")

	failing := quern.Map(quern.Lines(), func([]byte, *emitter) error {
		if calls++; calls > 1 {
			return errors.New("again")
		}
		return nil
	})
	calls = 0
	wantError(t, failing, "k", "not deterministic", "then failed", "again")
}

func TestMapThatKeepsASlice(t *testing.T) {
	type row struct{ name []byte }
	previous := quern.PerTask(func(*emitter) (*[]byte, error) { return new([]byte), nil })
	bigrams := func(keep func([]byte) []byte) quern.Pairs[string, float64] {
		return quern.Map(quern.CSV[row](), func(r row, out *emitter) error {
			out.Emit(string(*previous(out))+string(r.name), 1)
			*previous(out) = keep(r.name)
			return nil
		})
	}
	wantError(t, bigrams(func(b []byte) []byte { return b }), "name\na\nb\n", "the map keeps a byte slice", `("ab", 1) for input.txt, offset 7`, "bytes.Clone")
	if got := querntest.Run(t, bigrams(bytes.Clone), querntest.Text("name\na\nb\n")); got.Text != "a\t1\nab\t1\n" {
		t.Errorf("got %q", got.Text)
	}
}

func TestReduceThatKeepsASlice(t *testing.T) {
	type out = quern.Emitter[[]byte, []byte]
	pairs := quern.Map(quern.Lines(), func(line []byte, out *out) error {
		out.Emit(line[:1], line[1:])
		return nil
	})
	collect := func(key []byte, values iter.Seq[[]byte], out *out) error {
		out.Emit(key, bytes.Join(slices.Collect(values), nil))
		return nil
	}
	wantError(t, quern.Reduce(pairs, collect), "ka\nkb", "the reduce keeps a byte slice", `("k", "ab") for key "k"`)
	for _, side := range []int{0, 1} {
		wantError(t, quern.Join(pairs, pairs, func(key []byte, left, right iter.Seq[[]byte], out *out) error {
			return collect(key, []iter.Seq[[]byte]{left, right}[side], out)
		}), "ka", "the reduce keeps a byte slice")
	}
	wantError(t, quern.Reduce(pairs, func(key []byte, _ iter.Seq[[]byte], out *out) error {
		out.Defer(func() error { out.Emit(key, nil); return nil })
		return nil
	}), "ka", "the reduce keeps a byte slice", "the end of a task")
}
