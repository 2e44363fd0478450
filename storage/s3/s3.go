// Package s3 lets jobs read and write s3:// and s3a:// URLs. Import it for its effect:
//
//	import _ "github.com/quern/quern/storage/s3"
//
// It is configured as the AWS command line is. Set AWS_ENDPOINT_URL for a
// compatible server.
package s3

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/quern/quern/storage"
	"github.com/quern/quern/storage/internal/remote"
)

func init() {
	s := &store{}
	storage.Register("s3", s)
	storage.Register("s3a", s)
}

type store struct{ buckets remote.Cache[bucket] }

func (s *store) bucket(ctx context.Context, url string) (*bucket, error) {
	name, _ := remote.Split(url)
	if name == "" {
		return nil, fmt.Errorf("%s names no bucket", url)
	}
	b, err := s.buckets.Get(name, func() (*bucket, error) { return connect(ctx, name) })
	return b, describe("open", url, err)
}

func (s *store) Stat(ctx context.Context, url string) (storage.File, error) {
	b, err := s.bucket(ctx, url)
	if err != nil {
		return storage.File{}, err
	}
	var notObject error
	if *key(url) != "" && !strings.HasSuffix(url, "/") {
		var f storage.File
		if f, _, notObject = b.head(ctx, url); notObject == nil {
			return f, nil
		}
	}
	// Unlike the reply to HEAD, a listing's also says why it was refused.
	prefix := key(strings.TrimSuffix(url, "/") + "/")
	page, err := b.client.ListObjectsV2(ctx, &s3.ListObjectsV2Input{Bucket: b.name, Prefix: prefix, MaxKeys: new(int32(1))})
	if err != nil {
		return storage.File{}, describe("stat", url, err)
	}
	if len(page.Contents) == 0 && *prefix != "" {
		return storage.File{}, cmp.Or(notObject, describe("stat", url, fs.ErrNotExist))
	}
	return storage.File{Path: url, Dir: true}, nil
}

func (s *store) Walk(ctx context.Context, dir string, keep func(string, bool) bool) ([]storage.File, error) {
	b, err := s.bucket(ctx, dir)
	if err != nil {
		return nil, err
	}
	files, err := remote.Walk(ctx, dir, keep, func(dir string) ([]storage.File, error) {
		return collect(b.objects(ctx, dir, new("/")))
	})
	if err == nil && len(files) == 0 {
		_, err = s.Stat(ctx, dir)
	}
	return files, err
}

func (*store) Blocks(context.Context, storage.File) ([]storage.Block, error) { return nil, nil }

func (s *store) Open(ctx context.Context, f storage.File) (storage.Reader, error) {
	b, err := s.bucket(ctx, f.Path)
	if err != nil {
		return nil, err
	}
	return &reader{ctx: ctx, bucket: b, pinned: f}, nil
}

func (s *store) Output(ctx context.Context, dir string) (storage.Output, error) {
	if dir = strings.TrimRight(dir, "/"); *key(dir) == "" {
		return nil, fmt.Errorf("%s: the output needs a name inside a bucket, as in s3://bucket/out", dir)
	}
	b, err := s.bucket(ctx, dir)
	if err != nil {
		return nil, err
	}
	return &output{bucket: b, dir: dir, area: storage.WorkArea(dir)}, nil
}
