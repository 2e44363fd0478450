//go:build !amd64 || purego

package scan

var useVector = false

func classify(text []byte) (spaces, leads uint64) { return classifyPortable(text) }

func lineEndsVector(*LineIndex, []byte, int) int { return 0 }

func findPair(_, _ []byte, _ int, _, _ byte) (skip int, found bool) { return 0, false }
