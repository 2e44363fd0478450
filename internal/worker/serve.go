package worker

import (
	"bufio"
	"encoding/binary"
	"io"
	"net/http"
	"sync"

	"github.com/klauspost/compress/s2"

	"github.com/quern/quern/internal/disk"
	"github.com/quern/quern/internal/remote"
	"github.com/quern/quern/internal/schedule"
	"github.com/quern/quern/internal/shuffle"
	"github.com/quern/quern/internal/task"
)

// A fetchRequest asks for one partition of several maps' outputs. The reply
// has a segmentHeader for each, and then the segment as it is on disk.
type fetchRequest struct {
	Partition int
	Maps      []schedule.AttemptID
	Compress  bool
}

// A segmentHeader with a Size of 0 says that the output is gone or damaged.
type segmentHeader struct{ Size, LargestBlock, Unsorted int64 }

const (
	transferChunk = 128 << 10
	// maxServed bounds the memory and files that serving takes.
	maxServed = 32
)

// A server sends map outputs to reducers. It finds them by attempt id alone.
type server struct {
	identity remote.Identity
	scratch  string
	turns    chan struct{}
}

func newServer(identity remote.Identity, scratch string) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("POST /fetch", &server{identity, scratch, make(chan struct{}, maxServed)})
	return mux
}

var (
	sendBuffers = sync.Pool{New: func() any { return bufio.NewWriterSize(nil, transferChunk) }}
	compressors = sync.Pool{New: func() any { return s2.NewWriter(nil, s2.WriterConcurrency(1), s2.WriterBlockSize(transferChunk)) }}
)

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var request fetchRequest
	if !s.identity.Decode(w, r, &request) {
		return
	}
	select {
	case s.turns <- struct{}{}:
		defer func() { <-s.turns }()
	case <-r.Context().Done():
		return
	}
	var out io.Writer = patientWriter{w}
	if request.Compress {
		compressor := compressors.Get().(*s2.Writer)
		defer compressors.Put(compressor)
		compressor.Reset(out)
		defer compressor.Close()
		out = compressor
	}
	buffer := sendBuffers.Get().(*bufio.Writer)
	defer sendBuffers.Put(buffer)
	buffer.Reset(out)
	defer buffer.Flush()
	for _, id := range request.Maps {
		if s.send(buffer, id, request.Partition) != nil {
			return // the reducer sees a reply that is cut off
		}
	}
}

func (s *server) send(out *bufio.Writer, id schedule.AttemptID, partition int) error {
	var extent shuffle.Extent
	f, err := disk.Disk{}.Open(task.MapOutputPath(s.scratch, id))
	if err == nil {
		defer f.Close()
		extent, err = shuffle.ReadExtent(f, partition)
	}
	if err != nil {
		return binary.Write(out, binary.LittleEndian, segmentHeader{})
	}
	if err := binary.Write(out, binary.LittleEndian, segmentHeader{extent.Size, extent.LargestBlock, extent.Unsorted}); err != nil {
		return err
	}
	_, err = io.CopyN(out, io.NewSectionReader(f, extent.Offset, extent.Size), extent.Size)
	return err
}

// A patientWriter lets a reply take as long as it keeps moving.
type patientWriter struct{ w http.ResponseWriter }

func (p patientWriter) Write(b []byte) (int, error) {
	remote.ExtendWrite(p.w)
	return p.w.Write(b)
}
