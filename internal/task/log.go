package task

import (
	"strings"
	"sync"
)

// logEdge is how much a Log keeps of each end.
const logEdge = 2 << 10

// A Log keeps the start and the end of what a process writes: a Go program
// names the cause of a crash first, and most others name it last. It is safe
// for concurrent use.
type Log struct {
	mu         sync.Mutex
	head, tail []byte
	gap        bool
}

func (l *Log) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	n := min(len(p), logEdge-len(l.head))
	l.head, l.tail = append(l.head, p[:n]...), append(l.tail, p[n:]...)
	if extra := len(l.tail) - logEdge; extra > 0 {
		l.tail, l.gap = append(l.tail[:0], l.tail[extra:]...), true
	}
	return len(p), nil
}

// Reset empties the log.
func (l *Log) Reset() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.head, l.tail, l.gap = l.head[:0], l.tail[:0], false
}

func (l *Log) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	gap := ""
	if l.gap {
		gap = "\n[...]\n"
	}
	return strings.TrimRight(string(l.head)+gap+string(l.tail), "\n")
}
