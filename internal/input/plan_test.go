package input

import (
	"cmp"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/quern/quern/storage"
)

const mib = 1 << 20

var anywhere = Layout{Cut: CutEvenly}

func mustPlan(t tester, wholes []Piece, layout Layout, splitSize int64) []Split {
	t.Helper()
	splits, err := Plan(t.Context(), wholes, layout, splitSize)
	check(t, err)
	return splits
}

func sizedFiles(prefix string, count int, size int64) (wholes []Piece) {
	for i := range count {
		wholes = append(wholes, sized(fmt.Sprint(prefix, i), size))
	}
	return wholes
}

func describe(splits []Split) (lines []string) {
	for _, s := range splits {
		lines = append(lines, fmt.Sprint(s.Size(), s.Hosts))
	}
	return lines
}

// blocksOfSize puts block i of each file on the hosts that hosts(file, i) names.
func blocksOfSize(size int64, hosts func(f storage.File, i int64) string) func(storage.File) []storage.Block {
	return func(f storage.File) (blocks []storage.Block) {
		for at := int64(0); at < f.Size; at += size {
			blocks = append(blocks, storage.Block{Offset: at, Length: min(size, f.Size-at), Hosts: strings.Fields(hosts(f, at/size))})
		}
		return blocks
	}
}

func TestPlanCoversEachByteOnceInOrder(t *testing.T) {
	resetRemote(t)
	rapid.Check(t, func(t *rapid.T) {
		unit := rapid.SampledFrom([]int64{1, 1000}).Draw(t, "unit")
		splitSize := unit * rapid.Int64Range(1, 300).Draw(t, "split size")
		remote.blocks = blocksOfSize(unit*rapid.Int64Range(1, 1000).Draw(t, "block size"), func(_ storage.File, i int64) string { return fmt.Sprint(i % 3) })
		var wholes, joined []Piece
		for i, size := range rapid.SliceOf(rapid.Int64Range(0, 500*unit)).Draw(t, "sizes") {
			wholes = append(wholes, sized(fmt.Sprint(i), size))
		}
		splits := mustPlan(t, wholes, anywhere, splitSize)
		for _, p := range piecesOf(splits) {
			if last := len(joined) - 1; last >= 0 && joined[last].File == p.File && joined[last].Length == p.Offset && p.Length > 0 {
				joined[last].Length += p.Length
			} else {
				p.Divisible = false
				joined = append(joined, p)
			}
		}
		if len(splits) == 0 || !reflect.DeepEqual(joined, wholes) || slices.ContainsFunc(splits, func(s Split) bool { return s.Size() > splitSize }) {
			t.Fatalf("%+v", splits)
		}
	})
}

func TestPlanLeavesNoTinyTail(t *testing.T) {
	wantEqual(t, describe(mustPlan(t, []Piece{sized("a", 201)}, anywhere, 100)), []string{"67 []", "67 []", "67 []"})
	wantEqual(t, describe(mustPlan(t, []Piece{sized("a", 201)}, anywhere, math.MaxInt64)), []string{"201 []"})
}

func TestPlanFollowsBlocks(t *testing.T) {
	resetRemote(t)
	remote.blocks = blocksOfSize(100, func(_ storage.File, i int64) string { return []string{"a b", "b c", "c d"}[i] })
	plan := func(size, splitSize int64) []string {
		return describe(mustPlan(t, []Piece{sized("a", size)}, anywhere, splitSize))
	}
	wantEqual(t, plan(240, 64), []string{"50 [a b]", "50 [a b]", "50 [b c]", "50 [b c]", "40 [c d]"})
	wantEqual(t, plan(102, 64), []string{"51 [a b]", "51 [b a]"})
	wantEqual(t, plan(300, 250), []string{"200 [b]", "100 [c d]"})
}

func TestPlanPacksSmallFiles(t *testing.T) {
	resetRemote(t)
	if n := len(mustPlan(t, sizedFiles("", 100, 1000), anywhere, 16*mib)); n != 1 {
		t.Errorf("100 small files make %d splits", n)
	}
	if n := len(mustPlan(t, sizedFiles("", 100_000, 10), anywhere, 64*mib)); n < 8 || n > 100 {
		t.Errorf("100,000 tiny files make %d splits", n)
	}
	remote.blocks = blocksOfSize(mib, func(f storage.File, _ int64) string { return f.Path[len("mem://"):][:1] })
	wholes := slices.Concat(sizedFiles("a", 6, mib), sizedFiles("b", 1, mib), sizedFiles("c", 6, mib))
	wantEqual(t, describe(mustPlan(t, wholes, anywhere, 16*mib)), []string{"6291456 [a]", "7340032 [c]"})
}

func TestPlanRefusesTooManySplits(t *testing.T) {
	for _, wholes := range [][]Piece{sizedFiles("", 1, 1<<40), sizedFiles("", 1000, mib)} {
		_, err := Plan(t.Context(), wholes, anywhere, 1)
		wantError(t, err, "--split-size")
	}
	_, err := Plan(t.Context(), nil, anywhere, 0)
	wantError(t, err, "at least 1 byte")

	archive := put("a.gz", gzipped("a"))
	archive.Length, archive.File.Size = 1<<40, 1<<40
	if n := len(mustPlan(t, []Piece{archive}, Lines().Layout, 1)); n != 1 {
		t.Errorf("an archive makes %d splits", n)
	}
}

func sample(t *testing.T, wholes []Piece, layout Layout, count int, bytes int64) []Piece {
	t.Helper()
	splits := mustPlan(t, wholes, layout, 64*mib)
	windows, err := Windows(t.Context(), splits, layout, count, bytes)
	check(t, err)
	again, err := Windows(t.Context(), splits, layout, count, bytes)
	check(t, err)
	if len(windows) < 1 || len(windows) > maxSampleSplits || !reflect.DeepEqual(windows, again) {
		t.Fatalf("%d splits, or they do not repeat", len(windows))
	}
	return piecesOf(windows)
}

func TestWindowsWeighFilesByTheirBytes(t *testing.T) {
	wholes := slices.Concat(sizedFiles("big", 1, 100*mib), sizedFiles("medium", 10, 10*mib), sizedFiles("tiny", 25_600, 4096))
	for _, layout := range []Layout{anywhere, {}} {
		bytes := map[byte]int64{}
		for _, p := range sample(t, wholes, layout, 300, 8192) {
			bytes[p.Name[0]] += cmp.Or(p.Quota, p.Length)
		}
		for _, kind := range []byte("bmt") {
			if share := float64(bytes[kind]) / (100 * 8192); share < 0.95 || share > 1.05 {
				t.Errorf("%c files have %.2f of their share", kind, share)
			}
		}
	}
}

func TestWindowsSeeAllOfSortedFiles(t *testing.T) {
	tenths := map[int64]bool{}
	for _, p := range sample(t, sizedFiles("", 100, mib), anywhere, 100, 1024) {
		tenths[p.Offset*10/mib] = true
	}
	if len(tenths) != 10 {
		t.Errorf("windows fall only in tenths %v of the files", tenths)
	}
}

func TestWindowsReturnOtherPiecesWholeAndOnce(t *testing.T) {
	archive := put("a.gz", gzipped(numberedFiles(10_000)))
	got := sample(t, []Piece{archive}, Lines().Layout, 10, 100)
	if archive.Quota = 10 * 100; !reflect.DeepEqual(got, []Piece{archive}) {
		t.Errorf("got %+v", got)
	}
	small := []Piece{put("a", "a\n"), put("b", "b\n")}
	got = sample(t, small, Lines().Layout, 10, 100)
	if small[0].Quota, small[1].Quota = 2, 2; !reflect.DeepEqual(got, small) {
		t.Errorf("got %+v", got)
	}
	if got := sample(t, nil, Lines().Layout, 10, 100); len(got) > 0 {
		t.Errorf("got %+v", got)
	}
}
