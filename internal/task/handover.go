package task

import (
	"context"
	"fmt"
	"io"
	"math"

	"github.com/quern/quern/internal/input"
	"github.com/quern/quern/internal/shuffle"
	"github.com/quern/quern/storage"
)

// Between stages, pairs stay encoded, in files of the work area. A file is a
// row of segments, each of which is a piece that a map task can read alone.
const handoverPieceSize = 4 << 20

// A handoverWriter writes no repeats, which its reader would pass over.
type handoverWriter struct {
	pairs            *shuffle.Writer
	pieceSize, start int64
	pieces           []input.Piece
}

func (a *Attempt) openHandover(pieceSize int64) (shuffle.Sink, error) {
	destination, err := storage.OutputAt(a.Context, a.Settings.Output)
	if err != nil {
		return nil, err
	}
	file, err := destination.CreateWork(a.Context, "pairs-"+a.ID.String())
	if err != nil {
		return nil, err
	}
	w := &handoverWriter{pairs: shuffle.NewWriter(file, a.Tick), pieceSize: pieceSize}
	w.pairs.Begin(0)
	a.files = append(a.files, &outputFile{abort: file.Abort, finish: func() error {
		if err := w.endPiece(); err != nil {
			return err
		}
		if err := w.pairs.Flush(); err != nil {
			return err
		}
		stored, err := file.Finish()
		for _, p := range w.pieces {
			p.File, p.Name = stored, fmt.Sprintf("the output of stage %d, task %d", a.Stage+1, a.Index)
			a.Result.Handover = append(a.Result.Handover, p)
		}
		return err
	}})
	return w, nil
}

func (w *handoverWriter) Add(key, value []byte) error {
	if w.pairs.Size()-w.start >= w.pieceSize {
		if err := w.endPiece(); err != nil {
			return err
		}
		w.pairs.Begin(0)
	}
	return w.pairs.Add(key, value)
}

func (w *handoverWriter) endPiece() error {
	extent, err := w.pairs.End()
	w.pieces = append(w.pieces, input.Piece{Offset: extent.Offset, Length: extent.Size})
	w.start = w.pairs.Size()
	return err
}

// unbroken is a piece size that keeps a file in one piece.
const unbroken = math.MaxInt64

// A Pair is an encoded key and value.
type Pair struct{ Key, Value []byte }

// Handover is the format in which a stage reads the output of an earlier one.
func Handover() input.Format[Pair] {
	return input.Format[Pair]{NewReader: func(input.Options) input.Reader[Pair] { return new(handoverReader) }}
}

type handoverReader struct {
	piece  input.Piece
	file   storage.Reader
	pairs  shuffle.Reader
	offset int64
}

func (r *handoverReader) Open(ctx context.Context, p input.Piece) (err error) {
	if r.file, err = input.Open(ctx, p); err != nil {
		return err
	}
	r.piece = p
	r.pairs.Reset(r.file.Section(p.Offset, p.Length), p.Length, 0, ctx.Err)
	return nil
}

func (r *handoverReader) Next() (Pair, error) {
	r.offset = r.piece.Offset + r.Done()
	if r.pairs.Next() {
		key := r.pairs.Key
		return Pair{key[:len(key):len(key)], r.pairs.Value}, nil
	}
	if err := r.pairs.Err(); err != nil {
		return Pair{}, fmt.Errorf("%s: %w", r.piece.File.Path, err)
	}
	return Pair{}, io.EOF
}

func (r *handoverReader) Offset() int64 { return r.offset }
func (r *handoverReader) Done() int64   { return r.piece.Length - r.pairs.Unread() }
func (r *handoverReader) Close() error  { return r.file.Close() }
