package shuffle

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/quern/quern/internal/disk"
)

type pair struct{ key, value string }

type pairs []pair

func (p *pairs) Add(key, value []byte) error {
	*p = append(*p, pair{string(key), string(value)})
	return nil
}

func workspace(dir string, memory, maxOpen int) Workspace {
	return Workspace{Dir: dir, Memory: make([]byte, memory), MaxOpen: maxOpen, Tick: func() error { return nil }}
}

// randomKeys draws keys that share prefixes and end in zeros, which is what
// trips sorts that compare padded words.
func randomKeys(t *rapid.T) func() string {
	random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
	alphabet := rapid.SampledFrom([]string{"a", "\x00\x01", "ab\x00\xff", "0123456789abcdef"}).Draw(t, "alphabet")
	prefix := strings.Repeat("p", rapid.SampledFrom([]int{0, 0, 6, 7, 13, 14, 40, 2000}).Draw(t, "prefix"))
	longest := rapid.SampledFrom([]int{1, 4, 9, 20, 200}).Draw(t, "longest")
	return func() string {
		key := []byte(prefix[:len(prefix)*min(random.IntN(20), 1)])
		for range random.IntN(longest + 1) {
			key = append(key, alphabet[random.IntN(len(alphabet))])
		}
		return string(key)
	}
}

// shuffleAll runs each of maps through a collector, and merges each partition.
func shuffleAll(t rapid.TB, rules Rules, ws Workspace, maps ...func(*Collector)) (partitions []pairs, digests []uint64) {
	for i, emit := range maps {
		c := NewCollector(rules, ws, uint64(i))
		emit(c)
		out, err := c.Finish(filepath.Join(ws.Dir, fmt.Sprint(i)))
		if err != nil {
			t.Fatal(err)
		}
		digests = append(digests, out.Digest)
	}
	partitions = make([]pairs, rules.Partitions)
	for p := range partitions {
		segments := make([]Segment, len(maps))
		for i := range segments {
			var err error
			if segments[i], err = OpenSegment(ws.Disk, filepath.Join(ws.Dir, fmt.Sprint(i)), uint64(i), p, nil); err != nil {
				t.Fatal(err)
			}
		}
		m, err := Merge(ws, segments)
		if err != nil {
			t.Fatal(err)
		}
		if err := errors.Join(Fold(rules.Combiner, &partitions[p], m.SendTo), m.Close()); err != nil {
			t.Fatal(err)
		}
	}
	return partitions, digests
}

func tempDir(t *testing.T, rt *rapid.T) string {
	dir := t.TempDir()
	rt.Cleanup(func() { os.RemoveAll(dir) })
	return dir
}

func TestShuffleIsAStableSort(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		nextKey := randomKeys(rt)
		rules := Rules{Partitions: rapid.IntRange(1, 4).Draw(rt, "partitions"), Maps: rapid.IntRange(0, 2).Draw(rt, "expected maps")}
		ws := workspace(tempDir(t, rt), rapid.SampledFrom([]int{64 << 10, 256 << 10, 4 << 20}).Draw(rt, "memory"), rapid.IntRange(2, 6).Draw(rt, "open"))
		want := make([]pairs, rules.Partitions)
		maps := make([]func(*Collector), rapid.IntRange(1, 6).Draw(rt, "maps"))
		for i := range maps {
			count := rapid.SampledFrom([]int{0, 3, 100, 1500}).Draw(rt, "pairs")
			maps[i] = func(c *Collector) {
				for n := range count {
					key, value := []byte(nextKey()), fmt.Appendf(nil, "%d/%d", i, n)
					if err := c.Add(key, value); err != nil {
						rt.Fatal(err)
					}
					_ = want[uint32(Hash(key))%uint32(rules.Partitions)].Add(key, value)
				}
			}
		}
		got, _ := shuffleAll(rt, rules, ws, maps...)
		for p := range want {
			slices.SortStableFunc(want[p], func(a, b pair) int { return cmp.Compare(a.key, b.key) })
			if !slices.Equal(got[p], want[p]) {
				rt.Fatalf("partition %d differs from a stable sort", p)
			}
		}
	})
}

// An affine map x -> a*x+b, packed in a word. Composing them is associative but
// not commutative, so any change of order shows.
func compose(f, g uint64) uint64 {
	a, b := uint32(f>>32)*uint32(g>>32), uint32(f)*uint32(g>>32)+uint32(g)
	return uint64(a)<<32 | uint64(b)
}

func appendWord(dst []byte, v *uint64) []byte { return binary.BigEndian.AppendUint64(dst, *v) }

type composer struct{ total uint64 }

func (c *composer) Start(v []byte) error { c.total = binary.BigEndian.Uint64(v); return nil }
func (c *composer) Add(v []byte) error {
	c.total = compose(c.total, binary.BigEndian.Uint64(v))
	return nil
}
func (c *composer) Result(dst []byte) []byte { return appendWord(dst, &c.total) }

// checkTable combines keys at two sizes of memory, which must not matter.
func checkTable(t rapid.TB, dir string, keys []string) {
	want := map[string]uint64{}
	emit := func(c *Collector) {
		clear(want)
		table := NewTable(c, TableRules[uint64]{Combine: compose, Encode: appendWord, Fail: func(err error) { t.Fatal(err) }})
		for i, key := range keys {
			value := uint64(2*i+3)<<32 | uint64(i*i)
			table.Add([]byte(key), value)
			if before, ok := want[key]; ok {
				value = compose(before, value)
			}
			want[key] = value
		}
		_ = table.Flush() // Fail has been told
	}
	var digests []uint64
	for _, memory := range []int{256 << 10, 16 << 20} {
		got, digest := shuffleAll(t, Rules{Partitions: 1, Combiner: new(composer), InputSize: 1 << 30}, workspace(dir, memory, 8), emit)
		digests = append(digests, digest...)
		if len(got[0]) != len(want) {
			t.Fatalf("%d keys, want %d", len(got[0]), len(want))
		}
		for _, p := range got[0] {
			if binary.BigEndian.Uint64([]byte(p.value)) != want[p.key] {
				t.Fatalf("key %.40q has the wrong value with %d bytes of memory", p.key, memory)
			}
		}
	}
	if digests[0] != digests[1] {
		t.Fatal("the digest depends on memory")
	}
}

func TestTableCombinesInOrder(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		nextKey := randomKeys(rt)
		keys := make([]string, rapid.SampledFrom([]int{0, 31, 33, 700, 3000}).Draw(rt, "pairs"))
		for i := range keys {
			keys[i] = nextKey()
		}
		checkTable(rt, tempDir(t, rt), keys)
	})
}

func TestTableGrowsAndStepsAside(t *testing.T) {
	keys := make([]string, 200_000)
	for i := range keys {
		if keys[i] = fmt.Sprint("a key that is long ", i)[i%20:]; i%100 == 0 {
			keys[i] = "hot"
		}
	}
	checkTable(t, t.TempDir(), keys)
}

func TestDigestIgnoresOrderOnly(t *testing.T) {
	emit := func(texts ...string) func(*Collector) {
		return func(c *Collector) {
			for _, text := range texts {
				key, value, _ := strings.Cut(text, "=")
				if err := c.Add([]byte(key), []byte(value)); err != nil {
					t.Fatal(err)
				}
			}
		}
	}
	_, d := shuffleAll(t, Rules{Partitions: 2}, workspace(t.TempDir(), 1<<20, 8),
		emit("a=1", "b=2"), emit("b=2", "a=1"), emit("a=2", "b=1"), emit("a=1", "b=2", "b=2"), emit("1=a", "2=b"))
	if d[0] != d[1] || slices.Contains(d[2:], d[0]) {
		t.Errorf("digests %x: only the first two should be equal", d)
	}
}

func TestHashNeverChanges(t *testing.T) {
	// Output files would change with it. The copies cross a page boundary.
	buffer := make([]byte, 3<<12)
	pinned := map[string]uint64{
		"": 0xe77abd502e592ad9, "quern": 0x2115dbce0d90ec18,
		"fifteen bytes..": 0x92254e6780883159, "more than fifteen bytes": 0x85fb1c9c64ccc363,
	}
	for key, want := range pinned {
		for at := range 2 << 12 {
			if got := Hash(buffer[at:][:copy(buffer[at:], key)]); got != want {
				t.Errorf("Hash(%q) = %#x, want %#x", key, got, want)
				break
			}
		}
	}
}

func TestPairLargerThanMemory(t *testing.T) {
	big := strings.Repeat("x", 5<<20)
	want := pairs{{"a", "1"}, {"b", big}, {"b", "2"}, {big, ""}}
	got, _ := shuffleAll(t, Rules{Partitions: 1}, workspace(t.TempDir(), 1<<20, 8), func(c *Collector) {
		for _, i := range []int{3, 1, 0, 2} {
			if err := c.Add([]byte(want[i].key), []byte(want[i].value)); err != nil {
				t.Fatal(err)
			}
		}
	})
	if !slices.Equal(got[0], want) {
		t.Error("the pairs did not pass intact")
	}
}

func TestMergeKeepsToItsOpenFiles(t *testing.T) {
	ws, open, most := workspace(t.TempDir(), 1<<20, 3), 0, 0
	ws.Disk.Fault = func(op, _ string) error {
		open += map[string]int{"open": 1, "close": -1}[op]
		most = max(most, open)
		return nil
	}
	one := func(c *Collector) { _ = c.Add([]byte("k"), nil) }
	got, _ := shuffleAll(t, Rules{Partitions: 1}, ws, slices.Repeat([]func(*Collector){one}, 40)...)
	if len(got[0]) != 40 || most > 3+1 || open != 0 {
		t.Errorf("%d pairs, %d files open at once, %d left open; want 40, at most 3 and an output, and 0", len(got[0]), most, open)
	}
}

func TestEveryDamagedByteIsNoticed(t *testing.T) {
	ws := workspace(t.TempDir(), 1<<20, 8)
	shuffleAll(t, Rules{Partitions: 1}, ws, func(c *Collector) { _ = c.Add([]byte("key"), []byte("value")) })
	path := filepath.Join(ws.Dir, "0")
	whole, _ := os.ReadFile(path)
	read := func(file []byte, id uint64) error {
		if err := os.WriteFile(path, file, 0o600); err != nil {
			t.Fatal(err)
		}
		segment, err := OpenSegment(disk.Disk{}, path, id, 0, nil)
		if err != nil {
			return err
		}
		m, err := Merge(ws, []Segment{segment})
		if err != nil {
			return err
		}
		defer m.Close()
		if m.Next() {
			return nil
		}
		return m.Err()
	}
	if err := read(whole, 0); err != nil {
		t.Fatal(err)
	}
	if !errors.Is(read(whole, 1), ErrCorrupt) {
		t.Error("another attempt's file passed")
	}
	for i := range whole {
		damaged := bytes.Clone(whole)
		damaged[i] ^= 0x10
		if !errors.Is(read(damaged, 0), ErrCorrupt) || !errors.Is(read(whole[:i], 0), ErrCorrupt) {
			t.Errorf("damage or a cut at byte %d passed", i)
		}
	}
}

func FuzzReader(f *testing.F) {
	f.Add([]byte("\x02k\x02v\x00\x00\x00\x03v\x09"))
	f.Add([]byte("\xff\xff\xff\xff\x7f"))
	f.Fuzz(func(t *testing.T, records []byte) {
		// The checksum is made right, so that the records get parsed.
		size := uint32(len(records)) | lastBlock
		segment := append(binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(nil, size), checksum(0, size, records)), records...)
		var r Reader
		r.Reset(bytes.NewReader(segment), int64(len(segment)), 0, func() error { return nil })
		for n := 1; r.Next(); n++ {
			if 2*n > len(records) {
				t.Fatal("more pairs than the bytes could hold")
			}
		}
	})
}

func TestRangesFollowKeyOrder(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		nextKey := randomKeys(rt)
		sample := make([]SampledKey, rapid.IntRange(0, 100).Draw(rt, "sample"))
		for i := range sample {
			sample[i] = SampledKey{[]byte(nextKey()), 1}
		}
		partitions := rapid.IntRange(1, 40).Draw(rt, "partitions")
		bounds := Bounds(sample, partitions)
		ranges := NewRanges(bounds)
		for range 100 {
			key, want := []byte(nextKey()), 0
			for want < len(bounds) && bytes.Compare(bounds[want], key) <= 0 {
				want++
			}
			if got := ranges.Of(key); got != want || got >= partitions {
				rt.Fatalf("key %q is in partition %d of %d, want %d", key, got, partitions, want)
			}
		}
	})
}

func TestBoundsHeedWeights(t *testing.T) {
	got := Bounds([]SampledKey{{[]byte("d"), 1}, {[]byte("a"), 3}, {[]byte("c"), 1}, {[]byte("b"), 1}}, 2)
	if len(got) != 1 || string(got[0]) != "b" {
		t.Errorf("bounds %q, want b", got)
	}
}

func TestListReplaysFromMemoryAndFromDisk(t *testing.T) {
	ws := workspace(t.TempDir(), 0, 8)
	list := NewList(&ws)
	for _, count := range []int{3, 300_000, 0} {
		for i := range count {
			if err := list.Add(fmt.Append(nil, i)); err != nil {
				t.Fatal(err)
			}
		}
		if err := list.Seal(); err != nil {
			t.Fatal(err)
		}
		for range 2 {
			n := 0
			err := list.Each(func(value []byte) bool { n++; return string(value) == fmt.Sprint(n-1) })
			if err != nil || n != count {
				t.Fatalf("replayed %d of %d values: %v", n, count, err)
			}
		}
		if err := list.Reset(); err != nil {
			t.Fatal(err)
		}
	}
	if left, _ := os.ReadDir(ws.Dir); len(left) > 0 {
		t.Errorf("%v is left", left)
	}
}
