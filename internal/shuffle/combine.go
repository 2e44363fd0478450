package shuffle

import (
	"bytes"

	"github.com/quern/quern/internal/short"
)

// A Combiner folds the values of one key into one.
type Combiner interface {
	// Start begins a key with its first value, which stays valid until Result.
	Start(value []byte) error
	// Add folds in the key's next value, which is valid only during the call.
	Add(value []byte) error
	// Result appends the folded value to dst.
	Result(dst []byte) []byte
}

// A folder passes on one pair for each run of equal keys. A key with a single
// value passes without being decoded.
type folder struct {
	combiner   Combiner
	out        Sink
	key, value []byte
	sketch     sketch // of key; zero before the first
	values     int    // seen for key so far
	result     []byte
}

// Fold calls send with a Sink that combines sorted pairs on their way to out.
// With a nil combiner, that is out itself.
func Fold(combiner Combiner, out Sink, send func(Sink) error) error {
	if combiner == nil {
		return send(out)
	}
	f := &folder{combiner: combiner, out: out, key: make([]byte, 0, 64), value: make([]byte, 0, 64)}
	if err := send(f); err != nil {
		return err
	}
	return f.flush()
}

func (f *folder) Add(key, value []byte) error {
	if s := sketchOf(key); s != f.sketch || len(key) > short.Max && !bytes.Equal(key, f.key) {
		err := f.flush()
		f.key, f.value = short.Append(f.key[:0], key), short.Append(f.value[:0], value)
		f.sketch, f.values = s, 1
		return err
	}
	if f.values++; f.values == 2 {
		if err := f.combiner.Start(f.value); err != nil {
			return err
		}
	}
	return f.combiner.Add(value)
}

func (f *folder) flush() error {
	switch f.values {
	case 0:
		return nil
	case 1:
		return f.out.Add(f.key, f.value)
	}
	f.result = f.combiner.Result(f.result[:0])
	return f.out.Add(f.key, f.result)
}
