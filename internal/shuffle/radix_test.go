package shuffle

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
)

// sortExactly sorts in just the memory that sortMemory asks for, full of
// rubbish, so that a read past the records shows.
func sortExactly(t *testing.T, all pairs) (got pairs, took time.Duration) {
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
	m, start := Merger{sorter: new(sorter)}, time.Now()
	m.sorter.reset(mem[:sortMemory(size, len(all))], size, len(all))
	m.sorter.index(span{0, size})
	if err := m.SendTo(&got); err != nil {
		t.Fatal(err)
	}
	return got, time.Since(start)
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
		if got, _ := sortExactly(t, all); !slices.Equal(got, stablySorted(all)) {
			t.Fatalf("seed %d: the result differs from a stable sort", seed)
		}
	}
}

func TestKeysThatPrefixEachOtherSortAsFastInEitherOrder(t *testing.T) {
	longest, all := strings.Repeat("a", 8000), make(pairs, 4000)
	for i := range all {
		all[i].key = longest[:2*i]
	}
	falling := slices.Clone(all)
	slices.Reverse(falling)
	var ratio float64
	for range 3 { // in case the machine is busy
		_, easy := sortExactly(t, all)
		got, hard := sortExactly(t, falling)
		if !slices.Equal(got, all) {
			t.Fatal("the keys are out of order")
		}
		if ratio = float64(hard) / float64(easy); ratio < 8 {
			return
		}
	}
	t.Errorf("with the longest key first, the sort takes %.0f times as long", ratio)
}
