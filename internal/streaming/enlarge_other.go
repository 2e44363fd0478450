//go:build unix && !linux

package streaming

// enlarge returns the least that a pipe holds, which only Linux can change.
func enlarge(_, _ int) int { return 16 << 10 }
