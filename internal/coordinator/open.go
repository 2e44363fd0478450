package coordinator

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/quern/quern/internal/task"
	"github.com/quern/quern/storage"
)

func (c *Coordinator) open(ctx context.Context) error {
	found, findErr := c.findInputs(ctx)
	if findErr != nil && !c.config.Resume { // a commit can be resumed without the input
		return findErr
	}
	if err := c.claimOutput(ctx, found); err != nil {
		return errors.Join(findErr, err)
	}
	c.journal = newJournal(ctx, c.store, c.Fail)
	var err error
	if c.history, err = readHistory(c.claim.Journal()); err == nil {
		err = c.begin(ctx, found, findErr)
	}
	if err != nil && len(c.claim.Journal()) > 0 {
		c.Suspend()
		return fmt.Errorf("cannot resume: %w; run without --resume to start afresh", err)
	}
	if err != nil {
		return c.Abandon(ctx, err)
	}
	return nil
}

func (c *Coordinator) claimOutput(ctx context.Context, found []foundFile) error {
	var err error
	if c.output, err = storage.OutputAt(ctx, c.config.Briefing.Settings.Output); err != nil {
		return err
	}
	options := storage.ClaimOptions{Resume: c.config.Resume, Overwrite: c.config.Overwrite, Replaceable: task.IsOutputName}
	options.Inputs = make([]storage.File, len(found))
	for i, f := range found {
		options.Inputs[i] = f.file
	}
	c.claim, err = c.output.Claim(ctx, options)
	return err
}

// begin writes the journal's header, or checks the job against it.
func (c *Coordinator) begin(ctx context.Context, found []foundFile, findErr error) error {
	now := header{Job: rand.Text(), Arguments: c.config.Arguments}
	before := c.history.header
	if before != nil {
		now.Job = before.Job
		if err := before.checkCommand(c.config); err != nil {
			return err
		}
	}
	c.config.Briefing.Job = now.Job
	if c.history.outcome != nil {
		return nil
	}
	if findErr != nil {
		return findErr
	}
	var err error
	if now.Inputs, err = c.placeInputs(ctx, found); err != nil {
		return err
	}
	if before == nil {
		c.journal.add(entry{Header: &now})
		if c.config.Foreign { // workers that outlive this process must find the same job
			return c.journal.sync(ctx)
		}
		return nil
	}
	for _, round := range c.history.rounds {
		for _, e := range round {
			c.accepted[e.Completion.Attempt] = true
		}
	}
	c.config.Log.Info("resuming the job", "tasks done", len(c.accepted))
	return before.checkInputs(now.Inputs)
}

// A header says which job a journal belongs to.
type header struct {
	Job       string
	Program   string
	Arguments []string
	Inputs    []storage.File
}

func (h *header) checkCommand(now Config) error {
	program, err := now.Program()
	if err != nil {
		return err
	}
	if h.Program != program {
		return errors.New("the program has changed since the job began")
	}
	if !slices.Equal(h.Arguments, now.Arguments) {
		return fmt.Errorf("the arguments have changed since the job began, from [%s] to [%s]",
			strings.Join(h.Arguments, " "), strings.Join(now.Arguments, " "))
	}
	return nil
}

func (h *header) checkInputs(now []storage.File) error {
	before, current := map[string]storage.File{}, map[string]bool{}
	for _, f := range h.Inputs {
		before[f.Path] = f
	}
	for _, f := range now {
		current[f.Path] = true
		if old, ok := before[f.Path]; !ok {
			return fmt.Errorf("%s has been added to the input since the job began", f.Path)
		} else if old != f {
			return fmt.Errorf("%s has changed since the job began", f.Path)
		}
	}
	for _, f := range h.Inputs {
		if !current[f.Path] {
			return fmt.Errorf("%s has been removed from the input since the job began", f.Path)
		}
	}
	if !slices.Equal(h.Inputs, now) {
		return errors.New("the input has changed since the job began")
	}
	return nil
}
