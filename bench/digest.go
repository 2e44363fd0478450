package main

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"os"

	"github.com/zeebo/xxh3"
)

// A digest sums up lines, in their order or regardless of it.
type digest uint64

func (b *bench) digestOutput(w workload) (d digest, err error) {
	if w.readBack == "" {
		err = eachFile(b.out(), func(f *os.File) error { return d.add(f, w.ordered) })
		return d, err
	}
	cmd := b.shell(w.readBack, "")
	lines, err := cmd.StdoutPipe()
	if err != nil {
		return d, err
	}
	if err := cmd.Start(); err != nil {
		return d, err
	}
	err = errors.Join(d.add(lines, w.ordered), lines.Close(), cmd.Wait())
	return d, err
}

// add ignores a tab at a line's end, which Streaming puts after a key alone.
func (d *digest) add(r io.Reader, ordered bool) error {
	lines := bufio.NewScanner(r)
	lines.Buffer(make([]byte, 256<<10), 1<<30)
	for lines.Scan() {
		if ordered {
			*d *= 0x100000001b3
		}
		*d += digest(xxh3.Hash(bytes.TrimSuffix(lines.Bytes(), []byte("\t"))))
	}
	return lines.Err()
}
