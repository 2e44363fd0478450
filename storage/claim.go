package storage

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"strings"
	"sync"

	"github.com/quern/quern/storage/internal/journal"
)

// A baton is the name of the directory whose owner coordinates the job.
type baton struct {
	ended bool // all that is left of the job is to be removed
	epoch int
	id    string
}

func (b baton) String() string {
	if b.ended {
		return fmt.Sprintf("ended-%d-%s", b.epoch, b.id)
	}
	return fmt.Sprintf("running-%d-%s", b.epoch, b.id)
}

func parseBaton(name string) (b baton, ok bool) {
	phase, rest, _ := strings.Cut(name, "-")
	epoch, id, _ := strings.Cut(rest, "-")
	b.ended, b.id = phase == "ended", id
	b.epoch, _ = strconv.Atoi(epoch)
	return b, b.String() == name
}

// claimPrefix starts the names in the work area that belong to one claim.
const claimPrefix = "claim-"

// errLookAgain means that the work area has changed since it was surveyed.
var errLookAgain = errors.New("look again")

type claim struct {
	*output
	tree
	opts    ClaimOptions
	records [][]byte // of earlier epochs

	mu       sync.Mutex
	baton    baton
	earlier  File     // the Success file of the output to replace, if any
	made     []string // directories made for the work area, deepest first
	release  func()   // nil while there is no sign of life
	segments int      // journal files so far
	broken   error    // why the journal cannot be extended
	emptied  bool     // the job's files are all in the baton, which is being removed
	over     bool
}

func (o *output) Claim(ctx context.Context, opts ClaimOptions) (Claim, error) {
	const rounds = 8 // clearing takes one; the rest are for races with other claims
	for range rounds {
		c := &claim{output: o, tree: tree{o.open(ctx)}, opts: opts, baton: baton{id: rand.Text()}}
		err := c.acquire()
		if err == nil {
			return c, nil
		}
		_ = c.withdraw() // the next claim clears what this leaves
		if !errors.Is(err, errLookAgain) && !errors.Is(err, ErrSuperseded) {
			return nil, err
		}
	}
	return nil, fmt.Errorf("cannot claim %s; if no job is writing it, remove %s", o.dir, o.area)
}

func (c *claim) acquire() error {
	held, found, err := c.findBaton()
	if err != nil {
		return err
	}
	// Whoever has files here by now can no longer win once this claim has won.
	rivals, err := c.List(c.area)
	if ignore(err, fs.ErrNotExist) != nil {
		return err
	}
	if found {
		return c.succeed(held, rivals)
	}
	return c.start(rivals)
}

func (c *claim) findBaton() (b baton, found bool, err error) {
	entries, err := c.List(c.job)
	if err != nil {
		return b, false, ignore(err, fs.ErrNotExist)
	}
	for _, entry := range entries {
		if b, ok := parseBaton(entry.Path); ok {
			return b, true, nil
		}
	}
	return b, false, cmp.Or(c.removeIfEmpty(c.job), errLookAgain)
}

// start makes the job's directory under a private name, and claims it by one rename.
func (c *claim) start(rivals []File) error {
	done, err := c.readReceipt()
	if err != nil {
		return err
	}
	c.baton.epoch, c.records, c.segments = done.Epoch+1, done.Records, 1
	dirs := []string{"", partsDir, workDir, c.baton.String()}
	if done.Epoch == 0 {
		dirs = append(dirs, c.baton.String()+"/"+stagedDir)
		if c.earlier, err = c.checkOutput(); err != nil {
			return cmp.Or(c.clearDead(rivals), err)
		}
	}
	if err := c.showLife(); err != nil {
		return err
	}
	for _, dir := range dirs {
		if err := c.Mkdir(Join(c.draft(), dir), 0o777); err != nil {
			return raced(err)
		}
	}
	first := Join(c.draft(), c.baton.String()+"/"+segmentName(0))
	if err := c.write(first, journal.Encode(c.baton.epoch, c.records...), done.Epoch > 0); err != nil {
		return raced(err)
	}
	if err := c.move(c.draft(), c.job); err != nil {
		return raced(err)
	}
	if err = cmp.Or(c.fence(c.SyncDir(c.path(""))), c.checkBaton()); err == nil {
		err = c.sweep(rivals)
	}
	if err != nil && done.Epoch == 0 {
		_ = c.clear() // the next claim clears what this leaves
	}
	return err
}

// succeed takes the job from whoever holds it, to resume it or to clear it.
func (c *claim) succeed(held baton, rivals []File) error {
	if !c.opts.Resume && !held.ended {
		if alive, err := c.Held(c.lifeSign(held.id)); err != nil || alive {
			return cmp.Or(err, Busy(c.dir))
		}
	}
	resume, err := c.canResume(held)
	if err != nil {
		return err
	}
	if err := c.showLife(); err != nil {
		return err
	}
	c.baton.ended, c.baton.epoch = held.ended, held.epoch+1
	if err := c.move(Join(c.job, held.String()), c.path("")); err != nil {
		return raced(err)
	}
	if err := c.sweep(rivals); err != nil {
		return err
	}
	if !resume {
		return cmp.Or(c.clear(), errLookAgain)
	}
	return c.fence(c.adoptJournal())
}

// canResume runs before the baton is taken, so that a refusal disturbs nobody.
func (c *claim) canResume(held baton) (bool, error) {
	if !c.opts.Resume || held.ended {
		return false, nil
	}
	unpublished, err := c.exists(Join(c.job, held.String()+"/"+stagedDir))
	if err != nil {
		return false, err
	}
	if !unpublished {
		return c.exists(Join(c.dir, Success)) // if the user has removed it, start afresh
	}
	c.earlier, err = c.checkOutput()
	return true, err
}

// checkOutput returns the Success file of an output that may be replaced, or
// the zero File if there is no output.
func (c *claim) checkOutput() (File, error) {
	dir, err := c.Stat(c.dir)
	if err != nil {
		return File{}, ignore(err, fs.ErrNotExist)
	}
	if !dir.Dir {
		return File{}, NotDirectory(c.dir)
	}
	return c.opts.CheckExisting(c.dir, c.leaves(c.dir), func(path string) bool { return c.Holds(c.dir, path) })
}

// raced recognizes the errors that another claim causes by getting there first.
func raced(err error) error {
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrExist) {
		return errLookAgain
	}
	return err
}

func (c *claim) path(rel string) string {
	return strings.TrimSuffix(Join(c.job, c.baton.String()+"/"+rel), "/")
}
func (c *claim) draft() string             { return Join(c.area, claimPrefix+c.baton.id+".draft") }
func (c *claim) lifeSign(id string) string { return Join(c.area, claimPrefix+id+".live") }

func (c *claim) showLife() (err error) {
	if c.made, err = c.mkdirAll(c.area, 0o700); err != nil {
		return fmt.Errorf("cannot write the output %s: %w", c.dir, err)
	}
	c.release, err = c.Hold(c.lifeSign(c.baton.id))
	return raced(err)
}

// sweep removes what other claims left in the work area.
func (c *claim) sweep(rivals []File) error {
	for _, entry := range rivals {
		if strings.HasPrefix(entry.Path, claimPrefix) {
			if err := c.RemoveAll(Join(c.area, entry.Path)); err != nil {
				return err
			}
		}
	}
	return nil
}

// clearDead sweeps for a claim that has not won, and so must spare the living.
func (c *claim) clearDead(rivals []File) error {
	for _, entry := range rivals {
		if !strings.HasSuffix(entry.Path, ".live") {
			continue
		}
		if alive, err := c.Held(Join(c.area, entry.Path)); err != nil || alive {
			return err
		}
	}
	return c.sweep(rivals)
}

// withdraw ends the sign of life, and removes the work area if nothing else is in it.
func (c *claim) withdraw() error {
	if c.release != nil {
		c.release()
		c.release = nil
	}
	err := cmp.Or(c.RemoveAll(c.draft()), c.RemoveAll(c.lifeSign(c.baton.id)), c.removeIfEmpty(c.area))
	for _, dir := range c.made {
		err = cmp.Or(err, c.removeIfEmpty(dir))
	}
	return err
}

func (c *claim) checkBaton() error {
	held, err := c.exists(c.path(""))
	if err == nil && !held {
		return Superseded(c.dir)
	}
	return err
}

// fence explains a failure by the loss of the baton, if that is so.
func (c *claim) fence(err error) error {
	if err == nil || c.emptied {
		return err
	}
	if lost := c.checkBaton(); errors.Is(lost, ErrSuperseded) {
		return lost
	}
	return err
}

// change runs an operation of an unfinished claim.
func (c *claim) change(op func() error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.over {
		return c.fence(fmt.Errorf("the claim on %s has ended", c.dir))
	}
	return c.fence(op())
}

func (c *claim) Epoch() int        { return c.baton.epoch }
func (c *claim) Journal() [][]byte { return c.records }

func (c *claim) Release() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.over {
		c.over = true
		_ = c.withdraw() // the next claim clears what this leaves
	}
}
