package quern_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"os"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/quern/quern"
	"github.com/quern/quern/internal/engine"
	_ "github.com/quern/quern/parquet"
)

func classicWords(_, text string) (found []quern.KeyValue) {
	for word := range strings.FieldsSeq(text) {
		found = append(found, quern.KeyValue{Key: word, Value: "1"})
	}
	return found
}

func TestClassic(t *testing.T) {
	s := newSite(t)
	const input, want = "b a b\nc b\na b", "a\t2\nb\t4\nc\t1\n"
	length := func(_ string, values []string) string { return strconv.Itoa(len(values)) }
	s.wantAtEverySplitSize(quern.Classic(classicWords, length), quern.Options{Reducers: 2}, input, want)

	// Counts are in unary, so that they add up by being joined.
	unary := func(_ string, values []string) string { return strconv.Itoa(len(strings.Join(values, ""))) }
	combined := quern.Classic(classicWords, unary).Combine(func(a, b string) string { return a + b })
	s.wantAtEverySplitSize(combined, quern.Options{}, input, want)
	s.wantCounters(s.run(combined, s.text(input)), map[string]int64{"quern.map.output.records": 7, "quern.reduce.input.records": 3})

	named := quern.Classic(func(name, _ string) []quern.KeyValue { return []quern.KeyValue{{Key: name}} }, length)
	o := s.text("")
	s.want(named, o, o.Inputs[0]+"\t1\n")
	s.fails(quern.Classic(classicWords, func(key string, _ []string) string { return string(explode(key)) }), s.text("a"), `key "a"`, "explode")
}

func TestPartitionChoosesTheFile(t *testing.T) {
	s := newSite(t)
	o := s.text("ccc 1\na 2\nbb 3\na 0\n")
	o.Reducers, o.Output, o.Overwrite = 4, s.out, true
	byLength := pairs.Partition(func(key string, n int) int { return n - 1 - len(key) })
	got := s.want(quern.Reduce(byLength, listValues), o, "ccc\t1\nbb\t3\na\t2,0\n")
	s.same(s.read(got.Files[1]), "bb\t3\n")
	s.want(quern.Reduce(byLength.SortValues(quern.Ascending), listValues), o, "ccc\t1\nbb\t3\na\t0,2\n")
}

func TestSortedBalancesItsFiles(t *testing.T) {
	s, input := newSite(t), numbered(40_000, "a long shared prefix %d")
	o := s.text(input)
	o.Reducers, o.Output = 4, s.out
	for _, path := range s.want(copyLines.Sorted(), o, sortLines(input)).Files {
		if n := strings.Count(s.read(path), "\n"); n < 7000 || n > 13_000 {
			t.Errorf("%s has %d of the 40000 lines", path, n)
		}
	}
}

func TestKeysAndValuesSortInTheirNaturalOrder(t *testing.T) {
	type score struct {
		Points float64 `quern:",desc"`
		Player string
	}
	job := quern.Map(quern.Lines(), func(line []byte, out *quern.Emitter[int, score]) error {
		var level int
		var sc score
		_, err := fmt.Sscan(string(line), &level, &sc.Points, &sc.Player)
		out.Emit(level, sc)
		return err
	})
	s := newSite(t)
	o := s.text("10 1 a\n9 -1 b\n9 2.5 d\n-3 0 e\n9 2.5 c\n")
	o.Reducers = 3
	s.want(job.SortValues(quern.Ascending), o, "-3\t0\te\n9\t2.5\tc\n9\t2.5\td\n9\t-1\tb\n10\t1\ta\n")
	s.want(job.SortValues(quern.Descending), o, "-3\t0\te\n9\t-1\tb\n9\t2.5\td\n9\t2.5\tc\n10\t1\ta\n")
}

func TestReduceMayLeaveValuesUnreadAndChangeItsKey(t *testing.T) {
	s := newSite(t)
	for _, p := range []quern.Pairs[[]byte, int]{quern.Map(quern.Lines(), words), quern.Map(quern.Lines(), words).SortValues(quern.Ascending)} {
		s.want(quern.Reduce(p, func(key []byte, values iter.Seq[int], out *countEmitter) error {
			copy(key, bytes.ToUpper(key))
			for value := range values {
				out.Emit(key, value)
				break
			}
			return nil
		}), s.text("a b a a b"), "A\t1\nB\t1\n")
	}
}

func listSides(key string, left, right iter.Seq[string], out *textEmitter) error {
	rights := slices.Collect(right)
	out.Emit(key, strings.Join(slices.Collect(left), "")+"|"+strings.Join(rights, ""))
	return nil
}

// A side is one side of a join, and its values by key.
type side struct {
	pairs  quern.Pairs[string, string]
	order  quern.Order
	values map[string][]string
}

func drawSide(t *rapid.T, s *site, o *quern.Options, name string) side {
	d := side{pairs: quern.Map(quern.Lines().Named(name), keyAndValue), values: map[string][]string{}}
	lines := rapid.SliceOfN(rapid.StringMatching(`[ab\x00]{0,2} [xy\x01]{0,2}`), 0, 20).Draw(t, name)
	for _, line := range lines {
		key, value, _ := strings.Cut(line, " ")
		d.values[key] = append(d.values[key], value)
	}
	o.Inputs = append(o.Inputs, name+"="+s.file(name, strings.Join(lines, "\n")))
	switch d.order = rapid.SampledFrom([]quern.Order{0, 0, quern.Ascending, quern.Descending}).Draw(t, "order"); {
	case d.order != 0:
		d.pairs = d.pairs.SortValues(d.order)
	case rapid.Bool().Draw(t, "combined"):
		d.pairs = d.pairs.Combine(func(a, b string) string { return a + b })
	}
	if rapid.Bool().Draw(t, "Sorted") {
		d.pairs = d.pairs.Sorted()
	}
	return d
}

func (d side) list(key string, other side) string {
	values := d.values[key]
	if d.order != 0 || other.order != 0 {
		slices.Sort(values)
	}
	if d.order == quern.Descending {
		slices.Reverse(values)
	}
	return strings.Join(values, "")
}

func TestJoinEqualsInMemoryJoin(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		s := siteAt(rt, t.TempDir())
		o := quern.Options{Reducers: rapid.IntRange(1, 3).Draw(rt, "reducers"), SplitSize: rapid.Int64Range(15, 100).Draw(rt, "split size")}
		left, right := drawSide(rt, s, &o, "left"), drawSide(rt, s, &o, "right")
		keys := maps.Clone(left.values)
		maps.Copy(keys, right.values)
		var want string
		for _, key := range slices.Sorted(maps.Keys(keys)) {
			want += key + "\t" + left.list(key, right) + "|" + right.list(key, left) + "\n"
		}
		s.want(quern.Join(left.pairs, right.pairs, listSides), o, want)
	})
}

func TestJoinReplaysALeftSideLargerThanMemory(t *testing.T) {
	s := newSite(t)
	o := quern.Options{Slots: 1, Memory: mebibyte, Inputs: []string{
		s.file("left", numbered(3000, "big %01000d")+"small 0\nsmall 1\n"),
		"counts=" + s.file("right", "big big small big none"),
	}}
	counts := quern.Map(quern.Lines().Named("counts"), func(line []byte, out *quern.Emitter[string, int]) error {
		for word := range quern.Words(line) {
			out.Emit(string(word), 1)
		}
		return nil
	})
	s.want(quern.Join(pairs, counts, func(key string, left iter.Seq[string], right iter.Seq[int], out *quern.Emitter[string, int]) error {
		matches := 0
		for range right {
			next := 0
			for value := range left {
				if n, err := strconv.Atoi(value); n != next {
					return fmt.Errorf("value %d is %d: %w", next, n, err)
				}
				for first := range left { // a loop within the loop must leave the outer one alone
					matches += 1 + len(strings.Trim(first, "0"))
					break
				}
				next++
			}
		}
		out.Emit(key, matches)
		return nil
	}), o, "big\t9000\nnone\t0\nsmall\t2\n")
}

func TestNamedInputsAreChecked(t *testing.T) {
	s := newSite(t)
	path := s.file("a", "k v\n")
	job := quern.Join(quern.Map(quern.Lines().Named("users"), keyAndValue), quern.Map(quern.Lines().Named("orders"), keyAndValue), listSides)
	s.fails(job, quern.Options{Inputs: []string{"users=" + path}}, "add orders=INPUT")
	s.fails(job, quern.Options{Inputs: []string{path}}, "users=INPUT or orders=INPUT")
}

func TestUnionKeepsTheOrderOfItsArguments(t *testing.T) {
	s := newSite(t)
	o := quern.Options{Inputs: []string{"more=" + s.file("more", "a 3\nb 4\n"), s.file("plain", "a 1\na 2\n")}, Reducers: 2}
	more := quern.Map(quern.Lines().Named("more"), keyAndValue)
	s.want(quern.Union(pairs, more), o, "a\t1\na\t2\na\t3\nb\t4\n")
	s.want(quern.Reduce(quern.Union(more, pairs), listValues), o, "a\t3,1,2\nb\t4\n")
	joined := pairs.Combine(func(a, b string) string { return a + b })
	s.want(quern.Reduce(quern.Union(joined, quern.Reduce(pairs, listValues), more, pairs), listValues), o, "a\t12,1,2,3,1,2\nb\t4\n")
}

func wordByCount(p quern.Pair[[]byte, int], out *quern.Emitter[int, []byte]) error {
	out.Emit(p.Value, p.Key)
	return nil
}

func TestPipelinePublishesItsLastStageOnly(t *testing.T) {
	s := newSite(t)
	o := s.text("b a\tb c\nb a d\n")
	o.Output, o.Reducers, o.SplitSize = s.out, 2, 5
	got := s.want(quern.Map(wordCount.Source(), wordByCount).Sorted().SortValues(quern.Descending), o, "1\td\n1\tc\n2\ta\n3\tb\n")
	s.wantFiles("_SUCCESS", "mr-out-0", "mr-out-1")
	s.wantCounters(got, map[string]int64{"quern.output.records": 4, "quern.reduce.tasks": 4})

	s.must(os.RemoveAll(s.out))
	s.fails(quern.Map(wordCount.Source(), func(quern.Pair[[]byte, int], *textEmitter) error { return errBadLine }), o, "the output of stage 1", "a bad line")
}

func TestPipelineResumesAfterItsLastFinishedStage(t *testing.T) {
	s := newSite(t)
	plain := s.ctx
	ctx, suspend := context.WithCancelCause(plain)
	var mapped atomic.Int64
	first := onLine(func(string, *lineEmitter) error { mapped.Add(1); return nil }).Sorted()
	job := quern.Map(first.Source(), func(p quern.Pair[[]byte, struct{}], out *lineEmitter) error {
		if ctx.Err() == nil {
			suspend(engine.ErrSuspended)
			<-out.Context().Done()
		}
		return wholeLine(p.Key, out)
	})
	o := s.text("b\na\n")
	o.Output, o.Resume, s.ctx = s.out, true, ctx
	if _, err := s.try(job, o); !errors.Is(err, engine.ErrSuspended) || !missing(s.out) {
		t.Fatalf("got %v, or some output", err)
	}
	s.ctx = plain
	s.wantCounters(s.want(job, o, "a\nb\n"), map[string]int64{"quern.map.input.records": 4})
	if mapped.Load() != 2 {
		t.Errorf("the first stage mapped %d records, of 2", mapped.Load())
	}
}

func TestPipelineHandsOverManyPieces(t *testing.T) {
	s, input := newSite(t), numbered(10_000, "%01000d")
	o := s.text(input)
	o.SplitSize = 1 << 30
	again := quern.Map(copyLines.Source(), func(p quern.Pair[[]byte, struct{}], out *lineEmitter) error { return wholeLine(p.Key, out) })
	s.want(again, o, input)
}

func TestStageWithTwoReadersRunsOnce(t *testing.T) {
	s := newSite(t)
	lists := quern.Reduce(pairs, func(key string, values iter.Seq[string], out *textEmitter) error {
		out.Count("keys", 1)
		return listValues(key, values, out)
	})
	got := s.want(quern.Join(lists, quern.Union(lists, lists.Sorted()), listSides), s.text("a 1\nb 2\na 3\n"), "a\t1,3|1,31,3\nb\t2|22\n")
	s.wantCounters(got, map[string]int64{"keys": 2})

	// Pairs that differ only in their combiners are different stages.
	least := pairs.Combine(func(a, b string) string { return min(a, b) })
	most := least.Combine(func(a, b string) string { return max(a, b) })
	s.want(quern.Union(least, most), s.text("a 1\na 2\n"), "a\t1\na\t2\n")
}

func TestTablesThatAJobWritesReadBack(t *testing.T) {
	type race struct {
		Name  string
		Took  time.Duration
		Limit *time.Duration
		At    time.Time
		Share float64
	}
	type laps struct{ Laps []time.Duration }
	for _, format := range []string{"csv", "tsv", "jsonl", "parquet"} {
		readBack(newSite(t), format, race{"a,\"b\"\n", 90*time.Minute + 1, new(-time.Microsecond), time.Unix(1e9, 5000).UTC(), 0.1})
		if format != "parquet" { // whose lists cannot be read
			readBack(newSite(t), format, laps{[]time.Duration{0, time.Second}})
		}
	}
}

func readBack[Row any](s *site, format string, want Row) {
	o := s.text("once")
	o.Output = s.out
	s.run(quern.Map(quern.Lines(), func(_ []byte, out *quern.Emitter[Row, struct{}]) error {
		out.Emit(want, struct{}{})
		return nil
	}).Format(format), o)
	s.want(quern.Map(quern.Rows[Row](""), func(got Row, out *quern.Emitter[bool, struct{}]) error {
		out.Emit(reflect.DeepEqual(got, want), struct{}{})
		return nil
	}), quern.Options{Inputs: []string{s.out}}, "true\n")
}
