package worker

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/klauspost/compress/s2"

	"github.com/quern/quern/internal/remote"
	"github.com/quern/quern/internal/schedule"
	"github.com/quern/quern/internal/shuffle"
	"github.com/quern/quern/internal/task"
)

// peers downloads segments from other workers.
type peers struct {
	client   *http.Client
	identity remote.Identity
	// ownHost and coordinatorHost are as they appear in addresses.
	ownHost, coordinatorHost string
	stallLimit               time.Duration
	// plainFetches counts down the fetches that will not be compressed,
	// because the last that was saved too little.
	plainFetches atomic.Int32
}

func (p *peers) download(l *landing, b *batch, moved func(context.Context) bool) error {
	host, port, _ := net.SplitHostPort(b.address)
	request := fetchRequest{Partition: l.Index, Maps: b.maps, Compress: host != p.ownHost && p.plainFetches.Add(-1) < 0}
	address := net.JoinHostPort(cmp.Or(host, p.coordinatorHost), port)

	ctx, feed, stop := watchStall(l.Context, p.stallLimit, moved)
	defer stop()
	d := &download{landing: l, wire: meter{feed: func() { feed(); _ = l.Tick() }}}
	body, err := p.identity.Post(ctx, p.client, address, "fetch", &request)
	if err == nil {
		defer body.Close()
		d.wire.Reader = body
		err = d.receive(b, request.Compress)
	}
	_, ownFault := errors.AsType[*shuffle.ScratchError](err)
	switch {
	case ownFault || l.Context.Err() != nil:
		return cmp.Or(err, l.Context.Err())
	case err != nil && errors.Is(context.Cause(ctx), errLost):
		return &task.OutcomeError{Outcome: schedule.NoInput, Err: errLost}
	case err != nil:
		err = fmt.Errorf("fetch from %s at %s: %w", b.worker, address, cmp.Or(context.Cause(ctx), err))
		return &task.OutcomeError{Outcome: schedule.FetchTimedOut, Sources: b.maps[min(d.received, len(b.maps)-1):], Err: err}
	case d.missing != nil:
		err = fmt.Errorf("%s has lost the output of %d maps", b.worker, len(d.missing))
		return &task.OutcomeError{Outcome: schedule.FetchMissing, Sources: d.missing, Err: err}
	}
	if request.Compress && d.wire.bytes > d.bytes/8*7 {
		p.plainFetches.Store(64)
	}
	return nil
}

// A download is one reply being read: into memory while that lasts, and then
// into a temporary file.
type download struct {
	*landing
	wire     meter
	received int
	bytes    int64
	missing  []schedule.AttemptID

	file     io.WriteCloser
	path     string
	fileSize int64
}

func (d *download) receive(b *batch, compressed bool) (err error) {
	var in io.Reader = &d.wire
	if compressed {
		in = s2.NewReader(in, s2.ReaderMaxBlockSize(transferChunk))
	}
	defer func() {
		if d.file != nil {
			err = errors.Join(err, d.file.Close())
		}
	}()
	for i, id := range b.maps {
		var header segmentHeader
		if err := binary.Read(in, binary.LittleEndian, &header); err != nil {
			return err
		}
		segment := &d.segments[b.indexes[i]]
		*segment = shuffle.Segment{Seed: shuffle.Seed(uint64(id), d.Index), Origin: uint64(id)}
		segment.Size, segment.LargestBlock, segment.Unsorted = header.Size, header.LargestBlock, header.Unsorted
		if header.Size <= 0 {
			d.missing = append(d.missing, id)
		} else if err := d.store(segment, in); err != nil {
			return err
		}
		d.received++
		d.bytes += header.Size
	}
	_, _ = io.CopyN(io.Discard, in, 1) // reaching the end keeps the connection
	return nil
}

func (d *download) store(segment *shuffle.Segment, in io.Reader) error {
	if segment.Bytes = d.take(segment.Size); segment.Bytes != nil {
		_, err := io.ReadFull(in, segment.Bytes)
		return err
	}
	if d.file == nil {
		file, path, err := d.Workspace.CreateTemp()
		if err != nil {
			return err
		}
		d.file, d.path = file, path
	}
	segment.Path, segment.Offset = d.path, d.fileSize
	d.fileSize += segment.Size
	_, err := io.CopyN(d.file, in, segment.Size)
	return err
}

// A meter counts what is read through it, and calls feed for each read.
type meter struct {
	io.Reader
	bytes int64
	feed  func()
}

func (m *meter) Read(p []byte) (int, error) {
	n, err := m.Reader.Read(p)
	m.bytes += int64(n)
	m.feed()
	return n, err
}
