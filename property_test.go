package quern_test

import (
	"bytes"
	"cmp"
	"fmt"
	"iter"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"pgregory.net/rapid"

	"github.com/quern/quern"
	"github.com/quern/quern/internal/disk"
)

// An algebra is a type of value with a combiner that is associative but not
// commutative, so that a value out of place shows as much as one that is lost.
type algebra[V any] struct {
	parse   func(text []byte) V
	combine func(a, b V) V
	compare func(a, b V) int
	print   func(V) string
}

// A polynomial has no pointers, and so is combined in place.
type polynomial struct{ Hash, Scale uint32 }

var polynomials = algebra[polynomial]{
	parse: func(text []byte) polynomial {
		n, _ := strconv.Atoi(string(text))
		return polynomial{uint32(n), 1_000_003}
	},
	combine: func(a, b polynomial) polynomial { return polynomial{a.Hash*b.Scale + b.Hash, a.Scale * b.Scale} },
	compare: func(a, b polynomial) int { return cmp.Compare(a.Hash, b.Hash) },
	print:   func(p polynomial) string { return fmt.Sprintf("%d\t%d", p.Hash, p.Scale) },
}

var byteSlices = algebra[[]byte]{
	parse:   func(text []byte) []byte { return text },
	combine: func(a, b []byte) []byte { return append(a, b...) },
	compare: bytes.Compare,
	print:   func(b []byte) string { return string(b) },
}

// A shape is which of the operators a job uses.
type shape struct {
	Combine, Sorted, Reduce bool
	Order                   quern.Order
}

func (sh shape) mapOnly() bool { return sh == shape{} }

func (al algebra[V]) fold(values iter.Seq[V]) V {
	var total V
	first := true
	for value := range values {
		if first {
			total, first = own(value), false
		} else {
			total = al.combine(total, value)
		}
	}
	return total
}

// own copies v if it is a byte slice.
func own[V any](v V) V {
	if b, ok := any(v).([]byte); ok {
		return any(bytes.Clone(b)).(V)
	}
	return v
}

func (al algebra[V]) job(sh shape) quern.Job {
	p := quern.Map(quern.Lines(), func(line []byte, out *quern.Emitter[[]byte, V]) error {
		key, value, _ := bytes.Cut(line, []byte(" "))
		out.Emit(key, al.parse(value))
		return nil
	})
	if sh.Combine {
		p = p.Combine(al.combine)
	}
	if sh.Sorted {
		p = p.Sorted()
	}
	if sh.Order != 0 {
		p = p.SortValues(sh.Order)
	}
	if !sh.Reduce {
		return p
	}
	return quern.Reduce(p, func(key []byte, values iter.Seq[V], out *quern.Emitter[[]byte, V]) error {
		out.Emit(key, al.fold(values))
		return nil
	})
}

// inMemory is what the job must print.
func (al algebra[V]) inMemory(sh shape, input string) string {
	var text strings.Builder
	groups := map[string][]V{}
	for line := range strings.Lines(input) {
		key, field, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		if value := al.parse([]byte(field)); sh.mapOnly() {
			text.WriteString(key + "\t" + al.print(value) + "\n")
		} else {
			groups[key] = append(groups[key], value)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(groups)) {
		values := groups[key]
		if sh.Order != 0 {
			slices.SortFunc(values, al.compare)
		}
		if sh.Order == quern.Descending {
			slices.Reverse(values)
		}
		if sh.Combine || sh.Reduce {
			values = []V{al.fold(slices.Values(values))}
		}
		for _, value := range values {
			text.WriteString(key + "\t" + al.print(value) + "\n")
		}
	}
	return text.String()
}

// randomLines has skewed keys, among them prefixes of others, long ones and
// ones with the bytes that encodings escape.
func randomLines(seed uint64, lines, keys int) string {
	random := rand.New(rand.NewPCG(seed, 0))
	prefixes := []string{"", "", "a", "a\x00", "a\x01", "\xff", "é", strings.Repeat("shared/", 5)}
	var text []byte
	for range lines {
		n := random.IntN(1 + random.IntN(keys))
		if text = append(text, prefixes[n%len(prefixes)]...); n >= len(prefixes) {
			text = strconv.AppendInt(text, int64(n/len(prefixes)), 10)
		}
		text = fmt.Appendf(text, " %d\n", random.IntN(1<<random.IntN(30)))
	}
	return string(text)
}

func keyOf(line string) string { return line[:strings.IndexByte(line, '\t')] }

func byKey(a, b string) int { return strings.Compare(keyOf(a), keyOf(b)) }

func TestResultEqualsInMemoryMapReduce(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		root := t.TempDir()
		defer os.RemoveAll(root)
		if rapid.Bool().Draw(rt, "byte values") {
			checkRandomRun(rt, siteAt(rt, root), byteSlices)
		} else {
			checkRandomRun(rt, siteAt(rt, root), polynomials)
		}
	})
}

func checkRandomRun[V any](t *rapid.T, s *site, al algebra[V]) {
	compressions := rapid.SampledFrom([]string{"", "", "gzip", "zstd"})
	sh := shape{Sorted: rapid.Bool().Draw(t, "Sorted"), Reduce: rapid.Bool().Draw(t, "Reduce"), Combine: rapid.Bool().Draw(t, "Combine")}
	if !sh.Combine {
		sh.Order = rapid.SampledFrom([]quern.Order{0, 0, quern.Ascending, quern.Descending}).Draw(t, "SortValues")
	}
	o := quern.Options{
		Reducers: rapid.IntRange(0, 11).Draw(t, "reducers"),
		Slots:    rapid.IntRange(1, 3).Draw(t, "slots"),
		Compress: compressions.Draw(t, "output compression"),
	}
	o.Memory = int64(o.Slots) * rapid.SampledFrom([]int64{1, 1, 2, 64}).Draw(t, "MiB a slot") * mebibyte
	if rapid.Bool().Draw(t, "to a directory") {
		o.Output = s.out
	}
	var input string
	for i := range rapid.IntRange(1, 3).Draw(t, "files") {
		lines := rapid.SampledFrom([]int{10, 300, 30_000, 0, 1, 2000}).Draw(t, "lines")
		text := randomLines(rapid.Uint64().Draw(t, "seed"), lines, rapid.SampledFrom([]int{1e6, 500, 20, 1}).Draw(t, "keys"))
		o.Inputs = append(o.Inputs, s.file(strconv.Itoa(i), compress(compressions.Draw(t, "input compression"), text)))
		input += text
	}
	o.SplitSize = int64(len(input)/rapid.IntRange(1, 40).Draw(t, "splits") + 1)

	got := s.run(al.job(sh), o)
	s.same(s.inKeyOrder(got, o, sh), al.inMemory(sh, input))
	lines := int64(strings.Count(input, "\n"))
	s.wantCounters(got, map[string]int64{"quern.map.input.records": lines, "quern.map.output.records": lines})
}

// inKeyOrder returns a run's output as it would have been printed.
func (s *site) inKeyOrder(got outcome, o quern.Options, sh shape) string {
	if o.Output == "" {
		return s.decompress(o.Compress, got.text)
	}
	if !sh.mapOnly() && o.Reducers != 0 && len(got.Files) != o.Reducers {
		s.Fatalf("%d reducers wrote %q", o.Reducers, got.Files)
	}
	var all []string
	for _, path := range got.Files {
		lines := slices.Collect(strings.Lines(s.decompress(o.Compress, s.read(path))))
		if !sh.mapOnly() && !slices.IsSortedFunc(lines, byKey) {
			s.Fatalf("%s is not sorted", path)
		}
		all = append(all, lines...)
	}
	if !sh.mapOnly() && !sh.Sorted {
		slices.SortStableFunc(all, byKey)
	}
	return strings.Join(all, "")
}

// Random runs spill and merge in passes only now and then. These always do.
func TestSpillsAndMergesInPasses(t *testing.T) {
	s := newSite(t)
	input := randomLines(1, 100_000, 1e6)
	o := s.text(input)
	o.Slots, o.Memory, o.Reducers, o.Output, o.Overwrite = 1, mebibyte, 1, s.out, true
	var temporaries atomic.Int64
	s.ctx = disk.With(s.ctx, disk.Disk{Fault: func(op, path string) error {
		if op == "open" && strings.HasSuffix(path, ".tmp") && missing(path) {
			temporaries.Add(1)
		}
		return nil
	}})
	for _, sh := range []shape{{Reduce: true}, {Combine: true}, {Order: quern.Descending}} {
		o.SplitSize = 0
		if got := s.want(polynomials.job(sh), o, polynomials.inMemory(sh, input)); got.Counters["quern.map.spills"] < 3 {
			t.Errorf("%+v: only %d spills", sh, got.Counters["quern.map.spills"])
		}
		temporaries.Store(0)
		o.SplitSize = 32 << 10
		got := s.want(byteSlices.job(sh), o, byteSlices.inMemory(sh, input))
		if temporaries.Load() <= got.Counters["quern.map.tasks"] {
			t.Errorf("%+v: no file was written but the maps' outputs, so there was one pass", sh)
		}
	}
}

func missing(path string) bool {
	_, err := os.Lstat(path)
	return err != nil
}
