package task

import "bytes"

// A keyWatch finds heavy keys in a sorted stream at no cost for each pair. It
// is shown a pair now and then: two with the same key have only that key between them.
type keyWatch struct {
	key   []byte
	first int64 // the number of the first pair that was seen with key
}

// see returns how many values key is known to have.
func (w *keyWatch) see(key []byte, pair int64) int64 {
	if w.first == 0 || !bytes.Equal(key, w.key) {
		w.key, w.first = append(w.key[:0], key...), pair
	}
	return pair - w.first + 1
}
