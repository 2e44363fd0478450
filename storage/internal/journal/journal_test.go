package journal

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// draw returns a journal, the end of each frame and the records up to each end.
func draw(t *rapid.T) (data []byte, ends []int, records [][][]byte) {
	ends, records = []int{0}, [][][]byte{nil}
	for i, batch := range rapid.SliceOfN(rapid.SliceOfN(rapid.SliceOf(rapid.Byte()), 0, 3), 2, 5).Draw(t, "batches") {
		data = append(data, Encode(i+1, batch...)...)
		ends, records = append(ends, len(data)), append(records, slices.Concat(records[i], batch))
	}
	return data, ends, records
}

func TestTornTailIsLeftOut(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		data, ends, records := draw(t)
		for whole := range len(ends) - 1 {
			for cut := ends[whole]; cut < ends[whole+1]; cut++ {
				// A power failure can also leave the full length, but not the contents.
				unwritten := slices.Clone(data[:ends[whole+1]])
				for i := cut; i < len(unwritten); i++ {
					unwritten[i] = ^unwritten[i]
				}
				for _, torn := range [][]byte{data[:cut], unwritten} {
					got, err := Decode(torn)
					if err != nil || got.Epoch != whole || !slices.EqualFunc(got.Records, records[whole], bytes.Equal) {
						t.Fatalf("cut at %d: %v, %v", cut, got, err)
					}
				}
			}
		}
	})
}

func TestDamageBeforeTheTailIsAnError(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		data, ends, _ := draw(t)
		data[rapid.IntRange(0, ends[len(ends)-2]-1).Draw(t, "at")] ^= rapid.ByteMin(1).Draw(t, "flip")
		if got, err := Decode(data); err == nil {
			t.Fatal(got)
		}
	})
}

func TestOtherVersionIsRefused(t *testing.T) {
	frame := Encode(1, []byte("x"))
	frame[len(magic)]++
	binary.LittleEndian.PutUint32(frame[16:], crc32.ChecksumIEEE(frame[:16]))
	if _, err := Decode(frame); err == nil || !strings.Contains(err.Error(), "format 2") {
		t.Fatal(err)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(append(Encode(1, []byte("a"), nil), Encode(2)...))
	f.Fuzz(func(t *testing.T, data []byte) {
		got, _ := Decode(data)
		got.add(data) // the body's parser, which checksums would shield
		again, err := Decode(Encode(got.Epoch, got.Records...))
		if err != nil || !slices.EqualFunc(got.Records, again.Records, bytes.Equal) {
			t.Fatal(got, again, err)
		}
	})
}
