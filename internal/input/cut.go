package input

import (
	"context"

	"github.com/quern/quern/storage"
)

// CutEvenly is a Layout.Cut for files that can be cut at any byte. The pieces
// are Divisible, of nearly equal length, and follow the store's blocks.
func CutEvenly(ctx context.Context, whole Piece, size int64) ([]Piece, error) {
	blocks, err := blocksOf(ctx, whole.File)
	if err != nil {
		return nil, err
	}
	pieces := make([]Piece, 0, whole.Length/size+int64(len(blocks))+1)
	piece := whole
	piece.Divisible, piece.Length = true, 0
	for _, end := range blockCuts(blocks, whole.Length, size) {
		for left := ceilDiv(end-piece.end(), size); left > 0; left-- {
			piece.Offset = piece.end()
			piece.Length = (end - piece.Offset) / left
			pieces = append(pieces, piece)
		}
	}
	return pieces, nil
}

// CutText is CutEvenly for plain text. A compressed or UTF-16 file can be read
// only from its start, so it stays one piece that is not Divisible.
func CutText(ctx context.Context, whole Piece, size int64) ([]Piece, error) {
	plain, err := isPlainText(ctx, whole)
	if err != nil {
		return nil, err
	}
	if !plain {
		return []Piece{whole}, nil
	}
	return CutEvenly(ctx, whole, size)
}

// blockCuts returns the block boundaries to cut at, and last the file's length.
// Small blocks are joined up to size, and a tiny tail joins its neighbor.
func blockCuts(blocks []storage.Block, length, size int64) (cuts []int64) {
	var start int64
	for _, b := range blocks {
		if b.Offset > start && b.Offset+b.Length-start > size && length-b.Offset > size/4 {
			start = b.Offset
			cuts = append(cuts, start)
		}
	}
	return append(cuts, length)
}

func blocksOf(ctx context.Context, f storage.File) ([]storage.Block, error) {
	store, err := storage.For(f.Path)
	if err != nil {
		return nil, err
	}
	return store.Blocks(ctx, f)
}

// halve finds out cheaply how layout would cut whole, by asking for two pieces.
// It returns the first, which is whole itself if the file cannot be cut.
func halve(ctx context.Context, layout Layout, whole Piece) (Piece, error) {
	if layout.Cut == nil || whole.Length < 2 {
		return whole, nil
	}
	pieces, err := layout.Cut(ctx, whole, ceilDiv(whole.Length, 2))
	if err != nil || len(pieces) == 0 {
		return whole, err
	}
	return pieces[0], nil
}

func (p Piece) end() int64 { return p.Offset + p.Length }

func ceilDiv(a, b int64) int64 { return a/b + min(a%b, 1) }
