package shuffle

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"path/filepath"
	"sync"

	"github.com/quern/quern/internal/disk"
)

// A partitioned file is one segment for each partition, then an index, so that
// nobody has to keep M times R offsets in memory. Entries are in reverse
// order, which lets a reader find one from the file's size alone:
//
//	entry = offset:uint64 size:uint64 largestBlock:uint32 unsorted:uint32 checksum:uint32
const indexEntrySize = 28

// Seed is the checksum seed of one partition in the file with the given id.
func Seed(id uint64, partition int) uint32 { return uint32(mix(id, uint64(partition))) }

// ReadExtent looks partition up in the index of a partitioned file.
func ReadExtent(f *disk.File, partition int) (Extent, error) {
	info, err := f.Stat()
	if err != nil {
		return Extent{}, err
	}
	var entry [indexEntrySize]byte
	at := info.Size() - int64(partition+1)*indexEntrySize
	if partition < 0 || at < 0 {
		return Extent{}, ErrCorrupt
	}
	if _, err := f.ReadAt(entry[:], at); err != nil {
		return Extent{}, err
	}
	if checksum(0, uint32(partition), entry[:24]) != binary.LittleEndian.Uint32(entry[24:]) {
		return Extent{}, ErrCorrupt
	}
	return Extent{
		Offset:       int64(binary.LittleEndian.Uint64(entry[:])),
		Size:         int64(binary.LittleEndian.Uint64(entry[8:])),
		LargestBlock: int64(binary.LittleEndian.Uint32(entry[16:])),
		Unsorted:     int64(binary.LittleEndian.Uint32(entry[20:])),
	}, nil
}

// smallSegment is the most bytes that cost less to copy than to open again.
const smallSegment = 64 << 10

// OpenSegment finds partition in the partitioned file that was written to path
// under the given id. A small one is read at once, if take gives memory for it.
func OpenSegment(d disk.Disk, path string, id uint64, partition int, take func(size int64) []byte) (s Segment, err error) {
	f, err := d.Open(path)
	if err != nil {
		return s, err
	}
	s.Seed = Seed(id, partition)
	if s.Extent, err = ReadExtent(f, partition); err == nil && s.Size <= smallSegment && take != nil {
		s.Bytes = take(s.Size)
	}
	if s.Bytes == nil {
		s.Path = path
	} else {
		_, err = f.ReadAt(s.Bytes, s.Offset)
	}
	return s, errors.Join(err, f.Close())
}

// A scratchFile is a temporary file whose every failure is a ScratchError.
type scratchFile struct{ *disk.File }

// CreateTemp makes a file in the workspace and returns it with its path.
func (ws *Workspace) CreateTemp() (w io.WriteCloser, path string, err error) {
	if err := ws.MakeDir(); err != nil {
		return nil, "", err
	}
	path = filepath.Join(ws.Dir, fmt.Sprintf("%016x.tmp", rand.Uint64()))
	f, err := ws.Disk.Create(path, 0o600)
	return scratchFile{f}, path, scratchError(err)
}

func (f scratchFile) Write(p []byte) (int, error) {
	n, err := f.File.Write(p)
	return n, scratchError(err)
}

func (f scratchFile) Close() error { return scratchError(f.File.Close()) }

func scratchError(err error) error {
	if err == nil {
		return nil
	}
	return &ScratchError{err}
}

// A partitionedFile is one that has been written in a workspace.
type partitionedFile struct {
	path    string
	id      uint64
	extents []Extent
}

func (f partitionedFile) segment(partition int) Segment {
	return Segment{Path: f.path, Extent: f.extents[partition], Seed: Seed(f.id, partition), Temporary: true}
}

type writeBuffer [flushSize + 2*blockSize]byte

var writeBuffers = sync.Pool{New: func() any { return new(writeBuffer) }}

// writeFile writes a partitioned file, calling fill for each partition in turn.
func (ws *Workspace) writeFile(id uint64, partitions int, fill func(partition int, w *Writer) error) (file partitionedFile, err error) {
	out, path, err := ws.CreateTemp()
	if err != nil {
		return partitionedFile{}, err
	}
	defer func() { err = errors.Join(err, out.Close()) }() // fill may panic, in a combiner
	file = partitionedFile{path: path, id: id, extents: make([]Extent, partitions)}
	w := NewWriter(out, ws.Tick)
	buf := writeBuffers.Get().(*writeBuffer)
	defer writeBuffers.Put(buf)
	w.buf = buf[:0]
	for p := 0; p < partitions && err == nil; p++ {
		w.Begin(Seed(id, p))
		if err = fill(p, w); err == nil {
			file.extents[p], err = w.End()
		}
	}
	if err == nil {
		w.buf = appendIndex(w.buf, file.extents)
		err = w.Flush()
	}
	return file, err
}

func appendIndex(dst []byte, extents []Extent) []byte {
	for p := len(extents) - 1; p >= 0; p-- {
		start := len(dst)
		dst = binary.LittleEndian.AppendUint64(dst, uint64(extents[p].Offset))
		dst = binary.LittleEndian.AppendUint64(dst, uint64(extents[p].Size))
		dst = binary.LittleEndian.AppendUint32(dst, uint32(extents[p].LargestBlock))
		dst = binary.LittleEndian.AppendUint32(dst, uint32(extents[p].Unsorted))
		dst = binary.LittleEndian.AppendUint32(dst, checksum(0, uint32(p), dst[start:]))
	}
	return dst
}
