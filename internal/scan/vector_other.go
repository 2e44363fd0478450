//go:build !amd64 || purego

package scan

var useVector = false

func findEdges(w *window, text []byte, afterSpace int) (n int, hasLeads bool) {
	return findEdgesPortable(w, text, afterSpace)
}

func lineEndsVector(*LineIndex, []byte, int) int { return 0 }

func findPair(_, _ []byte, _ int, _, _ byte) (skip int, found bool) { return 0, false }
