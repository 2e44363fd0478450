package input

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sort"
	"sync/atomic"

	"github.com/dustin/go-humanize"

	"github.com/quern/quern/storage"
)

const (
	// MaxSplits bounds what the coordinator has to keep track of.
	MaxSplits = 1 << 21
	// fileCost is how many bytes could be processed in the time it takes to
	// open a file. Counting it spreads tiny files over several tasks.
	fileCost = 16 << 10
)

// Plan turns wholes, which are pieces that cover whole files, into splits of
// about splitSize bytes. It keeps their order and returns at least one split.
func Plan(ctx context.Context, wholes []Piece, layout Layout, splitSize int64) ([]Split, error) {
	if splitSize < 1 {
		return nil, fmt.Errorf("the split size must be at least 1 byte, not %d", splitSize)
	}
	if err := checkSplitCount(ctx, wholes, layout, splitSize); err != nil {
		return nil, err
	}
	pieces := make([][]Piece, len(wholes))
	blocks := make([][]storage.Block, len(wholes))
	err := inParallel(ctx, len(wholes), func(i int) (err error) {
		pieces[i] = []Piece{wholes[i]}
		if layout.Cut != nil && wholes[i].Length > splitSize {
			if pieces[i], err = layout.Cut(ctx, wholes[i], splitSize); err != nil {
				return err
			}
		}
		blocks[i], err = blocksOf(ctx, wholes[i].File)
		return err
	})
	if err != nil {
		return nil, err
	}
	p := packer{splitSize: splitSize, held: map[string]int64{}}
	for i := range wholes {
		p.addFile(pieces[i], blocks[i])
	}
	p.finishSplit()
	switch {
	case len(p.splits) == 0:
		return []Split{{}}, nil
	case len(p.splits) > MaxSplits:
		return nil, tooManySplits(int64(len(p.splits)), splitSize)
	}
	return p.splits, nil
}

// checkSplitCount refuses a hopeless plan before its pieces fill the memory.
func checkSplitCount(ctx context.Context, wholes []Piece, layout Layout, splitSize int64) error {
	var atMost int64
	for _, whole := range wholes {
		atMost += whole.Length / splitSize
	}
	if atMost <= MaxSplits {
		return nil
	}
	var count atomic.Int64
	return inParallel(ctx, len(wholes), func(i int) error {
		if wholes[i].Length <= splitSize {
			return nil
		}
		half, err := halve(ctx, layout, wholes[i])
		cutAnywhere := half.Divisible || half.Unsettled
		if cutAnywhere && count.Add(wholes[i].Length/splitSize) > MaxSplits {
			return tooManySplits(atMost, splitSize)
		}
		return err
	})
}

func tooManySplits(count, splitSize int64) error {
	return fmt.Errorf("a split size of %s makes about %s map tasks, and the limit is %s; use a --split-size of %s or more",
		humanize.IBytes(uint64(splitSize)), humanize.Comma(count), humanize.Comma(MaxSplits),
		humanize.IBytes(uint64(2*splitSize*ceilDiv(count, MaxSplits))))
}

// A packer gathers consecutive pieces into splits.
type packer struct {
	splitSize int64
	splits    []Split

	// The split being filled.
	pieces []Piece
	cost   int64
	held   map[string]int64 // bytes of it on each host
}

// addFile gives each piece of a file that was cut a split of its own.
func (p *packer) addFile(pieces []Piece, blocks []storage.Block) {
	cut := len(pieces) > 1
	p.splits = slices.Grow(p.splits, len(pieces))
	for i, piece := range pieces {
		cost := piece.Length + fileCost
		blocks := overlapping(blocks, piece)
		// Locality is worth a smaller split, but not a tiny one.
		if cut || p.cost+cost > p.splitSize || p.cost >= p.splitSize/4 && p.isElsewhere(blocks) {
			p.finishSplit()
		}
		if len(p.pieces) == 0 {
			p.pieces = pieces[i : i+1 : i+1]
		} else {
			p.pieces = append(p.pieces, piece)
		}
		p.cost += cost
		for _, b := range blocks {
			for _, host := range b.Hosts {
				p.held[host] += min(b.Offset+b.Length, piece.end()) - max(b.Offset, piece.Offset)
			}
		}
	}
	if cut {
		p.finishSplit()
	}
}

// isElsewhere reports whether blocks begin on none of the split's hosts.
func (p *packer) isElsewhere(blocks []storage.Block) bool {
	if len(blocks) == 0 || len(p.held) == 0 {
		return false
	}
	hosts := p.hosts()
	return !slices.ContainsFunc(blocks[0].Hosts, func(host string) bool { return slices.Contains(hosts, host) })
}

// hosts returns those that hold about as much of the split as any, best first.
func (p *packer) hosts() []string {
	if len(p.held) == 0 {
		return nil
	}
	hosts := slices.SortedFunc(maps.Keys(p.held), func(a, b string) int {
		return cmp.Or(cmp.Compare(p.held[b], p.held[a]), cmp.Compare(a, b))
	})
	most := p.held[hosts[0]]
	return slices.DeleteFunc(hosts, func(host string) bool { return p.held[host] < most-most/4 })
}

func (p *packer) finishSplit() {
	if len(p.pieces) == 0 {
		return
	}
	p.splits = append(p.splits, Split{Pieces: p.pieces, Hosts: p.hosts()})
	p.pieces, p.cost = nil, 0
	clear(p.held)
}

// overlapping returns those of a file's blocks that hold some of piece.
func overlapping(blocks []storage.Block, piece Piece) []storage.Block {
	first := sort.Search(len(blocks), func(i int) bool { return blocks[i].Offset+blocks[i].Length > piece.Offset })
	blocks = blocks[first:]
	return blocks[:sort.Search(len(blocks), func(i int) bool { return blocks[i].Offset >= piece.end() })]
}
