package task

import (
	"bytes"
	"math/rand/v2"

	"github.com/quern/quern/internal/shuffle"
)

// maxSampledKey cuts long keys short. A prefix bounds a range just as well.
const maxSampledKey = 256

// sample maps a few small ranges of the input and returns some of the keys.
func (a *Attempt) sample() error {
	// The seed is fixed so that every run cuts the same ranges.
	r := &reservoir{size: a.SampleSize, random: rand.New(rand.NewPCG(1, uint64(a.Index)))}
	if err := a.mapTo(r); err != nil {
		return err
	}
	for _, key := range r.keys {
		a.Result.Sample = append(a.Result.Sample, shuffle.SampledKey{Key: key, Weight: float64(r.seen) / float64(len(r.keys))})
	}
	return nil
}

// A reservoir keeps a uniform sample of the keys that it is given.
type reservoir struct {
	random *rand.Rand
	keys   [][]byte
	size   int
	seen   int
}

func (r *reservoir) Add(key, _ []byte) error {
	key = key[:min(len(key), maxSampledKey)]
	if r.seen++; r.seen <= r.size {
		r.keys = append(r.keys, bytes.Clone(key))
	} else if i := r.random.IntN(r.seen); i < r.size {
		r.keys[i] = append(r.keys[i][:0], key...)
	}
	return nil
}
