package shuffle

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// writeMap collects emitted into a file of one partition, which is left
// unsorted if asked and if it fits ws.
func writeMap(t rapid.TB, ws Workspace, rules Rules, id int, emitted pairs) (Segment, MapOutput) {
	rules.Partitions, rules.InputSize = 1, 1<<30
	c, path := NewCollector(rules, ws, uint64(id)), filepath.Join(ws.Dir, fmt.Sprint(id))
	for _, p := range emitted {
		if err := c.Add([]byte(p.key), []byte(p.value)); err != nil {
			t.Fatal(err)
		}
	}
	out, err := c.Finish(path)
	if err != nil {
		t.Fatal(err)
	}
	segment, err := OpenSegment(ws.Disk, path, uint64(id), 0, nil)
	if err != nil {
		t.Fatal(err)
	}
	segment.Origin = uint64(id)
	return segment, out
}

func mergeAll(ws Workspace, segments ...Segment) (got pairs, err error) {
	m, err := Merge(ws, segments)
	if err != nil {
		return nil, err
	}
	if err = errors.Join(m.SendTo(&got), m.Close()); err == nil && (m.Pairs != int64(len(got)) || len(got) > 0 && m.Done() != 1) {
		err = fmt.Errorf("after %d pairs, the merger counts %d and is %v done", len(got), m.Pairs, m.Done())
	}
	return got, err
}

func stablySorted(all pairs) pairs {
	return slices.SortedStableFunc(slices.Values(all), func(a, b pair) int { return strings.Compare(a.key, b.key) })
}

func TestAnyMixOfSegmentsInAnyMemory(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		nextKey, dir := randomKeys(rt), tempDir(t, rt)
		var all pairs
		segments := make([]Segment, rapid.IntRange(1, 5).Draw(rt, "maps"))
		for i := range segments {
			emitted := make(pairs, rapid.SampledFrom([]int{0, 1, 40, 2000}).Draw(rt, "pairs"))
			padding := strings.Repeat("v", rapid.SampledFrom([]int{0, 12, 60, 130}).Draw(rt, "padding"))
			for n := range emitted {
				emitted[n] = pair{nextKey(), fmt.Sprint(padding, len(all)+n)}
			}
			rules := Rules{Maps: min(rapid.IntRange(0, 3).Draw(rt, "unsorted"), 1)}
			if segments[i], _ = writeMap(rt, workspace(dir, 16<<20, 4), rules, i, emitted); segments[i].Unsorted != int64(rules.Maps*len(emitted)) {
				rt.Fatalf("%d of %d records are unsorted under %+v", segments[i].Unsorted, len(emitted), rules)
			}
			all = append(all, emitted...)
		}
		got, err := mergeAll(workspace(dir, rapid.SampledFrom([]int{0, 64 << 10, 32 << 20}).Draw(rt, "memory"), 3), segments...)
		if err != nil || !slices.Equal(got, stablySorted(all)) {
			rt.Fatalf("the result differs from a stable sort: %v", err)
		}
	})
}

func TestAMapSortsWhatNoReduceCouldHold(t *testing.T) {
	emitted := pairs{{"b", strings.Repeat("x", 1000)}, {"a", ""}}
	for name, c := range map[string]struct {
		rules    Rules
		unsorted bool
	}{
		"a small job":   {Rules{Maps: 16, Partitions: 8}, true},
		"many maps":     {Rules{Maps: 1000, Partitions: 8}, false},
		"a lone reduce": {Rules{Maps: 16, Partitions: 1}, false},
		"a combiner":    {Rules{Maps: 16, Partitions: 8, Combiner: new(composer)}, false},
	} {
		c.rules.Partition = func([]byte) (int, error) { return 0, nil }
		collector := NewCollector(c.rules, workspace(t.TempDir(), 1<<20, 4), 0)
		for _, p := range emitted {
			_ = collector.Add([]byte(p.key), []byte(p.value)) // nothing is written yet
		}
		if got := collector.leavesUnsorted(&collector.buffer.partitions[0]); got != c.unsorted {
			t.Errorf("%s: left unsorted is %v", name, got)
		}
	}
}

func TestDamageToAnUnsortedSegmentNamesItsMap(t *testing.T) {
	ws := workspace(t.TempDir(), 1<<20, 4)
	good, _ := writeMap(t, ws, Rules{Maps: 1}, 1, pairs{{"b", "1"}, {"a", "2"}})
	bad, _ := writeMap(t, ws, Rules{Maps: 1}, 2, pairs{{"d", "3"}, {"c", "4"}})
	file, _ := os.ReadFile(bad.Path)
	if err := os.WriteFile(bad.Path, bytes.Replace(file, []byte("d"), []byte("e"), 1), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, ws.Memory = range [][]byte{ws.Memory, nil} {
		got, err := mergeAll(ws, good, bad)
		if blamed, ok := errors.AsType[*SegmentError](err); !ok || blamed.Origin != 2 || len(got) > 0 {
			t.Errorf("with %d bytes of memory: %v, %v", len(ws.Memory), got, err)
		}
	}
}

func TestTallyChangesOnlyTheSize(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	words := rand.NewZipf(random, 1.2, 1, 30_000)
	for _, c := range []struct {
		value      string
		sortValues bool
		changeAt   int // where the value starts to vary
	}{{"1", false, -1}, {"", false, -1}, {"fifteen bytes..", true, -1}, {"1", false, 55_000}, {"1", true, 55_000}} {
		emitted := make(pairs, 60_000)
		var want pairs
		for i := range emitted {
			rank := int(words.Uint64())
			width := rank % 3 * 10
			if rank%50 == 49 {
				width = 2 * maxTableKey
			}
			emitted[i] = pair{fmt.Sprintf("%*d;", width, rank), c.value}
			if c.changeAt >= 0 && i >= c.changeAt {
				emitted[i].value = fmt.Sprint(i)
			}
			if want = append(want, emitted[i]); c.sortValues {
				want[i] = pair{key: emitted[i].key + emitted[i].value}
			}
		}
		want = stablySorted(want)

		// A first value that is another keeps the tally off, with the same digest.
		odd := pair{"", "odd"}
		ws := workspace(t.TempDir(), 64<<20, 4)
		rules := Rules{Maps: 1, SortValues: c.sortValues}
		plain, plainOut := writeMap(t, ws, rules, 0, slices.Concat(pairs{odd}, emitted))
		tallied, talliedOut := writeMap(t, ws, rules, 1, slices.Concat(emitted, pairs{odd}))
		if tallied.Unsorted > plain.Unsorted/2 || talliedOut.Digest != plainOut.Digest {
			t.Errorf("%+v: %d records with digest %x; untallied, %d with %x", c, tallied.Unsorted, talliedOut.Digest, plain.Unsorted, plainOut.Digest)
		}
		for _, memory := range []int{512 << 10, 2 << 20, 64 << 20} { // no room for a tally; repeats through spills and merges; no spills
			ws.Memory = ws.Memory[:memory]
			for rules.Maps = range 2 {
				segment, _ := writeMap(t, ws, rules, 2, emitted)
				if got, err := mergeAll(ws, segment); err != nil || !slices.Equal(got, want) {
					t.Errorf("%+v with %d bytes of memory differs from a stable sort: %v", c, memory, err)
				}
			}
		}
	}
}

// The runs of one value are long enough to start a tally, or just too short.
func TestTallyUnderAnyRules(t *testing.T) {
	for seed := range uint64(16) {
		random := rand.New(rand.NewPCG(seed, 1))
		pick := func(from ...int) int { return from[random.IntN(len(from))] }
		rules := Rules{Partitions: pick(1, 3, 8), Maps: pick(0, 1, 2), SortValues: pick(0, 1) == 1, InputSize: int64(pick(0, 1<<30))}
		place := func(key []byte) int { return int(uint32(Hash(key)) % uint32(rules.Partitions)) }
		switch pick(0, 0, 1, 2) {
		case 1:
			place = func(key []byte) int { return len(key) % rules.Partitions }
			rules.Partition = func(key []byte) (int, error) { return place(key), nil }
		case 2:
			rules.Partitions, rules.Ranges = 3, NewRanges([][]byte{[]byte("\x001"), []byte("5")})
			place = rules.Ranges.Of
		}
		ws := workspace(t.TempDir(), pick(64<<10, 300<<10, 2<<20, 8<<20), pick(2, 16))
		want, huge := make([]pairs, rules.Partitions), strings.Repeat("h", 70<<10)
		emit := func(c *Collector) {
			distinct, widest, value := pick(1, 50, 3000, 1<<30), pick(0, 14, 30), strings.Repeat("\x00", pick(0, 1, 15, 16))
			same := pick(0, watchedPairs-1, watchedPairs, watchedPairs+1, 3*watchedPairs)
			for i := range same + pick(0, 1, 500) {
				n := random.IntN(distinct)
				p := pair{strings.Repeat("\x00", n%(widest+1)) + fmt.Sprint(n)[min(n%7/6, 1):], value}
				if i%10_000 == 9_999 {
					p.key = huge
				}
				if i >= same {
					p.value = fmt.Sprint(i)
				}
				if err := c.Add([]byte(p.key), []byte(p.value)); err != nil {
					t.Fatal(err)
				}
				partition := place([]byte(p.key))
				if rules.SortValues {
					p = pair{key: p.key + p.value}
				}
				want[partition] = append(want[partition], p)
			}
		}
		got, _ := shuffleAll(t, rules, ws, emit, emit)
		for p := range want {
			if !slices.Equal(got[p], stablySorted(want[p])) {
				t.Fatalf("seed %d: partition %d differs from a stable sort", seed, p)
			}
		}
		os.RemoveAll(ws.Dir)
	}
}

func TestATallyKeepsThePartitionersError(t *testing.T) {
	refused := errors.New("refused")
	c := NewCollector(Rules{Partitions: 1, Partition: func(key []byte) (int, error) {
		if string(key) == "bad" {
			return 0, refused
		}
		return 0, nil
	}}, workspace(t.TempDir(), 2<<20, 4), 0)
	for range watchedPairs {
		_ = c.Add([]byte("good"), nil) // any error comes again from Finish
	}
	_ = c.Add([]byte("bad"), nil)
	if _, err := c.Finish(filepath.Join(c.ws.Dir, "out")); !errors.Is(err, refused) {
		t.Errorf("Finish returned %v", err)
	}
}

func TestNextYieldsEachRepeat(t *testing.T) {
	ws := workspace(t.TempDir(), 2<<20, 4)
	emitted := slices.Repeat(pairs{{"b", "1"}, {"", "1"}}, watchedPairs)
	for maps := range 2 {
		segment, _ := writeMap(t, ws, Rules{Maps: maps}, maps, emitted)
		m, err := Merge(ws, []Segment{segment})
		if err != nil {
			t.Fatal(err)
		}
		var got pairs
		repeats, done := 0, 0.0
		for m.Next() {
			if _ = got.Add(m.Key, m.Value); m.HasRepeats() {
				repeats++
			}
			if m.Done() < done || m.Done() > 1 {
				t.Fatalf("done goes from %v to %v", done, m.Done())
			}
			done = m.Done()
		}
		if err := m.Close(); err != nil || repeats != watchedPairs-2 || !slices.Equal(got, stablySorted(emitted)) {
			t.Errorf("%d pairs, of which %d are repeats: %v", len(got), repeats, err)
		}
	}
}

func TestTallyNeverTakesMemoryOutsideTheBuffer(t *testing.T) {
	for _, test := range []struct {
		keyLength int
		starts    bool
	}{{10, true}, {700, false}} {
		c := NewCollector(Rules{Partitions: 1}, Workspace{Memory: make([]byte, 8<<20)}, 1)
		for range watchedPairs {
			if err := c.Add(make([]byte, test.keyLength), nil); err != nil {
				t.Fatal(err)
			}
		}
		if started := c.tally != nil; started != test.starts || started && c.tally.table.borrowed == 0 {
			t.Errorf("with keys of %d bytes, started is %v", test.keyLength, started)
		}
	}
}
