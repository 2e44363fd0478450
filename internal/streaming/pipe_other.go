//go:build !unix

package streaming

import "os"

// A pipeEnd blocks until the child's end is used or closed.
type pipeEnd struct {
	file     *os.File
	transfer func(data []byte) (int, error)
	capacity int // left at 0, which rules out naps
}

func newPipe(toChild bool) (near pipeEnd, far *os.File, err error) {
	r, w, err := os.Pipe()
	if toChild {
		return pipeEnd{file: w, transfer: w.Write}, r, err
	}
	return pipeEnd{file: r, transfer: r.Read}, w, err
}

func (*pipeEnd) widen() {}

func (e *pipeEnd) close() { _ = e.file.Close() }
