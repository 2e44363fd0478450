package input

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
)

func TestPrefetchOverlapsOpens(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		wholes, _ := slowRemote(t, 10*maxInFlight)
		wantRounds(t, 10, func() {
			ctx, stop := Prefetch(t.Context(), Split{Pieces: wholes})
			defer stop()
			got, err := read(ctx, Lines(), reading{}, wholes...)
			check(t, err)
			wantEqual(t, textsOf(got), strings.Split(numberedFiles(len(wholes)), "\n"))
		})
	})
}

func numberedFiles(count int) string {
	lines := make([]string, count)
	for i := range lines {
		lines[i] = fmt.Sprint("file ", i)
	}
	return strings.Join(lines, "\n")
}

func TestPrefetchStopsAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		wholes, _ := slowRemote(t, 100)
		wantRounds(t, 0, func() {
			_, stop := Prefetch(t.Context(), Split{Pieces: wholes})
			stop()
		})
	})
}

func TestPrefetchIsBoundedInBytes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		resetRemote(t)
		var opens atomic.Int64
		remote.visit = func(context.Context, string, string) error { opens.Add(1); return nil }
		file := put("big", strings.Repeat("x", maxPrefetchedFile))
		var split Split
		for range maxInFlight {
			split.Pieces = append(split.Pieces, file)
		}
		_, stop := Prefetch(t.Context(), split)
		defer stop()
		synctest.Wait()
		if fetched := opens.Load() * file.Length; fetched != maxPrefetchedBytes {
			t.Errorf("%d bytes were fetched", fetched)
		}
	})
}

func TestPrefetchServesAnyOrderAndKeepsErrorsInPlace(t *testing.T) {
	a, b, gone := put("a", "a\n"), put("b.gz", gzipped("b\n")), sized("gone", 1)
	local := write(t, filepath.Join(t.TempDir(), "c"), "c\n")
	ctx, stop := Prefetch(t.Context(), Split{Pieces: []Piece{a, local, b, a, gone}})
	defer stop()
	got, err := read(ctx, Lines(), reading{}, b, b, local, a, a, gone)
	wantEqual(t, textsOf(got), []string{"b", "b", "c", "a", "a"})
	wantError(t, err, "mem://gone")
}
