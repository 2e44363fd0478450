package input

import (
	"context"
	"math/rand/v2"
	"slices"
)

const maxSampleSplits = 16

// Windows picks a sample of splits, which layout planned: count ranges of
// about bytes each, spread over all the input as if it were one file. A piece
// that cannot be divided is returned whole, once, with a Quota. The same input
// always gives the same sample, in at most 16 splits, and at least one.
func Windows(ctx context.Context, splits []Split, layout Layout, count int, bytes int64) ([]Split, error) {
	hits := findHits(splits, int64(max(count, 1)), max(bytes, 1))
	samples := make([][]Piece, len(hits))
	err := inParallel(ctx, len(hits), func(i int) (err error) {
		samples[i], err = hits[i].sample(ctx, layout, bytes)
		return err
	})
	if err != nil {
		return nil, err
	}
	pieces := slices.Concat(samples...)
	groups := make([]Split, max(1, min(len(pieces), maxSampleSplits)))
	for i := range groups {
		from, to := i*len(pieces)/len(groups), (i+1)*len(pieces)/len(groups)
		groups[i].Pieces = pieces[from:to:to]
	}
	return groups, nil
}

// A span is a range of bytes.
type span struct{ start, end int64 }

// A hit is a piece and the windows that fall on it, relative to its start.
type hit struct {
	piece   Piece
	windows []span
}

func findHits(splits []Split, count, bytes int64) (hits []hit) {
	var total, start int64
	for _, split := range splits {
		total += split.Size()
	}
	windows := spread(total, count, bytes)
	for _, split := range splits {
		for _, piece := range split.Pieces {
			h, end := hit{piece: piece}, start+piece.Length
			for len(windows) > 0 && windows[0].start < end && piece.Length > 0 {
				w := windows[0]
				h.windows = append(h.windows, span{max(w.start, start) - start, min(w.end, end) - start})
				if w.end > end {
					break
				}
				windows = windows[1:]
			}
			if len(h.windows) > 0 {
				hits = append(hits, h)
			}
			start = end
		}
	}
	return hits
}

// spread puts one window into each of count equal parts of total bytes. Its
// place there varies, or equal sorted files would all show the same keys.
func spread(total, count, bytes int64) []span {
	if total/count <= bytes {
		return []span{{0, total}}
	}
	random := rand.New(rand.NewPCG(uint64(total), uint64(count)))
	windows := make([]span, count)
	var start int64
	for i := range windows {
		length := (total - start) / (count - int64(i))
		at := start + random.Int64N(length-bytes+1)
		windows[i] = span{at, at + bytes}
		start += length
	}
	return windows
}

func (h hit) sample(ctx context.Context, layout Layout, bytes int64) ([]Piece, error) {
	piece := h.piece
	if !piece.Divisible && piece.Length == piece.File.Size && piece.Length > bytes {
		// Planning did not look at a file that fitted into a split.
		half, err := halve(ctx, layout, piece)
		if err != nil {
			return nil, err
		}
		if half.Divisible {
			piece = half
		}
	}
	if !piece.Divisible {
		for _, w := range h.windows {
			piece.Quota += w.end - w.start
		}
		return []Piece{piece}, nil
	}
	pieces := make([]Piece, len(h.windows))
	for i, w := range h.windows {
		piece.Offset, piece.Length = h.piece.Offset+w.start, w.end-w.start
		pieces[i] = piece
	}
	return pieces, nil
}
