package streaming

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/quern/quern/internal/input"
	"github.com/quern/quern/storage"
)

// plannedAtOnce is how many files are looked at in parallel.
const plannedAtOnce = 16

var errTooManySplits = fmt.Errorf("the input would make more than %d map tasks; use larger splits", input.MaxSplits)

// A splitter cuts files where Hadoop does. A script can tell: it is started
// once for each split, and a map-only job has a file for each.
type splitter struct {
	maps, minSize int64
	blockSizes    map[string]int64 // by URL scheme
	linesPerMap   int64            // 0 to go by size
	delimiter     string
}

func newSplitter(s *settings) splitter {
	s3 := s.bytes("fs.s3a.block.size", 32<<20)
	return splitter{
		maps:       max(1, s.number("mapreduce.job.maps", 1, 0)),
		minSize:    max(1, s.number("mapreduce.input.fileinputformat.split.minsize", 1, 0)),
		blockSizes: map[string]int64{"": s.bytes("fs.local.block.size", 32<<20), "s3": s3, "s3a": s3, "hdfs": s.bytes("dfs.blocksize", 128<<20)},
		delimiter:  s.Properties["textinputformat.record.delimiter"],
	}
}

// split gives each piece of each file a split of its own, the largest first.
// size, unless it is 0, is the user's --split-size.
func (s *splitter) split(ctx context.Context, wholes []input.Piece, size int64) ([]input.Split, error) {
	total := input.Split{Pieces: wholes}.Size()
	byFile := make([][]input.Split, len(wholes))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(plannedAtOnce)
	for i, whole := range wholes {
		scheme, remote := storage.Scheme(whole.File.Path)
		if !remote {
			scheme = ""
		}
		size := cmp.Or(size, max(s.minSize, min(total/s.maps, cmp.Or(s.blockSizes[scheme], s.blockSizes[""]))))
		group.Go(func() (err error) {
			byFile[i], err = s.splitFile(ctx, whole, size)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	splits := slices.Concat(byFile...)
	switch {
	case len(splits) == 0:
		return []input.Split{{}}, nil
	case len(splits) > input.MaxSplits:
		return nil, errTooManySplits
	}
	slices.SortStableFunc(splits, func(a, b input.Split) int {
		_, lengthA := hadoopRange(a.Pieces[0])
		_, lengthB := hadoopRange(b.Pieces[0])
		return cmp.Compare(lengthB, lengthA)
	})
	return splits, nil
}

func (s *splitter) splitFile(ctx context.Context, whole input.Piece, size int64) ([]input.Split, error) {
	if s.linesPerMap > 0 && whole.Length == 0 {
		return nil, nil
	}
	pieces, err := s.cut(ctx, whole, size)
	if err != nil {
		return nil, err
	}
	// Plan finds the hosts. It asks for the pieces of a file that is over the size.
	layout := input.Layout{Cut: func(context.Context, input.Piece, int64) ([]input.Piece, error) { return pieces, nil }}
	return input.Plan(ctx, []input.Piece{whole}, layout, max(1, whole.Length-1))
}

func (s *splitter) cut(ctx context.Context, whole input.Piece, size int64) ([]input.Piece, error) {
	if s.linesPerMap == 0 && whole.Length <= size {
		return []input.Piece{whole}, nil
	}
	if probe, err := input.CutText(ctx, whole, whole.Length); err != nil || !probe[0].Divisible {
		return probe, err // as for a compressed file
	}
	starts, err := s.starts(ctx, whole, size)
	pieces := make([]input.Piece, len(starts))
	end, hadoopEnd := whole.Length, whole.Length
	if s.linesPerMap > 0 {
		hadoopEnd--
	}
	for i, start := range slices.Backward(starts) {
		pieces[i] = whole
		pieces[i].Offset, pieces[i].Length, pieces[i].Context = start, end-start, binary.AppendVarint(nil, hadoopEnd)
		end, hadoopEnd = start, start-1
	}
	return pieces, err
}

// starts returns where each piece begins. A Hadoop split owns the lines that
// start in (start, end], so a piece lies one byte later.
func (s *splitter) starts(ctx context.Context, whole input.Piece, size int64) ([]int64, error) {
	if s.linesPerMap > 0 {
		return s.startsByLines(ctx, whole)
	}
	if whole.Length/size > input.MaxSplits {
		return nil, errTooManySplits
	}
	starts := []int64{0}
	for at := int64(0); float64(whole.Length-at)/float64(size) > 1.1; {
		at += size
		starts = append(starts, at+1)
	}
	return starts, nil
}

func (s *splitter) startsByLines(ctx context.Context, whole input.Piece) (starts []int64, err error) {
	lines := input.Lines().NewReader(input.Options{Delimiter: s.delimiter})
	if err := lines.Open(ctx, whole); err != nil {
		return nil, err
	}
	defer func() { err = cmp.Or(lines.Close(), err) }()
	starts = []int64{0}
	for n := int64(0); len(starts) <= input.MaxSplits; n++ {
		if _, err := lines.Next(); errors.Is(err, io.EOF) {
			return starts, nil
		} else if err != nil {
			return nil, err
		}
		if n > 0 && n%s.linesPerMap == 0 {
			starts = append(starts, lines.Offset())
		}
	}
	return nil, errTooManySplits
}

// hadoopRange returns the split that a piece stands for. If it was cut from
// a file, its Context says where that ends.
func hadoopRange(p input.Piece) (start, length int64) {
	start, end := max(p.Offset-1, 0), p.Offset+p.Length
	if len(p.Context) > 0 {
		end, _ = binary.Varint(p.Context)
	}
	return start, end - start
}
