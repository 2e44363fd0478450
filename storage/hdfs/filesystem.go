package hdfs

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"strings"
	"time"

	"github.com/colinmarc/hdfs/v2"

	"github.com/quern/quern/storage"
	"github.com/quern/quern/storage/internal/remote"
)

// A fileSystem is a cluster as storage.NewOutput uses it.
type fileSystem struct {
	*cluster
	ctx context.Context
}

func (c *cluster) Stat(url string) (storage.File, error) {
	info, err := c.client.Stat(name(url))
	if err != nil {
		return storage.File{}, describe("stat", url, err)
	}
	return pin(url, info), nil
}

func (c *cluster) List(dir string) ([]storage.File, error) {
	infos, err := c.client.ReadDir(name(dir))
	files := make([]storage.File, len(infos))
	for i, info := range infos {
		files[i] = pin(info.Name(), info)
	}
	return files, describe("list", dir, err)
}

// Holds disregards the authority, as one cluster goes by many names.
func (fileSystem) Holds(dir, url string) bool {
	scheme, _ := storage.Scheme(url)
	return scheme == "hdfs" && strings.HasPrefix(name(url)+"/", name(dir)+"/")
}

func (f fileSystem) ReadFile(url string) ([]byte, error) {
	file, err := f.Stat(url)
	if err != nil {
		return nil, err
	}
	r, data := &reader{ctx: context.WithoutCancel(f.ctx), cluster: f.cluster, pinned: file}, make([]byte, file.Size)
	_, err = r.ReadAt(data, 0)
	return data, cmp.Or(err, r.Close())
}

// Append is refused because a file that a dead writer left open hides its last bytes.
func (fileSystem) Append(string, []byte) error { return errors.ErrUnsupported }

// SyncDir has nothing to do: the name node logs each change before it answers.
func (fileSystem) SyncDir(string) error { return nil }

func (f fileSystem) Mkdir(url string, perm fs.FileMode) error {
	return describe("mkdir", url, f.client.Mkdir(name(url), perm&^f.umask))
}

func (f fileSystem) Rename(from, to string) error {
	err := f.client.Rename(name(from), name(to))
	var thrown hdfs.Error // a plain IOException, which only its text tells apart
	if errors.As(err, &thrown) && strings.Contains(thrown.Message(), "is not empty") {
		err = fs.ErrExist
	}
	return describe("rename", from, err)
}

func (f fileSystem) Remove(url string) error {
	return describe("remove", url, f.client.Remove(name(url)))
}

func (f fileSystem) RemoveAll(url string) error {
	return describe("remove", url, f.client.RemoveAll(name(url)))
}

func (f fileSystem) Hold(url string) (release func(), err error) {
	file, err := f.Create(url)
	if err != nil {
		return nil, err
	}
	if err := file.Close(); err != nil {
		return nil, err
	}
	return remote.KeepLease(func() { _ = f.client.Chtimes(name(url), time.Now(), time.Now()) }), nil
}

func (f fileSystem) Held(url string) (bool, error) {
	return remote.LeaseAlive(f.ctx, func() (string, error) {
		file, err := f.Stat(url)
		return file.Version, err
	})
}
