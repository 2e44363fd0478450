package shuffle

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"math/rand/v2"
	"slices"
	"syscall"
)

// A Segment is a run of pairs, in memory or in a local file.
type Segment struct {
	Extent
	Seed uint32
	// Bytes is the segment itself, if Path is empty.
	Bytes []byte
	Path  string
	// Origin is what a SegmentError will call the segment.
	Origin uint64
	// Temporary says that this attempt wrote it, so damage is this host's fault.
	Temporary bool
}

// A SegmentError means that a segment is damaged or gone.
type SegmentError struct {
	Origin uint64
	Err    error
}

func (e *SegmentError) Error() string { return "read map output: " + e.Err.Error() }
func (e *SegmentError) Unwrap() error { return e.Err }

// blame says whose fault it is that the segment could not be read.
func (s Segment) blame(err error) error {
	var fileErr *fs.PathError
	switch {
	case !errors.Is(err, ErrCorrupt) && !errors.As(err, &fileErr):
		return err // none, or from Tick
	case s.Temporary || errors.Is(err, syscall.EMFILE):
		return &ScratchError{err}
	}
	return &SegmentError{s.Origin, err}
}

// bufferSize is the memory that reading the segment takes.
func (s Segment) bufferSize() int { return int(s.LargestBlock) + headerSize + slack }

// Merge opens segments as one sorted stream. If they are too many for the
// workspace's memory or open files, it first merges neighbours into temporary files.
func Merge(ws Workspace, segments []Segment) (*Merger, error) {
	count, bytes, records := unsortedRun(segments)
	if count == len(segments) && records > 0 && bytes < maxSortMemory/2 && sortMemory(int(bytes), int(records)) <= len(ws.Memory) {
		return ws.sortInMemory(segments, int(bytes), int(records))
	}
	segments, err := ws.sortIntoFiles(segments)
	for err == nil && ws.fanIn(segments) < len(segments) {
		segments, err = ws.mergePass(segments)
	}
	if err != nil {
		return nil, err
	}
	return ws.open(segments)
}

// fanIn is how many of the leading segments can be read at once. Two always can.
func (ws *Workspace) fanIn(segments []Segment) int {
	memory, files := 0, 0
	for i, s := range segments {
		if memory += s.bufferSize(); s.Path != "" {
			files++
		}
		if i >= 2 && (memory > len(ws.Memory) || files > ws.MaxOpen || i == maxReaders-1) {
			return i
		}
	}
	return len(segments)
}

// mergePass merges groups of neighbours, which keeps equal keys in order, and
// stops as soon as what is left fits a single merge.
func (ws *Workspace) mergePass(segments []Segment) ([]Segment, error) {
	var merged []Segment
	for len(segments) > 1 {
		n := ws.fanIn(segments)
		one, err := ws.mergeToFile(segments[:n])
		if err != nil {
			return nil, err
		}
		merged, segments = append(merged, one), segments[n:]
		if all := slices.Concat(merged, segments); ws.fanIn(all) == len(all) {
			return all, nil
		}
	}
	return append(merged, segments...), nil
}

func (ws *Workspace) mergeToFile(segments []Segment) (Segment, error) {
	m, err := ws.open(segments)
	if err != nil {
		return Segment{}, err
	}
	file, err := ws.writeFile(rand.Uint64(), 1, func(_ int, w *Writer) error { return m.SendTo(w) })
	if err = errors.Join(err, m.Close()); err != nil {
		return Segment{}, err
	}
	return file.segment(0), nil
}

func (ws *Workspace) open(segments []Segment) (*Merger, error) {
	m := &Merger{readers: make([]Reader, len(segments)), segments: segments}
	memory := ws.Memory
	for i, s := range segments {
		in, err := ws.openSegment(s)
		if err != nil {
			return nil, errors.Join(err, m.Close())
		}
		m.files = append(m.files, in)
		if size := s.bufferSize(); size <= len(memory) { // or else the reader allocates
			m.readers[i].buf, memory = memory[:size:size], memory[size:]
		}
		m.readers[i].Reset(in, s.Size, s.Seed, ws.Tick)
	}
	m.startTournament()
	return m, nil
}

func (ws *Workspace) openSegment(s Segment) (io.ReadCloser, error) {
	if s.Path == "" {
		return io.NopCloser(bytes.NewReader(s.Bytes)), nil
	}
	f, err := ws.Disk.Open(s.Path)
	if err != nil {
		return nil, s.blame(err)
	}
	return struct {
		io.Reader
		io.Closer
	}{io.NewSectionReader(f, s.Offset, s.Size), f}, nil
}
