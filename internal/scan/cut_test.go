package scan

import (
	"bytes"
	"testing"
)

func checkCut(t *testing.T, text []byte, separator byte) {
	before, after, found := Cut(text, separator)
	wantBefore, wantAfter, wantFound := bytes.Cut(text, []byte{separator})
	if !bytes.Equal(before, wantBefore) || !bytes.Equal(after, wantAfter) || found != wantFound {
		t.Fatalf("Cut(%q, %q) = %q, %q, %v", text, separator, before, after, found)
	}
}

// Separators lie all around the text, and bytes that borrow from them within it.
func TestCutAtEveryPlace(t *testing.T) {
	for _, separator := range []byte{0, '\t', 0x80, 0xff} {
		for length := range 40 {
			for place := range length + 1 {
				text := bytes.Repeat([]byte{separator}, 64)[3 : 3+length]
				for i := range text {
					if i != place {
						text[i] ^= []byte{1, 0x80, 0xff}[i%3]
					}
				}
				checkCut(t, text, separator)
			}
		}
	}
}

func FuzzCut(f *testing.F) {
	f.Add([]byte("u1\t1700000000\t/path"), byte('\t'))
	f.Fuzz(checkCut)
}
