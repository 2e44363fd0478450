package s3

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/quern/quern/storage/internal/journal"
	"github.com/quern/quern/storage/internal/remote"
)

func (c *claim) framePath(n int) string { return c.path(c.state.Job, fmt.Sprintf("journal/%010d", n)) }

// readFrames reads the journal from the given object on.
func (c *claim) readFrames(ctx context.Context, from int) (all journal.Contents, next int, err error) {
	listed, err := collect(c.objects(ctx, c.path(c.state.Job, "journal/"), nil))
	if err != nil {
		return all, 0, err
	}
	frames, numbers := make([]journal.Contents, len(listed)), []int{}
	for n := from; n < len(listed); n++ {
		numbers = append(numbers, n)
	}
	err = remote.Each(numbers, func(n int) error {
		data, _, err := c.get(ctx, c.framePath(n))
		if err != nil {
			return cmp.Or(c.confirm(ctx), err)
		}
		// An object is written whole or not at all, so a torn one is damage.
		if frames[n], err = journal.Decode(data); err != nil || frames[n].Epoch == 0 {
			return fmt.Errorf("%s: %w; run without --resume to start afresh", c.framePath(n), cmp.Or(err, errors.New("the journal is damaged")))
		}
		return nil
	})
	for _, frame := range frames {
		all.Epoch, all.Records = max(all.Epoch, frame.Epoch), append(all.Records, frame.Records...)
	}
	return all, len(listed), err
}

// adoptJournal reads the journal and takes its next number, which is the one
// that the earlier coordinator would need for its next append.
func (c *claim) adoptJournal(ctx context.Context) error {
	for {
		more, next, err := c.readFrames(ctx, c.frames)
		if err != nil {
			return err
		}
		if err := c.confirm(ctx); err != nil {
			return err
		}
		c.inherited, c.frames = append(c.inherited, more.Records...), next
		// The earlier one gets in at most once more, as it confirms each append.
		if err := c.append(ctx); !errors.Is(err, errCondition) {
			return err
		}
	}
}

func (c *claim) append(ctx context.Context, records ...[]byte) error {
	ctx = context.WithoutCancel(ctx) // or it could land after the clean-up
	url := c.framePath(c.frames)
	if _, err := c.put(ctx, url, "", journal.Encode(c.epoch, records...), nil); err != nil {
		return cmp.Or(c.confirm(ctx), err)
	}
	c.frames++
	return c.confirm(ctx, url)
}
