package s3

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/quern/quern/storage"
	"github.com/quern/quern/storage/internal/remote"
)

func (c *claim) Drop(ctx context.Context, part storage.Part) error {
	return c.change(ctx, func() error {
		if err := c.confirm(ctx); err != nil {
			return err
		}
		return c.eachUpload([]storage.Part{part}, func(_, url string, u upload) error { return c.abort(ctx, url, u.ID) })
	})
}

func (c *claim) Publish(ctx context.Context, parts []storage.Part) error {
	return c.change(ctx, func() error {
		if err := cmp.Or(storage.CheckParts(parts), c.confirm(ctx)); err != nil {
			return err
		}
		if c.state.Phase == running {
			if err := c.decide(ctx, parts); err != nil {
				return err
			}
		}
		if c.state.Phase == discarded || !slices.Equal(c.state.Parts, byName(parts)) {
			return fmt.Errorf("%s: an earlier coordinator chose another output", c.dir)
		}
		ctx = context.WithoutCancel(ctx)
		if err := c.commit(ctx); err != nil {
			return err
		}
		return c.end(ctx)
	})
}

func (c *claim) Discard(ctx context.Context) error {
	defer c.Release()
	ctx = context.WithoutCancel(ctx)
	return c.change(ctx, func() error { return c.end(ctx) })
}

func byName(parts []storage.Part) []storage.Part {
	return slices.SortedFunc(slices.Values(parts), func(a, b storage.Part) int { return cmp.Compare(a.Name, b.Name) })
}

func (c *claim) eachUpload(parts []storage.Part, f func(name, url string, u upload) error) error {
	return remote.Each(parts, func(part storage.Part) error {
		u, err := parseHandle(part)
		if err != nil {
			return err
		}
		return f(part.Name, c.dir+"/"+part.Name, u)
	})
}

func (c *claim) advance(ctx context.Context, next state) error {
	// MinIO disregards If-Match when the object is gone.
	if err := c.confirm(ctx); err != nil {
		return err
	}
	saved, err := c.save(context.WithoutCancel(ctx), next)
	if err == nil {
		c.state = saved
	}
	return err
}

// decide checks all that can be checked, and then passes the point of no return.
func (c *claim) decide(ctx context.Context, parts []storage.Part) error {
	err := c.eachUpload(parts, func(_, url string, u upload) error {
		_, err := c.client.ListParts(ctx, &s3.ListPartsInput{Bucket: c.name, Key: key(url), UploadId: &u.ID, MaxParts: new(int32(1))})
		return describe("find the upload of", url, err)
	})
	if err != nil {
		return cmp.Or(c.confirm(ctx), err)
	}
	success, etags, err := c.checkOutput(ctx)
	if len(etags) > 0 && c.earlier == (storage.File{}) || err == nil && len(etags) > 0 && success != c.earlier {
		err = storage.Appeared(c.dir)
	}
	if err != nil {
		return cmp.Or(c.confirm(ctx), err)
	}
	next := c.state
	next.Phase, next.Parts, next.Earlier = publishing, byName(parts), etags
	return c.advance(ctx, next)
}

// commit carries the decision out. Every coordinator that knows of it takes the
// same steps, each of which can be repeated. One _SUCCESS looks like any other,
// though, so it is touched only straight after confirming the claim.
func (c *claim) commit(ctx context.Context) error {
	if c.state.Phase != publishing {
		return nil
	}
	success, surplus := c.dir+"/"+storage.Success, maps.Clone(c.state.Earlier)
	if etag, ok := surplus[storage.Success]; ok {
		if err := c.confirm(ctx); err != nil {
			return err
		}
		if err := c.removeVersion(ctx, success, etag); err != nil {
			return err
		}
	}
	err := c.eachUpload(c.state.Parts, func(name, url string, u upload) error {
		return c.complete(ctx, url, c.state.Earlier[name], u)
	})
	if err != nil {
		return err
	}
	delete(surplus, storage.Success)
	for _, part := range c.state.Parts {
		delete(surplus, part.Name)
	}
	err = remote.Each(slices.Collect(maps.Keys(surplus)), func(name string) error {
		return c.removeVersion(ctx, c.dir+"/"+name, surplus[name])
	})
	if err != nil {
		return err
	}
	if err := c.confirm(ctx); err != nil {
		return err
	}
	if _, err := c.put(ctx, success, "", nil, nil); err != nil {
		return err
	}
	all, _, err := c.readFrames(ctx, 0)
	if err != nil && c.dropLease != nil { // a claim that only clears needs no journal
		return err
	}
	next := c.state
	next.Phase, next.Earlier, next.records = published, nil, all.Records
	return c.advance(ctx, next)
}

// settle brings the job to a final phase. A commit that has begun is finished,
// as the earlier output may be partly gone; if it never can be, it is undone.
func (c *claim) settle(ctx context.Context) error {
	failure := c.commit(ctx)
	if failure != nil && !lost(failure) {
		return fmt.Errorf("the commit of %s is unfinished; run again with --resume: %w", c.dir, failure)
	}
	if c.state.Phase == published || c.state.Phase == discarded {
		return nil
	}
	next := c.state
	next.Phase = discarded
	return c.advance(ctx, next)
}

// end removes every trace of the job but a published output, and ends the claim.
func (c *claim) end(ctx context.Context) error {
	if err := c.confirm(ctx); err != nil {
		return err
	}
	if err := c.settle(ctx); err != nil {
		return err
	}
	if c.state.Phase == discarded {
		if err := c.undo(ctx); err != nil {
			return err
		}
	}
	c.endLease()
	objects, err := collect(c.objects(ctx, c.path(c.state.Job, ""), nil))
	if err != nil {
		return err
	}
	err = remote.Each(objects, func(f storage.File) error {
		if url, ok := c.noted(c.state.Job, f.Path); ok {
			if err := c.abortAll(ctx, url); err != nil {
				return err
			}
		}
		return c.remove(ctx, c.path(c.state.Job, f.Path))
	})
	if err = cmp.Or(err, c.confirm(ctx)); err != nil {
		return err
	}
	if err = c.removeVersion(ctx, c.statePath(), c.state.etag); errors.Is(err, errCondition) {
		return storage.Superseded(c.dir)
	}
	c.over = err == nil
	return err
}

// undo removes the parts that a failed commit made visible.
func (c *claim) undo(ctx context.Context) error {
	return c.eachUpload(c.state.Parts, func(_, url string, u upload) error {
		if ours, err := c.wrote(ctx, url, u); !ours {
			return err
		}
		return c.remove(ctx, url)
	})
}

func (c *claim) abortAll(ctx context.Context, url string) error {
	ids, err := c.uploadsOf(ctx, url)
	if err != nil || len(ids) == 0 {
		return err
	}
	// If the job is still ours after listing them, none is a later job's.
	if err := c.confirm(ctx); err != nil {
		return err
	}
	return remote.Each(ids, func(id string) error { return c.abort(ctx, url, id) })
}
