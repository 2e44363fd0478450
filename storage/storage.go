// Package storage is where a job reads its input and publishes its output.
//
// Local files are built in. Other stores register a URL scheme when their
// package is imported:
//
//	import _ "github.com/quern/quern/storage/s3"
//	import _ "github.com/quern/quern/storage/hdfs"
//
// A path is a local file name or a whole URL. Every error names its path.
package storage

import (
	"context"
	"errors"
	"io"
)

var (
	// ErrChanged means that a file differs from the version that was pinned.
	ErrChanged = errors.New("changed while the job was using it")
	// ErrSuperseded means that a later coordinator has taken the job over.
	ErrSuperseded = errors.New("another coordinator has resumed this job")
)

// A File is one version of a stored file.
type File struct {
	Path    string
	Size    int64
	Version string // modification time or ETag
	Dir     bool
	Stream  bool // a pipe or device: it has no size and can be read only once
}

// A Block is a range of a file and the hosts that hold a replica of it.
type Block struct {
	Offset, Length int64
	Hosts          []string
}

// A Store is a file system or an object store. It is safe for concurrent use.
type Store interface {
	// Stat pins path. If nothing is there, the error is fs.ErrNotExist.
	Stat(ctx context.Context, path string) (File, error)
	// Walk pins the files below dir, in byte order of their paths. It leaves
	// out each file, and everything in each directory, that keep rejects;
	// keep is given slash-separated paths relative to dir.
	Walk(ctx context.Context, dir string, keep func(rel string, isDir bool) bool) ([]File, error)
	// Blocks tells where f lies, or returns nil if no host is nearer than another.
	Blocks(ctx context.Context, f File) ([]Block, error)
	// Open reads f, or fails with ErrChanged.
	Open(ctx context.Context, f File) (Reader, error)
	// Output names the job that will publish dir. It changes nothing.
	Output(ctx context.Context, dir string) (Output, error)
}

// A Reader reads one version of a file. If the file changes, a read or at the
// latest Close fails with ErrChanged. One goroutine uses it at a time.
type Reader interface {
	io.ReaderAt
	// Section streams from offset to the end of the file. The caller expects
	// to read about length bytes, so a remote store asks for little more.
	Section(offset, length int64) io.Reader
	io.Closer
}

// An Output is a directory that will be published, and the hidden work area
// beside it where the job keeps everything until then.
type Output interface {
	// Claim makes the caller the job's coordinator. It refuses an existing
	// output that opts do not allow it to replace. Without opts.Resume it
	// clears what a dead job left, and refuses if that job is alive.
	Claim(ctx context.Context, opts ClaimOptions) (Claim, error)
	// CreatePart starts one attempt's version of the output file name, which
	// is slash-separated and relative to the output directory.
	CreatePart(ctx context.Context, name, attempt string) (Writer[Part], error)
	// CreateWork starts a file that the job itself will read: spooled input,
	// a side file, data between stages. It is never published.
	CreateWork(ctx context.Context, name string) (Writer[File], error)
}

// ClaimOptions say what a claim may do with what it finds.
type ClaimOptions struct {
	Resume    bool
	Overwrite bool
	// Replaceable reports whether a job could have written the file with this
	// relative name. Overwrite needs _SUCCESS and nothing else that fails it.
	Replaceable func(name string) bool
	// Inputs are the job's inputs; Overwrite refuses a directory that holds one.
	Inputs []File
}

// A Writer writes a file that counts only once it is finished.
type Writer[Result any] interface {
	io.Writer
	// Finish makes the file durable, but see WithLateSync. After an error
	// nothing of it remains.
	Finish() (Result, error)
	// Abort removes what was written. After Finish it does nothing.
	Abort()
}

// A Part is a finished, unpublished output file. It is plain data, which a
// worker sends to the coordinator and the coordinator keeps in its journal.
type Part struct {
	Name   string
	Size   int64
	Handle string // what the store needs to publish or drop it
}

// A Claim is a coordinator's hold on an Output. Once a later claim exists,
// methods that would change the job fail with ErrSuperseded and do no harm.
// It is safe for concurrent use.
type Claim interface {
	// Epoch is 1 for a new job and greater for each resumption.
	Epoch() int
	// Journal returns what earlier epochs appended, without any torn tail.
	Journal() [][]byte
	// Append adds records to the journal, durably and in order.
	Append(ctx context.Context, records ...[]byte) error
	// Drop removes a part that lost. Publish and Discard remove any that remain.
	Drop(ctx context.Context, part Part) error
	// Publish makes exactly these parts and an empty _SUCCESS the output,
	// removes the work area and ends the claim. If it is interrupted at any
	// point, a resumed claim completes it by calling it with the same parts.
	Publish(ctx context.Context, parts []Part) error
	// Discard removes all that the job wrote and ends the claim. An earlier
	// output stays as it was.
	Discard(ctx context.Context) error
	// Release ends the claim and leaves the job's state for a resumption.
	Release()
}
