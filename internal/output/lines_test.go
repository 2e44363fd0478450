package output

import (
	"bytes"
	"errors"
	"strings"
	"testing"
)

func TestAddTimesIsAddThatOften(t *testing.T) {
	for _, key := range []string{"", "key", strings.Repeat("k", bufferBytes/3), strings.Repeat("k", 2*bufferBytes)} {
		for _, times := range []int{1, 2, 7, 3*bufferBytes/(len(key)+3) + 1} {
			var got bytes.Buffer
			w := Joined("=").New(&got, nil, nil).(*rawWriter)
			err := errors.Join(w.Add([]byte("a"), nil), w.AddTimes([]byte(key), []byte("v"), int64(times)), w.Add([]byte("z"), nil), w.Close())
			if err != nil || got.String() != "a=\n"+strings.Repeat(key+"=v\n", times)+"z=\n" {
				t.Errorf("%d times a key of %d bytes gave %d bytes, %v", times, len(key), got.Len(), err)
			}
		}
	}
}
