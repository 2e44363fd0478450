package parquet

import (
	"io"

	"github.com/klauspost/compress/s2"
	pq "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress/snappy"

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
	cells      []output.Cell // of the columns
	batch      writeBatch
	groupBytes int
	err        error // final, since some columns may hold a part of the row
}

func newFileWriter(to io.Writer, key, value *codec.Schema) output.Writer {
	w := &fileWriter{row: output.NewRow(key, value)}
	var root pq.Node
	w.columns, root = w.batch.newGroup(output.Columns(key, value), 0)
	for _, c := range w.columns {
		w.cells = append(w.cells, w.row.Cell(c.Column))
	}
	w.file = pq.NewGenericWriter[any](to, pq.NewSchema("quern", root),
		pq.Compression(new(quickSnappy)), pq.PageBufferSize(writePageBytes), pq.WriteBufferSize(256<<10))
	return w
}

// quickSnappy takes half the time of the library's, for slightly larger pages.
type quickSnappy struct{ snappy.Codec }

func (*quickSnappy) Encode(dst, src []byte) ([]byte, error) { return s2.EncodeSnappy(dst, src), nil }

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
		v, ok := w.cells[i].Value()
		if err := c.shredValue(v, ok, levels{}); err != nil {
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
		if _, err := column.WriteRowValues(w.batch.values(i)); err != nil {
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
