package hdfs

import (
	"cmp"
	"time"

	"github.com/colinmarc/hdfs/v2"

	"github.com/quern/quern/storage"
	"github.com/quern/quern/storage/internal/remote"
)

// A writer steers a file's blocks around stopped data nodes. The name node goes
// on offering such a node for ten minutes, and the client can neither exclude
// it nor go on after meeting it. So the file is closed after each block, and
// reopened until a pipeline of live nodes comes up.
type writer struct {
	*cluster
	url  string
	file *hdfs.FileWriter // nil between blocks
	size int64
}

func (f fileSystem) Create(url string) (storage.NewFile, error) {
	file, err := f.client.CreateFile(name(url), f.replication, f.blockSize, 0o666&^f.umask)
	if err != nil {
		return nil, describe("create", url, err)
	}
	return &writer{cluster: f.cluster, url: url, file: file}, nil
}

func (w *writer) Write(p []byte) (written int, err error) {
	for written < len(p) && err == nil {
		n, used := 1, w.size%w.blockSize
		if used == 0 {
			err = w.startBlock(p[written])
		} else {
			n, err = w.file.Write(p[written:][:min(int64(len(p)-written), w.blockSize-used)])
		}
		written, w.size = written+n, w.size+int64(n)
		if err == nil && w.size%w.blockSize == 0 {
			err = cmp.Or(w.Sync(), w.Close())
		}
	}
	return written, describe("write", w.url, err)
}

// startBlock writes a block's first byte, which sets its pipeline up.
func (w *writer) startBlock(first byte) (err error) {
	const tries = 50 // ample even if two in three pipelines hold the stopped node
	for range tries {
		if w.file == nil {
			if w.file, err = w.client.Append(name(w.url)); err != nil {
				return err
			}
		}
		if _, err = w.file.Write([]byte{first}); !hdfs.IsErrWritePipelineFailed(err) {
			return err
		}
		abandoned := w.file
		w.file = nil
		if err := abandoned.Abandon(); err != nil {
			return err
		}
		if _, err := w.client.RecoverLease(name(w.url)); err != nil {
			return err
		}
	}
	return err
}

func (w *writer) Sync() error {
	if w.file == nil {
		return nil
	}
	return describe("sync", w.url, w.file.Sync())
}

// Close waits until the name node has heard from the data nodes.
func (w *writer) Close() error {
	file := w.file
	if w.file = nil; file == nil {
		return nil
	}
	err := file.Close()
	for pause := time.Millisecond; hdfs.IsErrReplicating(err) && pause < remote.IdleTimeout; pause *= 2 {
		time.Sleep(pause)
		err = file.Close()
	}
	if err != nil {
		return describe("close", w.url, err)
	}
	return nil
}
