//go:build !unix

package arena

// New reserves size bytes. Nothing may use them after free is called.
func New(size int) (mem []byte, free func(), err error) {
	return make([]byte, size), func() {}, nil
}
