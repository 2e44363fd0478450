package parquet

import (
	"io"

	pq "github.com/parquet-go/parquet-go"

	"github.com/quern/quern/internal/codec"
	"github.com/quern/quern/internal/output"
)

func init() {
	output.Register(output.Format{
		Name:       output.ParquetName,
		Extension:  output.ParquetExtension,
		Compressed: true,
		Check:      output.CheckColumns,
		New:        newFileWriter,
	})
}

// Sizes before compression. A row group stays in memory until it is full.
const (
	writeBatchBytes    = 16 << 10
	writePageBytes     = 128 << 10
	writeRowGroupBytes = 16 << 20
)

type fileWriter struct {
	file       *pq.GenericWriter[any]
	row        *output.Row
	columns    []shredder
	batch      writeBatch
	groupBytes int
	err        error // final, since some columns may hold a part of the row
}

func newFileWriter(to io.Writer, key, value *codec.Schema) output.Writer {
	w := &fileWriter{row: output.NewRow(key, value)}
	var root pq.Node
	w.columns, root = w.batch.newGroup(output.Columns(key, value), 0)
	w.file = pq.NewGenericWriter[any](to, pq.NewSchema("quern", root),
		pq.Compression(&pq.Snappy), pq.PageBufferSize(writePageBytes), pq.WriteBufferSize(256<<10))
	return w
}

func (w *fileWriter) Add(key, value []byte) error {
	if w.err == nil {
		w.err = w.add(key, value)
	}
	return w.err
}

func (w *fileWriter) add(key, value []byte) error {
	if err := w.row.Read(key, value); err != nil {
		return err
	}
	for i := range w.columns {
		c := &w.columns[i]
		if err := c.shred(w.row.Side(&c.Column), levels{}); err != nil {
			return w.row.Unwritable(&c.Column, err)
		}
	}
	if w.batch.size() < writeBatchBytes {
		return nil
	}
	return w.flushBatch()
}

func (w *fileWriter) flushBatch() error {
	w.groupBytes += w.batch.size()
	for i, column := range w.file.ColumnWriters() {
		if _, err := column.WriteRowValues(w.batch.leaves[i]); err != nil {
			return err
		}
	}
	w.batch.reset()
	if w.groupBytes < writeRowGroupBytes {
		return nil
	}
	w.groupBytes = 0
	return w.file.Flush()
}

func (w *fileWriter) Close() error {
	if w.err == nil && w.batch.size() > 0 {
		w.err = w.flushBatch()
	}
	if w.err != nil {
		return w.err
	}
	return w.file.Close()
}

// A writeBatch holds whole rows, column by column, since the library is slow to
// take them one at a time.
type writeBatch struct {
	leaves [][]pq.Value
	values int
	bytes  []byte // that values point to
}

func (b *writeBatch) add(leaf int, v pq.Value, at levels) {
	b.leaves[leaf] = append(b.leaves[leaf], v.Level(at.repetition, at.definition, leaf))
	b.values++
}

// keep returns a copy of data that lasts until reset.
func (b *writeBatch) keep(data []byte) []byte {
	b.bytes = append(b.bytes, data...)
	return b.bytes[len(b.bytes)-len(data):]
}

func (b *writeBatch) size() int { return 8*b.values + len(b.bytes) }

func (b *writeBatch) reset() {
	for i := range b.leaves {
		b.leaves[i] = b.leaves[i][:0]
	}
	b.values, b.bytes = 0, b.bytes[:0]
}
