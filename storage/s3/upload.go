package s3

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/quern/quern/storage"
	"github.com/quern/quern/storage/internal/remote"
)

// An upload is a multipart upload, which any process can complete or abort.
// As JSON it is a Part's Handle.
type upload struct {
	ID    string
	Token string // becomes the object's metadata, to tell who wrote it
	ETags []string
}

const (
	tokenKey  = "quern-upload"
	maxChunks = 10_000
)

// chunkBytes is the size of an upload's next chunk, and so a writer's memory:
// S3's least for the first 5 GiB, then growing so as to reach 268 GiB in all.
func chunkBytes(sent int) int { return (1 + sent/1000) * 5 << 20 }

func parseHandle(part storage.Part) (u upload, err error) {
	if err := json.Unmarshal([]byte(part.Handle), &u); err != nil {
		return u, fmt.Errorf("the handle of %s: %w", part.Name, err)
	}
	return u, nil
}

// wrote reports whether u made the object at url.
func (b *bucket) wrote(ctx context.Context, url string, u upload) (bool, error) {
	_, metadata, err := b.head(ctx, url)
	return err == nil && metadata[tokenKey] == u.Token, unlessMissing(err)
}

// complete makes u the object at url, in place of the one with the given ETag.
// It can be repeated.
func (b *bucket) complete(ctx context.Context, url, etag string, u upload) error {
	chunks := make([]types.CompletedPart, len(u.ETags))
	for i := range chunks {
		chunks[i] = types.CompletedPart{PartNumber: new(int32(i + 1)), ETag: &u.ETags[i]}
	}
	in := &s3.CompleteMultipartUploadInput{
		Bucket: b.name, Key: key(url), UploadId: &u.ID, MultipartUpload: &types.CompletedMultipartUpload{Parts: chunks},
	}
	in.IfMatch, in.IfNoneMatch = conditions(etag)
	_, err := b.client.CompleteMultipartUpload(ctx, in)
	if err != nil {
		if ours, headErr := b.wrote(ctx, url, u); ours || headErr != nil {
			return headErr
		}
	}
	return describe("complete the upload of", url, err)
}

func (b *bucket) abort(ctx context.Context, url, id string) error {
	_, err := b.client.AbortMultipartUpload(ctx, &s3.AbortMultipartUploadInput{Bucket: b.name, Key: key(url), UploadId: &id})
	return unlessMissing(describe("abort the upload of", url, err))
}

// uploadsOf returns the IDs of the unfinished uploads to url.
func (b *bucket) uploadsOf(ctx context.Context, url string) (ids []string, err error) {
	pages := s3.NewListMultipartUploadsPaginator(b.client, &s3.ListMultipartUploadsInput{Bucket: b.name, Prefix: key(url)})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, describe("list the uploads of", url, err)
		}
		for _, u := range page.Uploads {
			if *u.Key == *key(url) {
				ids = append(ids, *u.UploadId)
			}
		}
	}
	return ids, nil
}

func (o *output) CreatePart(ctx context.Context, name, _ string) (storage.Writer[storage.Part], error) {
	if err := storage.CheckPartName(name); err != nil {
		return nil, err
	}
	return create(ctx, o, partNotes+name, func(w *writer[storage.Part]) (storage.Part, error) {
		handle, err := json.Marshal(w.upload)
		return storage.Part{Name: name, Size: w.size, Handle: string(handle)}, err
	})
}

func (o *output) CreateWork(ctx context.Context, name string) (storage.Writer[storage.File], error) {
	if err := storage.CheckWorkName(name); err != nil {
		return nil, err
	}
	return create(ctx, o, workNotes+name, func(w *writer[storage.File]) (storage.File, error) {
		earlier, _, err := o.head(ctx, w.url)
		if unlessMissing(err) != nil {
			return storage.File{}, err
		}
		if err := o.complete(ctx, w.url, earlier.Version, w.upload); err != nil {
			return storage.File{}, err
		}
		f, _, err := o.head(ctx, w.url)
		return f, err
	})
}

type writer[Result any] struct {
	*output
	ctx       context.Context
	job, note string
	url       string
	upload    upload
	chunk     []byte
	size      int64
	err       error // why nothing more can be written
	settled   bool  // finished or aborted
	result    func(*writer[Result]) (Result, error)
}

// create leaves a note of the upload before it starts one, because not every
// server can list the uploads below a prefix.
func create[Result any](ctx context.Context, o *output, note string, result func(*writer[Result]) (Result, error)) (storage.Writer[Result], error) {
	now, err := o.peek(ctx)
	if err != nil || now.Phase != running {
		return nil, cmp.Or(err, storage.Unclaimed(o.dir))
	}
	w := &writer[Result]{output: o, ctx: ctx, job: now.Job, note: note, result: result, upload: upload{Token: rand.Text()}}
	w.url, _ = o.noted(w.job, note)
	// Cancelling these could start an upload without learning its ID.
	uncancelled := context.WithoutCancel(ctx)
	if _, err := o.put(uncancelled, o.path(w.job, note), "", nil, nil); err != nil {
		return nil, err
	}
	out, err := o.client.CreateMultipartUpload(uncancelled, &s3.CreateMultipartUploadInput{
		Bucket: o.name, Key: key(w.url), Metadata: map[string]string{tokenKey: w.upload.Token},
	})
	if err != nil {
		return nil, describe("create", w.url, err)
	}
	w.upload.ID = *out.UploadId
	if err := w.checkJob(); err != nil {
		w.Abort()
		return nil, err
	}
	return w, nil
}

// checkJob fails if the job has stopped running. If it has not, its clean-up
// is yet to come, and will find whatever was written before this call.
func (w *writer[Result]) checkJob() error {
	now, err := w.peek(w.ctx)
	if err == nil && (now.Job != w.job || now.Phase != running) {
		return storage.Unclaimed(w.dir)
	}
	return err
}

func (w *writer[Result]) Write(p []byte) (written int, err error) {
	for written < len(p) && w.err == nil {
		room := chunkBytes(len(w.upload.ETags)) - len(w.chunk)
		if room == 0 {
			w.err = w.send()
			continue
		}
		piece := p[written:min(len(p), written+room)]
		if len(w.chunk)+len(piece) > max(cap(w.chunk), 1<<20) { // one last allocation
			w.chunk = append(make([]byte, 0, len(w.chunk)+room), w.chunk...)
		}
		w.chunk = append(w.chunk, piece...)
		written += len(piece)
	}
	w.size += int64(written)
	return written, w.err
}

func (w *writer[Result]) send() error {
	if len(w.upload.ETags) == maxChunks {
		return fmt.Errorf("%s is too large for one upload; use more reducers", w.url)
	}
	out, err := w.client.UploadPart(w.ctx, &s3.UploadPartInput{
		Bucket: w.name, Key: key(w.url), UploadId: &w.upload.ID,
		PartNumber: new(int32(len(w.upload.ETags) + 1)), Body: bytes.NewReader(w.chunk),
	})
	if err != nil {
		return describe("write", w.url, err)
	}
	w.upload.ETags, w.chunk = append(w.upload.ETags, *out.ETag), w.chunk[:0]
	return nil
}

func (w *writer[Result]) Finish() (result Result, err error) {
	defer w.Abort()
	if err = w.err; err == nil {
		err = w.send() // even if empty: an upload needs one chunk
	}
	if err == nil {
		result, err = w.result(w)
	}
	if err == nil {
		err = w.checkJob()
	}
	w.settled = w.settled || err == nil
	return result, err
}

// Abort may fail unnoticed, as the job's clean-up repeats it.
func (w *writer[Result]) Abort() {
	w.chunk, w.err = nil, describe("write", w.url, fs.ErrClosed)
	if w.settled {
		return
	}
	w.settled = true
	ctx, cancel := context.WithTimeout(context.WithoutCancel(w.ctx), remote.DialTimeout)
	defer cancel()
	if w.abort(ctx, w.url, w.upload.ID) != nil {
		return
	}
	if ours, _ := w.wrote(ctx, w.url, w.upload); ours {
		_ = w.remove(ctx, w.url)
	}
	// Only once the job is gone can no other attempt need the note.
	if now, err := w.peek(ctx); err == nil && now.Job != w.job {
		_ = w.remove(ctx, w.path(w.job, w.note))
	}
}

func lost(err error) bool { return errors.Is(err, errCondition) || errors.Is(err, fs.ErrNotExist) }
