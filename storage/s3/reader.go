package s3

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/quern/quern/storage"
	"github.com/quern/quern/storage/internal/remote"
)

const (
	slackBytes = 64 << 10 // asked for beyond a section's length, to finish its last record
	maxStalls  = 5        // broken streams in a row that brought nothing
)

// A reader makes ranged requests, each of which insists on the pinned ETag.
type reader struct {
	ctx      context.Context
	bucket   *bucket
	pinned   storage.File
	sections []*section
}

func (r *reader) Section(offset, length int64) io.Reader {
	s := &section{reader: r, offset: offset, end: offset + min(length, r.pinned.Size) + slackBytes, stride: slackBytes}
	r.sections = append(r.sections, s)
	return s
}

func (r *reader) ReadAt(p []byte, offset int64) (int, error) {
	s := section{reader: r, offset: offset, end: offset + int64(len(p))}
	defer s.hangUp()
	return remote.ReadFull(&s, p)
}

func (r *reader) Close() error {
	for _, s := range r.sections {
		s.hangUp()
	}
	if r.pinned.Size > 0 {
		return nil
	}
	// An empty object is never requested, so nothing has checked it yet.
	now, _, err := r.bucket.head(r.ctx, r.pinned.Path)
	if err == nil && now != r.pinned {
		return storage.Changed(r.pinned)
	}
	return storage.Vanished(r.pinned, err)
}

type section struct {
	*reader
	body        io.ReadCloser // nil between requests
	offset, end int64         // what is left of the current range
	stride      int64         // doubles with each further range
}

func (s *section) Read(p []byte) (n int, err error) {
	if s.offset >= s.pinned.Size {
		return 0, io.EOF
	}
	for range maxStalls {
		if s.body == nil {
			if err := s.request(); err != nil {
				return 0, err
			}
		}
		n, err = s.body.Read(p)
		if s.offset += int64(n); err != nil || s.offset == s.end {
			s.hangUp()
		}
		if n > 0 || err == nil {
			return n, nil
		}
	}
	// Not wrapped: an EOF of the stream must not pass for the end of the object.
	return 0, fmt.Errorf("read %s at byte %d: the connection keeps breaking: %s", s.pinned.Path, s.offset, err.Error())
}

func (s *section) request() error {
	if s.offset >= s.end {
		s.stride *= 2
		s.end = s.offset + s.stride
	}
	s.end = min(s.end, s.pinned.Size)
	out, err := s.bucket.client.GetObject(s.ctx, &s3.GetObjectInput{
		Bucket: s.bucket.name, Key: key(s.pinned.Path), IfMatch: &s.pinned.Version,
		Range: new(fmt.Sprintf("bytes=%d-%d", s.offset, s.end-1)),
	})
	switch err = describe("read", s.pinned.Path, err); {
	case err == nil:
		s.body = out.Body
		return nil
	case errors.Is(err, errCondition):
		return storage.Changed(s.pinned)
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New(err.Error())
	}
	return storage.Vanished(s.pinned, err)
}

func (s *section) hangUp() {
	if s.body != nil {
		_ = s.body.Close() // only read from
		s.body = nil
	}
}
