package input

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"sync"

	"github.com/quern/quern/storage"
)

const (
	maxPrefetchedFile  = 1 << 20
	maxPrefetchedBytes = 8 << 20
)

// Open reads the file that p is a piece of. Every format opens files this way,
// so as to find what Prefetch has fetched.
func Open(ctx context.Context, p Piece) (storage.Reader, error) {
	if ahead, ok := ctx.Value(prefetcherKey{}).(*prefetcher); ok {
		if f := ahead.take(p.File); f != nil {
			<-f.done
			if f.err != nil {
				return nil, f.err
			}
			return memoryFile{bytes.NewReader(f.data)}, nil
		}
	}
	return openFile(ctx, p.File)
}

func openFile(ctx context.Context, f storage.File) (storage.Reader, error) {
	store, err := storage.For(f.Path)
	if err != nil {
		return nil, err
	}
	stored, err := store.Open(ctx, f)
	if errors.Is(err, fs.ErrPermission) {
		return nil, &FinalError{err}
	}
	return stored, err
}

// Probe checks that f can be read, and is the version that was pinned.
func Probe(ctx context.Context, f storage.File) error {
	stored, err := openFile(ctx, f)
	if err != nil {
		return err
	}
	return readAndClose(stored, f, make([]byte, min(f.Size, 1)))
}

// Prefetch starts to fetch the split's small remote files, a bounded number
// ahead of a reader that opens the pieces in order under the returned context.
// Calling stop ends the fetches and waits for them.
func Prefetch(ctx context.Context, split Split) (_ context.Context, stop func()) {
	var files []storage.File
	for _, p := range split.Pieces {
		if _, remote := storage.Scheme(p.File.Path); remote && p.Length == p.File.Size && p.Length <= maxPrefetchedFile {
			files = append(files, p.File)
		}
	}
	if len(files) < 2 {
		return ctx, func() {}
	}
	fetchCtx, cancel := context.WithCancel(ctx)
	ahead := &prefetcher{ctx: fetchCtx, waiting: files}
	ahead.startFetches()
	return context.WithValue(ctx, prefetcherKey{}, ahead), func() {
		ahead.mu.Lock()
		ahead.waiting, ahead.started = nil, nil
		ahead.mu.Unlock()
		cancel()
		ahead.running.Wait()
	}
}

type prefetcherKey struct{}

type prefetcher struct {
	ctx     context.Context
	running sync.WaitGroup

	mu           sync.Mutex
	waiting      []storage.File
	started      []*fetch
	startedBytes int64
}

type fetch struct {
	file storage.File
	done chan struct{} // closed once data and err are set
	data []byte
	err  error
}

// take returns the fetch of file, if one has started, and forgets the fetches
// before it, which the reader has passed over.
func (p *prefetcher) take(file storage.File) *fetch {
	p.mu.Lock()
	defer p.mu.Unlock()
	var freed int64
	for i, f := range p.started {
		freed += f.file.Size
		if f.file == file {
			clear(p.started[:i+1])
			p.started = p.started[i+1:]
			p.startedBytes -= freed
			p.startFetches()
			return f
		}
	}
	return nil
}

func (p *prefetcher) startFetches() {
	for len(p.waiting) > 0 && len(p.started) < maxInFlight && p.startedBytes+p.waiting[0].Size <= maxPrefetchedBytes {
		f := &fetch{file: p.waiting[0], done: make(chan struct{})}
		p.waiting, p.started = p.waiting[1:], append(p.started, f)
		p.startedBytes += f.file.Size
		p.running.Go(func() {
			defer close(f.done)
			f.data = make([]byte, f.file.Size)
			stored, err := openFile(p.ctx, f.file)
			if f.err = err; err == nil {
				f.err = readAndClose(stored, f.file, f.data)
			}
		})
	}
}

// readAndClose fills data from the start of f, which stored reads.
func readAndClose(stored storage.Reader, f storage.File, data []byte) error {
	_, err := io.ReadFull(&storedReader{reader: stored.Section(0, int64(len(data))), file: f}, data)
	// A change, which Close reports, explains any other error.
	return cmp.Or(stored.Close(), err)
}

// A memoryFile is a storage.Reader of a file that has been read already.
type memoryFile struct{ *bytes.Reader }

func (f memoryFile) Section(offset, _ int64) io.Reader {
	return io.NewSectionReader(f, offset, f.Size()-offset)
}

func (memoryFile) Close() error { return nil }
