package task

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestAKeyWatchMissesOnlyTheEndsOfARun(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		keys := rapid.SliceOf(rapid.SampledFrom([]string{"", "a", "ab"})).Draw(t, "keys")
		every := rapid.IntRange(1, 4).Draw(t, "every")
		slices.Sort(keys)
		var watch keyWatch
		missed := map[string]int64{}
		for i, key := range keys {
			if missed[key]++; i%every == 0 {
				missed[key] = int64(i+1-slices.Index(keys, key)) - watch.see([]byte(key), int64(i+1))
			}
		}
		for key, n := range missed {
			if n < 0 || n > int64(2*(every-1)) {
				t.Fatalf("missed %d values of %q", n, key)
			}
		}
	})
}
