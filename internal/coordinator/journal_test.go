package coordinator

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

// rounds is a store that notes the rounds of each write.
type rounds [][]int

func (r *rounds) store(ctx context.Context, entries []entry) error {
	var numbers []int
	for _, e := range entries {
		numbers = append(numbers, e.Round)
	}
	*r = append(*r, numbers)
	return ctx.Err()
}

func TestEntriesShareAWriteUnlessHurried(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var written rounds
		j, start := newJournal(t.Context(), written.store, func(err error) { t.Error(err) }), time.Now()
		defer j.close()
		j.add(entry{Round: 1})
		synctest.Wait()
		j.add(entry{Round: 2})
		j.add(entry{Round: 3})
		if err := j.await(t.Context()); err != nil || time.Since(start) != journalPause {
			t.Errorf("await took %v: %v", time.Since(start), err)
		}
		j.add(entry{Round: 4})
		if err := j.sync(t.Context()); err != nil || time.Since(start) != journalPause {
			t.Errorf("sync ended after %v: %v", time.Since(start), err)
		}
		if !slices.EqualFunc(written, rounds{{1}, {2, 3}, {4}}, slices.Equal) {
			t.Errorf("the writes are %v", written)
		}
	})
}

func TestAnInterruptedJobWritesWhatIsQueued(t *testing.T) {
	var written rounds
	ctx, interrupt := context.WithCancel(t.Context())
	j := newJournal(ctx, written.store, func(err error) { t.Error(err) })
	interrupt()
	j.add(entry{Round: 1})
	j.finish()
	j.close()
	if len(written) != 1 {
		t.Errorf("the writes are %v", written)
	}
}

func TestAStuckStoreDelaysSuspendingOnlyBriefly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stuck := func(ctx context.Context, _ []entry) error { <-ctx.Done(); return ctx.Err() }
		j, start := newJournal(t.Context(), stuck, func(error) {}), time.Now()
		j.add(entry{})
		j.finish()
		j.close()
		if took := time.Since(start); took != journalGrace {
			t.Errorf("it took %v", took)
		}
	})
}

func TestNothingIsWrittenAfterAFailure(t *testing.T) {
	full, writes, failures := errors.New("full"), 0, 0
	j := newJournal(t.Context(), func(context.Context, []entry) error { writes++; return full }, func(error) { failures++ })
	defer j.close()
	for range 2 {
		j.add(entry{})
		if err := j.sync(t.Context()); !errors.Is(err, full) || writes != 1 || failures != 1 {
			t.Errorf("%d writes and %d failures: %v", writes, failures, err)
		}
	}
}
