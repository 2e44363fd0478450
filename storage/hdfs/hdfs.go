// Package hdfs lets jobs read and write hdfs:// URLs. Import it for its effect:
//
//	import _ "github.com/quern/quern/storage/hdfs"
//
// It is configured as Hadoop's clients are, through HADOOP_CONF_DIR.
package hdfs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/colinmarc/hdfs/v2"

	"github.com/quern/quern/storage"
	"github.com/quern/quern/storage/internal/remote"
)

func init() { storage.Register("hdfs", &store{}) }

type store struct{ clusters remote.Cache[cluster] }

func (s *store) cluster(url string) (*cluster, error) {
	authority, _ := remote.Split(url)
	c, err := s.clusters.Get(authority, func() (*cluster, error) { return connect(authority) })
	if err != nil {
		// Not wrapped: a missing token file must not pass for a missing input.
		return nil, errors.New(url + ": " + err.Error())
	}
	return c, nil
}

func pin(url string, info fs.FileInfo) storage.File {
	if info.IsDir() {
		return storage.File{Path: url, Dir: true}
	}
	id := info.Sys().(*hdfs.FileStatus).GetFileId()
	return storage.File{Path: url, Size: info.Size(), Version: fmt.Sprintf("%d-%d", info.ModTime().UnixMilli(), id)}
}

func (s *store) Stat(_ context.Context, url string) (storage.File, error) {
	c, err := s.cluster(url)
	if err != nil {
		return storage.File{}, err
	}
	return c.Stat(url)
}

func (s *store) Walk(ctx context.Context, dir string, keep func(string, bool) bool) ([]storage.File, error) {
	c, err := s.cluster(dir)
	if err != nil {
		return nil, err
	}
	return remote.Walk(ctx, dir, keep, c.List)
}

func (s *store) Output(_ context.Context, dir string) (storage.Output, error) {
	if name(dir) == "/" {
		return nil, fmt.Errorf("%s: the output cannot be the root directory", dir)
	}
	c, err := s.cluster(dir)
	if err != nil {
		return nil, err
	}
	authority, _ := remote.Split(dir)
	return storage.NewOutput("hdfs://"+authority+name(dir), func(ctx context.Context) storage.FileSystem {
		return fileSystem{c, ctx}
	}), nil
}

func (s *store) Open(ctx context.Context, f storage.File) (storage.Reader, error) {
	c, err := s.cluster(f.Path)
	if err != nil {
		return nil, err
	}
	r := &reader{ctx: ctx, cluster: c, pinned: f}
	if r.spare, err = r.open(); err != nil {
		return nil, err
	}
	return r, nil
}

// A reader gives each section its own stream from a data node.
type reader struct {
	ctx     context.Context
	cluster *cluster
	pinned  storage.File
	spare   *hdfs.FileReader // opened, and not yet used by a section
	random  *section         // serves ReadAt
	streams []*hdfs.FileReader
}

func (r *reader) open() (*hdfs.FileReader, error) {
	if stream := r.spare; stream != nil {
		r.spare = nil
		return stream, nil
	}
	stream, err := r.cluster.client.Open(name(r.pinned.Path))
	if err != nil {
		return nil, storage.Vanished(r.pinned, describe("open", r.pinned.Path, err))
	}
	if pin(r.pinned.Path, stream.Stat()) != r.pinned {
		return nil, storage.Changed(r.pinned)
	}
	if stream.Stat().Sys().(*hdfs.FileStatus).GetEcPolicy() != nil {
		return nil, fmt.Errorf("%s is erasure-coded; copy it to a replicated directory first", r.pinned.Path)
	}
	r.streams = append(r.streams, stream)
	return stream, nil
}

func (r *reader) Section(offset, _ int64) io.Reader { return &section{reader: r, offset: offset} }

func (r *reader) ReadAt(p []byte, offset int64) (int, error) {
	r.random = cmp.Or(r.random, &section{reader: r})
	r.random.offset = offset
	return remote.ReadFull(r.random, p)
}

func (r *reader) verify() error {
	now, err := r.cluster.Stat(r.pinned.Path)
	if err == nil && now != r.pinned {
		return storage.Changed(r.pinned)
	}
	return storage.Vanished(r.pinned, err)
}

func (r *reader) Close() error {
	for _, stream := range r.streams {
		_ = stream.Close() // only read from
	}
	return r.verify()
}

type section struct {
	*reader
	stream *hdfs.FileReader
	offset int64
}

// Read relies on the client to try each replica, and then starts over with
// fresh block locations in case they have moved.
func (s *section) Read(p []byte) (n int, err error) {
	if s.offset >= s.pinned.Size {
		return 0, io.EOF
	}
	p = p[:min(int64(len(p)), s.pinned.Size-s.offset)]
	for range 3 {
		if err := s.ctx.Err(); err != nil {
			return 0, err
		}
		if s.stream == nil {
			if s.stream, err = s.open(); err != nil {
				return 0, err
			}
		}
		if _, err = s.stream.Seek(s.offset, io.SeekStart); err == nil {
			n, err = s.stream.Read(p)
		}
		if err != nil {
			_ = s.stream.Close()
			s.stream = nil
		}
		if s.offset += int64(n); n > 0 || err == nil {
			return n, nil
		}
	}
	return 0, fmt.Errorf("read %s at byte %d: no data node serves it: %s", s.pinned.Path, s.offset, err.Error())
}
