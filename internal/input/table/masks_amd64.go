package table

import (
	"slices"

	"golang.org/x/sys/cpu"
)

var vectorized = cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasPOPCNT

func findMasks(out []masks, text []byte, separator byte) {
	if vectorized {
		findMasksAVX2(out, text[:len(out)*blockSize], separator)
	} else {
		findMasksPortable(out, text, separator)
	}
}

func (x *index) add(blocks []masks, start int32) {
	if !vectorized {
		x.addPortable(blocks, start)
		return
	}
	room := (len(blocks) + 1) * blockSize
	x.cuts, x.rows = slices.Grow(x.cuts, room), slices.Grow(x.rows, room)
	cuts, rows := addBMI(x.cuts, x.rows, blocks, start)
	x.cuts, x.rows = x.cuts[:cuts], x.rows[:rows]
}

//go:noescape
func findMasksAVX2(out []masks, text []byte, separator byte)

// addBMI returns the new lengths. It writes several entries at a time, needed
// or not, which costs less than a mispredicted end of a loop.
//
//go:noescape
func addBMI(cuts, rows []int32, blocks []masks, start int32) (nCuts, nRows int)
