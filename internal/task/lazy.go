package task

import "github.com/quern/quern/internal/shuffle"

// A lazySink opens its file for the first pair.
type lazySink struct {
	open func() (shuffle.Sink, error)
	out  shuffle.Sink
}

func (l *lazySink) Add(key, value []byte) (err error) {
	if l.out == nil {
		if l.out, err = l.open(); err != nil {
			return err
		}
	}
	return l.out.Add(key, value)
}
