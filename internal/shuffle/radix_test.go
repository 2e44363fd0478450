package shuffle

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// sortExactly sorts in just the memory that sortMemory asks for, full of
// rubbish, so that a read past the records shows.
func sortExactly(t testing.TB, all pairs) (got pairs) {
	b := newBuffer(make([]byte, 1<<20+2*len(all)*sortCost+2*totalSize(all)), 1)
	for _, p := range all {
		if !b.add(0, []byte(p.key), nil, []byte(p.value), 0) {
			t.Fatal("the buffer is full")
		}
	}
	size := b.partitions[0].bytes()
	mem := slices.Repeat([]byte{0xa5}, sortMemory(size, len(all)))[:0]
	for chunk := range b.partitions[0].chunks {
		mem = append(mem, b.mem[chunk.start:chunk.end]...)
	}
	m := Merger{sorter: new(sorter)}
	m.sorter.reset(mem[:sortMemory(size, len(all))], size, len(all))
	m.sorter.index(span{0, size})
	if err := m.SendTo(&got); err != nil {
		t.Fatal(err)
	}
	return got
}

func totalSize(all pairs) (n int) {
	for _, p := range all {
		n += len(p.key) + len(p.value) + recordOverhead
	}
	return n
}

func TestSortFindsLateOutliersInLongPrefixes(t *testing.T) {
	// These lengths lie around the ends of words and of descend's steps.
	edges := []int{0, wordBytes, 2 * wordBytes, wordBytes + firstStep, wordBytes + 3*firstStep}
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		nearEdge := func() int { return max(edges[random.IntN(len(edges))]+random.IntN(19)-9, 0) }
		letter := func() string { return "\x00a\xff"[random.IntN(3):][:1] }
		prefix, tails := strings.Repeat(letter(), nearEdge()), random.IntN(4)
		all := make(pairs, []int{2, 3, smallSort + 1, maxStretch + 1, 3*maxStretch + 5}[random.IntN(5)])
		for i := range all {
			all[i] = pair{prefix + strings.Repeat(letter(), random.IntN(4*tails+1)), fmt.Sprint(i)}
		}
		for range random.IntN(5) {
			i := len(all) - 1 - random.IntN(len(all))*random.IntN(2)
			all[i].key = prefix[:min(nearEdge(), len(prefix))] + strings.Repeat(letter(), random.IntN(2)*nearEdge())
		}
		if !slices.Equal(sortExactly(t, all), stablySorted(all)) {
			t.Fatalf("seed %d: the result differs from a stable sort", seed)
		}
	}
}

// nestedKeys are each a prefix of the next.
func nestedKeys(n int) pairs {
	longest, all := strings.Repeat("a", 2*n), make(pairs, n)
	for i := range all {
		all[i].key = longest[:2*i]
	}
	return all
}

func TestSortOfNestedKeysWithTheLongestFirst(t *testing.T) {
	falling := nestedKeys(1000)
	slices.Reverse(falling)
	if !slices.Equal(sortExactly(t, falling), nestedKeys(1000)) {
		t.Error("the keys are out of order")
	}
}

// Both orders should take about as long. Comparing tied keys to their ends
// would make the second cubic.
func BenchmarkSortOfNestedKeys(b *testing.B) {
	all := nestedKeys(4000)
	for _, order := range []string{"rising", "falling"} {
		b.Run(order, func(b *testing.B) {
			for b.Loop() {
				sortExactly(b, all)
			}
		})
		slices.Reverse(all)
	}
}
