package s3

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/quern/quern/storage"
	"github.com/quern/quern/storage/internal/remote"
)

type claim struct {
	*output
	opts      storage.ClaimOptions
	earlier   storage.File // the Success file of the output to replace, if any
	inherited [][]byte     // the records of earlier epochs
	epoch     int

	mu        sync.Mutex
	state     state
	frames    int    // journal objects so far
	dropLease func() // nil while there is none
	over      bool
}

var errCleared = errors.New("a dead job was cleared")

func (o *output) Claim(ctx context.Context, opts storage.ClaimOptions) (storage.Claim, error) {
	const rounds = 8 // clearing takes one; the rest are for races with other claims
	for range rounds {
		c := &claim{output: o, opts: opts}
		err := c.acquire(ctx)
		if err == nil {
			return c, nil
		}
		c.Release()
		if !errors.Is(err, errCleared) && !errors.Is(err, storage.ErrSuperseded) {
			return nil, err
		}
	}
	return nil, storage.Busy(o.dir)
}

func (c *claim) acquire(ctx context.Context) error {
	found, err := c.load(ctx)
	if err != nil {
		return err
	}
	isNew := found.Job == ""
	if isNew {
		found.Job, found.Phase = rand.Text(), running
	}
	keep, err := c.mayKeep(ctx, found, isNew)
	if err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx) // so as not to stop halfway
	found.Owner, found.epoch = rand.Text(), found.epoch+1
	if c.state, err = c.save(ctx, found); err != nil {
		return err
	}
	c.epoch, c.inherited = found.epoch, found.records
	if !keep {
		return cmp.Or(c.end(ctx), errCleared)
	}
	if err = c.takeLease(ctx); err == nil && !isNew && found.Phase != published {
		err = c.adoptJournal(ctx)
	}
	if err != nil && isNew {
		_ = c.end(ctx) // the next claim clears what this leaves
	}
	return err
}

// mayKeep decides whether to go on with the job found or to clear it. It runs
// before the job is taken, so that a refusal disturbs nobody.
func (c *claim) mayKeep(ctx context.Context, found state, isNew bool) (keep bool, err error) {
	switch {
	case !isNew && !c.opts.Resume:
		alive, err := c.ownerAlive(ctx, found)
		if alive {
			err = storage.Busy(c.dir)
		}
		return false, err
	case found.Phase == running:
		c.earlier, _, err = c.checkOutput(ctx)
		return true, err
	case found.Phase == published: // if the user has removed it, start afresh
		_, _, err := c.head(ctx, c.dir+"/"+storage.Success)
		return err == nil, unlessMissing(err)
	}
	return found.Phase == publishing, nil
}

func (c *claim) ownerAlive(ctx context.Context, found state) (bool, error) {
	return remote.LeaseAlive(ctx, func() (string, error) {
		lease, _, err := c.head(ctx, c.path(found.Job, "live/"+found.Owner))
		if err == nil && lease.Size == 0 {
			return "", fs.ErrNotExist // released
		}
		// Without a lease object, its owner may be just about to write one.
		return lease.Version, unlessMissing(err)
	})
}

func (c *claim) takeLease(ctx context.Context) error {
	mine := c.state.summary
	url := c.path(mine.Job, "live/"+mine.Owner)
	write := func(text string) error {
		ctx, cancel := context.WithTimeout(ctx, remote.IdleTimeout)
		defer cancel()
		_, err := c.client.PutObject(ctx, &s3.PutObjectInput{Bucket: c.name, Key: key(url), Body: strings.NewReader(text)})
		return cmp.Or(c.owns(ctx, mine, url), describe("write", url, err))
	}
	if err := write(rand.Text()); err != nil {
		return err
	}
	renew := func(text string) {
		if c.owns(ctx, mine) == nil {
			_ = write(text)
		}
	}
	stop := remote.KeepLease(func() { renew(rand.Text()) })
	c.dropLease = func() {
		stop()
		renew("")
	}
	return nil
}

// checkOutput returns the Success file and the ETags of an output that may be replaced.
func (c *claim) checkOutput(ctx context.Context) (success storage.File, etags map[string]string, err error) {
	if _, _, err := c.head(ctx, c.dir); err == nil {
		return success, nil, storage.NotDirectory(c.dir)
	}
	etags = map[string]string{}
	success, err = c.opts.CheckExisting(c.dir, func(yield func(storage.File, error) bool) {
		for f, err := range c.objects(ctx, c.dir+"/", nil) {
			if etags[f.Path] = f.Version; !yield(f, err) {
				return
			}
		}
	}, func(url string) bool {
		scheme, _ := storage.Scheme(url)
		bucket, rest := remote.Split(url)
		return strings.HasPrefix(scheme, "s3") && bucket == *c.name && strings.HasPrefix(rest+"/", *key(c.dir)+"/")
	})
	if len(etags) == 0 {
		return storage.File{}, nil, nil // nothing is there
	}
	return success, etags, err
}

func (c *claim) confirm(ctx context.Context, written ...string) error {
	return c.owns(ctx, c.state.summary, written...)
}

// change runs an operation of an unfinished claim.
func (c *claim) change(ctx context.Context, op func() error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.over {
		return cmp.Or(c.confirm(ctx), fmt.Errorf("the claim on %s has ended", c.dir))
	}
	return op()
}

func (c *claim) Epoch() int        { return c.epoch }
func (c *claim) Journal() [][]byte { return slices.Clip(c.inherited) }

func (c *claim) Append(ctx context.Context, records ...[]byte) error {
	return c.change(ctx, func() error { return c.append(ctx, records...) })
}

func (c *claim) Release() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.over = true
	c.endLease()
}

func (c *claim) endLease() {
	if c.dropLease != nil {
		c.dropLease()
		c.dropLease = nil
	}
}
