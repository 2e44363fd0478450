package shuffle

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"io"

	"github.com/quern/quern/internal/short"
)

// A segment is a run of blocks, the last of which is marked:
//
//	block = size:uint32 checksum:uint32 record*
//
// Each checksum continues the one before and the first starts from a seed, so
// a block that is damaged, misplaced, missing or someone else's is noticed.
const (
	headerSize = 8
	lastBlock  = 1 << 31 // flag in the size
	blockSize  = 32 << 10
	flushSize  = 512 << 10
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func checksum(previous, size uint32, records []byte) uint32 {
	return crc32.Update(previous^size, castagnoli, records)
}

// An Extent is the place of a segment in its file.
type Extent struct {
	Offset, Size int64
	// LargestBlock lets a merge budget its memory before it reads anything.
	LargestBlock int64
	// Unsorted counts the records of a segment that is not in key order.
	Unsorted int64
}

// A Writer writes segments, one after another.
type Writer struct {
	out     io.Writer
	tick    func() error
	buf     []byte
	flushed int64  // bytes before buf
	block   int    // where in buf the open block starts
	lastKey []byte // if it is long
	last    sketch // of the last key; zero at the start of a block
	sum     uint32
	extent  Extent
}

// NewWriter returns a Writer that calls tick for each write to out.
func NewWriter(out io.Writer, tick func() error) *Writer {
	return &Writer{out: out, tick: tick}
}

// Begin starts a segment that a reader will check against seed.
func (w *Writer) Begin(seed uint32) {
	w.sum = seed
	w.extent = Extent{Offset: w.Size()}
	w.openBlock()
}

// Size is the number of bytes so far, written or buffered.
func (w *Writer) Size() int64 { return w.flushed + int64(len(w.buf)) }

// Add appends a pair to the open segment.
func (w *Writer) Add(key, value []byte) error { return w.add(key, value, 0) }

// AddTimes stores a pair once for all its times.
func (w *Writer) AddTimes(key, value []byte, times int64) error { return w.add(key, value, times-1) }

func (w *Writer) add(key, value []byte, repeats int64) error {
	buf, s := w.buf, sketchOf(key)
	switch {
	case s == w.last && (len(key) <= short.Max || bytes.Equal(key, w.lastKey)):
		buf = append(buf, 0)
	case len(key) <= short.Max && cap(buf)-len(buf) > short.Width:
		buf = short.Store(append(buf, byte(len(key)+1)), s.a, s.b, len(key))
	default:
		buf = append(binary.AppendUvarint(buf, uint64(len(key))+1), key...)
		w.lastKey = buf[len(buf)-len(key):]
	}
	if len(value) == 0 && repeats == 0 {
		buf = append(buf, 0)
	} else {
		buf = appendRest(buf, value, repeats)
	}
	w.buf, w.last = buf, s
	if len(buf)-w.block < blockSize {
		return nil
	}
	return w.nextBlock()
}

// addRecords appends whole records, to a segment that Add is not used on.
func (w *Writer) addRecords(records []byte) error {
	if w.buf = append(w.buf, records...); len(w.buf)-w.block < blockSize {
		return nil
	}
	return w.nextBlock()
}

func (w *Writer) nextBlock() error {
	err := w.sealBlock(0)
	w.openBlock()
	return err
}

// End closes the open segment.
func (w *Writer) End() (Extent, error) {
	err := w.sealBlock(lastBlock)
	w.extent.Size = w.Size() - w.extent.Offset
	return w.extent, err
}

// Flush writes out the segments that have ended.
func (w *Writer) Flush() error {
	if err := w.tick(); err != nil {
		return err
	}
	_, err := w.out.Write(w.buf)
	w.flushed += int64(len(w.buf))
	w.buf = w.buf[:0]
	return err
}

func (w *Writer) openBlock() {
	w.block, w.last = len(w.buf), sketch{}
	w.buf = append(w.buf, make([]byte, headerSize)...)
}

func (w *Writer) sealBlock(flag uint32) error {
	header, records := w.buf[w.block:], w.buf[w.block+headerSize:]
	size := uint32(len(records)) | flag
	w.sum = checksum(w.sum, size, records)
	binary.LittleEndian.PutUint32(header, size)
	binary.LittleEndian.PutUint32(header[4:], w.sum)
	w.extent.LargestBlock = max(w.extent.LargestBlock, int64(len(records)))
	if len(w.buf) < flushSize {
		return nil
	}
	return w.Flush()
}
