//go:build !purego

package scan

import "golang.org/x/sys/cpu"

// useVector is a variable so that tests can run both twins.
var useVector = cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasBMI2 && cpu.X86.HasPOPCNT

// findEdges is findEdgesPortable, to which it jumps unless useVector is set.
//
//go:noescape
func findEdges(w *window, text []byte, afterSpace int) (n int, hasLeads bool)

var _ = findEdgesPortable // which linters cannot see the assembly use

// lineEndsVector does as much of Ends as fits whole blocks, which may be
// nothing, and returns how many ends it stored.
//
//go:noescape
func lineEndsVector(ends *LineIndex, text []byte, from int) int

// findPair looks for the first i below n where a[i] == x and b[i] == y, in
// whole blocks only. If it finds none, skip is how far it looked.
//
//go:noescape
func findPair(a, b []byte, n int, x, y byte) (skip int, found bool)
