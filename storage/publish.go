package storage

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"path"
)

func (c *claim) Drop(_ context.Context, part Part) error {
	return c.change(func() error {
		from, err := c.partPath(part)
		if err != nil {
			return err
		}
		dropped := c.path("dropped-" + part.Handle)
		if err := c.move(from, dropped); err != nil {
			return cmp.Or(c.checkBaton(), ignore(err, fs.ErrNotExist))
		}
		return c.Remove(dropped)
	})
}

func (c *claim) Publish(_ context.Context, parts []Part) error {
	return c.change(func() error {
		if err := CheckParts(parts); err != nil {
			return err
		}
		unpublished, err := c.exists(c.path(stagedDir))
		if err != nil {
			return err
		}
		if !unpublished {
			err = c.expect(c.dir, parts)
		} else if err = c.stage(parts); err == nil {
			err = c.swap()
		}
		if err != nil {
			return err
		}
		if err := c.syncParents(); err != nil {
			return err
		}
		if err := c.writeReceipt(); err != nil {
			return err
		}
		return c.finish()
	})
}

func (c *claim) Discard(context.Context) error {
	defer c.Release()
	return c.change(c.finish)
}

// stage moves the parts to their names in the directory that will be published.
func (c *claim) stage(parts []Part) error {
	staged := c.path(stagedDir)
	dirs := map[string]bool{".": true}
	for _, part := range parts {
		from, err := c.partPath(part)
		if err != nil {
			return err
		}
		if err := c.stageDir(path.Dir(part.Name), dirs); err != nil {
			return err
		}
		if err := c.move(from, Join(staged, part.Name)); err != nil {
			return err
		}
	}
	if err := c.expect(staged, parts); err != nil {
		return err
	}
	if err := ignore(c.write(Join(staged, Success), nil, false), fs.ErrExist); err != nil {
		return err
	}
	for dir := range dirs {
		if err := c.SyncDir(c.path(path.Join(stagedDir, dir))); err != nil {
			return err
		}
	}
	return nil
}

// stageDir makes one level at a time, so as never to make a lost baton again.
func (c *claim) stageDir(dir string, made map[string]bool) error {
	if made[dir] {
		return nil
	}
	made[dir] = true
	if err := c.stageDir(path.Dir(dir), made); err != nil {
		return err
	}
	return ignore(c.Mkdir(c.path(stagedDir+"/"+dir), 0o777), fs.ErrExist)
}

// expect checks that dir holds the parts, at their full size.
func (c *claim) expect(dir string, parts []Part) error {
	sizes := map[string]int64{}
	for f, err := range c.leaves(dir) {
		if err != nil {
			return err
		}
		sizes[f.Path] = f.Size
	}
	for _, part := range parts {
		if size, ok := sizes[part.Name]; !ok || size != part.Size {
			return fmt.Errorf("%s is not the file of %d bytes that the job wrote", Join(dir, part.Name), part.Size)
		}
	}
	return nil
}

// swap publishes the staged directory, having moved any earlier output aside.
func (c *claim) swap() error {
	present, err := c.exists(c.dir)
	if err != nil {
		return err
	}
	if present {
		if err := c.moveAside(); err != nil {
			return err
		}
	}
	return c.move(c.path(stagedDir), c.dir)
}

func (c *claim) moveAside() error {
	if c.earlier == (File{}) {
		return Appeared(c.dir)
	}
	if now, err := c.checkOutput(); err != nil || now != c.earlier {
		return cmp.Or(err, Appeared(c.dir))
	}
	// The earlier output must not move to where a power failure could lose it.
	parent, _ := split(c.area)
	if err := cmp.Or(c.SyncDir(c.job), c.SyncDir(c.area), c.SyncDir(parent)); err != nil {
		return err
	}
	return c.move(c.dir, c.path(earlierDir))
}

// syncParents makes the path to the output durable.
func (c *claim) syncParents() error {
	for _, dir := range append([]string{c.area}, c.made[min(1, len(c.made)):]...) {
		parent, _ := split(dir)
		if err := c.SyncDir(parent); err != nil {
			return err
		}
	}
	return nil
}

// restore puts back an earlier output that was moved aside but not replaced.
func (c *claim) restore() error {
	for _, needed := range []string{stagedDir, earlierDir} {
		if present, err := c.exists(c.path(needed)); !present {
			return err
		}
	}
	if err := c.move(c.path(earlierDir), c.dir); err != nil {
		return fmt.Errorf("the earlier output is safe in %s, but cannot be moved back: %w", c.path(earlierDir), err)
	}
	return c.syncParents()
}

// clear removes the job's directory. It can be repeated after a failure.
func (c *claim) clear() error {
	if !c.baton.ended {
		if err := c.restore(); err != nil {
			return c.fence(err)
		}
		running := c.path("")
		if err := c.move(running, Join(c.job, baton{true, c.baton.epoch, c.baton.id}.String())); err != nil {
			return c.fence(err)
		}
		c.baton.ended = true
	}
	if !c.emptied {
		for _, dir := range []string{partsDir, workDir} {
			if err := c.move(Join(c.job, dir), c.path(dir)); err != nil {
				if err := cmp.Or(c.checkBaton(), ignore(err, fs.ErrNotExist)); err != nil {
					return err
				}
			}
		}
		c.emptied = true
	}
	if err := c.RemoveAll(c.path("")); err != nil {
		return err
	}
	return c.removeIfEmpty(c.job)
}

// finish removes every trace of the job and ends the claim.
func (c *claim) finish() error {
	if err := c.clear(); err != nil {
		return err
	}
	if err := c.withdraw(); err != nil {
		return err
	}
	if err := c.RemoveAll(c.receipt); err != nil {
		return err
	}
	c.over = true
	return nil
}
