package s3

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/quern/quern/storage"
	"github.com/quern/quern/storage/internal/journal"
)

// An output keeps its work area under a prefix beside it:
//
//	.NAME.quern/state            replaced only by conditional writes; removed last
//	.NAME.quern/JOB/journal/N    each created exclusively
//	.NAME.quern/JOB/live/OWNER   a coordinator's lease
//	.NAME.quern/JOB/work/        work files
//	.NAME.quern/JOB/uploads/     a note of each key that may have unfinished uploads
//
// Parts are uploads to their final keys, invisible until they are completed.
type output struct {
	*bucket
	dir, area string
}

const (
	partNotes = "uploads/parts/"
	workNotes = "uploads/work/"
)

func (o *output) statePath() string           { return o.area + "/state" }
func (o *output) path(job, rel string) string { return o.area + "/" + job + "/" + rel }

// noted returns the URL that a note is about, if rel is a note.
func (o *output) noted(job, rel string) (url string, ok bool) {
	if name, ok := strings.CutPrefix(rel, partNotes); ok {
		return o.dir + "/" + name, true
	}
	name, ok := strings.CutPrefix(rel, workNotes)
	return o.path(job, "work/"+name), ok
}

type phase string

const (
	running    phase = "running"
	publishing phase = "publishing" // past the point of no return
	published  phase = "published"
	discarded  phase = "discarded"
)

// A summary is the part of the state that is also its object's metadata.
type summary struct {
	Job, Owner string // random, for each job and each claim
	Phase      phase
}

type state struct {
	summary
	Parts   []storage.Part    // from publishing on
	Earlier map[string]string // the ETag of each file that they replace

	epoch   int
	records [][]byte // the journal, once published: its objects are then removed
	etag    string
}

// peek returns the zero summary if there is no job.
func (o *output) peek(ctx context.Context) (summary, error) {
	_, m, err := o.head(ctx, o.statePath())
	return summary{m["job"], m["owner"], phase(m["phase"])}, unlessMissing(err)
}

// owns fails unless mine is still the job's owner. If the job is gone
// altogether, it takes back the objects that the caller has just written.
func (o *output) owns(ctx context.Context, mine summary, written ...string) error {
	now, err := o.peek(ctx)
	if err != nil || now.Owner == mine.Owner {
		return err
	}
	if now.Job != mine.Job {
		for _, url := range written {
			_ = o.remove(ctx, url) // being superseded is the news that matters
		}
	}
	return storage.Superseded(o.dir)
}

// load returns the zero state if there is no job.
func (o *output) load(ctx context.Context) (s state, err error) {
	data, etag, err := o.get(ctx, o.statePath())
	if err != nil {
		return s, unlessMissing(err)
	}
	stored, err := journal.Decode(data)
	if err == nil && (len(stored.Records) == 0 || json.Unmarshal(stored.Records[0], &s) != nil) {
		err = errors.New("it is damaged")
	}
	if err != nil {
		return s, fmt.Errorf("%s: %w; remove %s to start afresh", o.statePath(), err, o.area)
	}
	s.epoch, s.records, s.etag = stored.Epoch, stored.Records[1:], etag
	return s, nil
}

// save replaces the state that s was derived from, or fails with ErrSuperseded.
func (o *output) save(ctx context.Context, s state) (state, error) {
	head, err := json.Marshal(s)
	if err != nil {
		return s, err
	}
	data := journal.Encode(s.epoch, append([][]byte{head}, s.records...)...)
	s.etag, err = o.put(ctx, o.statePath(), s.etag, data, map[string]string{"job": s.Job, "owner": s.Owner, "phase": string(s.Phase)})
	if lost(err) {
		err = storage.Superseded(o.dir)
	}
	return s, err
}
