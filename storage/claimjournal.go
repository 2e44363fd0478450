package storage

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/quern/quern/storage/internal/journal"
)

const segmentPrefix = "journal-"

func segmentName(n int) string { return segmentPrefix + strconv.Itoa(n) }

func (c *claim) Append(_ context.Context, records ...[]byte) error {
	return c.change(func() error {
		// A failed append may have left half a frame, which must stay the tail.
		if c.broken == nil {
			c.broken = c.append(journal.Encode(c.baton.epoch, records...))
		}
		return c.broken
	})
}

func (c *claim) append(frame []byte) error {
	err := c.tree.Append(c.path(segmentName(c.segments-1)), frame)
	if errors.Is(err, errors.ErrUnsupported) {
		return c.addSegment(frame)
	}
	// If the baton is still here, whoever takes it will read the frame.
	return cmp.Or(err, c.checkBaton())
}

// addSegment tries a few times, so that losing one storage host does not end the job.
func (c *claim) addSegment(frame []byte) (err error) {
	for range 3 {
		if err = c.install(c.path(segmentName(c.segments)), frame, true); err == nil {
			c.segments++
			break
		}
	}
	return err
}

// install replaces path with a new file in one step, which needs the baton.
func (c *claim) install(path string, data []byte, durable bool) error {
	draft := c.path(rand.Text() + ".draft")
	if err := c.write(draft, data, durable); err != nil {
		return err
	}
	return c.move(draft, path)
}

func (c *claim) readSegments() ([][]byte, error) {
	entries, err := c.List(c.path(""))
	if err != nil {
		return nil, err
	}
	count := 0
	for _, entry := range entries {
		if strings.HasPrefix(entry.Path, segmentPrefix) {
			count++
		}
	}
	segments := make([][]byte, max(1, count))
	var group errgroup.Group
	group.SetLimit(16)
	for n := range segments {
		group.Go(func() (err error) {
			segments[n], err = c.ReadFile(c.path(segmentName(n)))
			return err
		})
	}
	return segments, group.Wait()
}

// adoptJournal reads the journal and replaces its last file by a copy without
// any torn tail. What a paused coordinator has open is then nobody's file.
func (c *claim) adoptJournal() error {
	segments, err := c.readSegments()
	if err != nil {
		return err
	}
	c.segments = len(segments)
	all, err := journal.Decode(bytes.Join(segments, nil))
	if err != nil {
		return fmt.Errorf("%s: %w; run without --resume to start afresh", c.area, err)
	}
	c.records = all.Records
	last, err := journal.Decode(segments[c.segments-1])
	if err != nil {
		return err
	}
	if err := c.install(c.path(segmentName(c.segments-1)), journal.Encode(c.baton.epoch, last.Records...), true); err != nil {
		return err
	}
	return c.SyncDir(c.path(""))
}

// writeReceipt copies the journal to a single file beside the work area.
// Removing a directory takes many steps; removing this, last of all, takes one.
func (c *claim) writeReceipt() error {
	segments, err := c.readSegments()
	if err != nil {
		return err
	}
	all, err := journal.Decode(bytes.Join(segments, nil))
	if err != nil {
		return fmt.Errorf("%s: %w", c.area, err)
	}
	return c.install(c.receipt, journal.Encode(c.baton.epoch, all.Records...), false)
}

// readReceipt returns the journal of a job that was interrupted after it had
// published, if the caller is resuming that job. It removes any other receipt.
func (c *claim) readReceipt() (done journal.Contents, err error) {
	data, err := c.ReadFile(c.receipt)
	if err != nil {
		return done, ignore(err, fs.ErrNotExist)
	}
	published, err := c.exists(Join(c.dir, Success))
	if err != nil {
		return done, err
	}
	if done, err = journal.Decode(data); err == nil && done.Epoch > 0 && published && c.opts.Resume {
		return done, nil
	}
	return journal.Contents{}, c.RemoveAll(c.receipt)
}
