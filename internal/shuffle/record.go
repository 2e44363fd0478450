package shuffle

import (
	"encoding/binary"

	"github.com/quern/quern/internal/short"
)

// In memory and in files alike, a pair is stored as a record:
//
//	record = uvarint(len(key)+1) key rest
//	       | 0 rest                      (the key of the record before; sorted files only)
//	rest   = uvarint(2*len(value)) value
//	       | uvarint(2*len(value)+1) value uvarint(repeats)
//
// The last form stands for the pair and that many more of the same.
const (
	// MaxPairSize is the most bytes that a key and its value may take.
	MaxPairSize = 1<<30 + 1<<20

	minRecordSize = 2
	// maxShortRecord is room to put a short key and a short value in.
	maxShortRecord = 4 * short.Width
	// recordOverhead is room for a record's numbers, and for short.Append.
	recordOverhead = 2*binary.MaxVarintLen32 + binary.MaxVarintLen64 + slack
	// oddRest marks the first byte of a rest that has repeats or a long value.
	oddRest = 0x81
)

// appendRest ends a record.
func appendRest(dst, value []byte, repeats int64) []byte {
	if repeats == 0 {
		return short.Append(binary.AppendUvarint(dst, 2*uint64(len(value))), value)
	}
	dst = short.Append(binary.AppendUvarint(dst, 2*uint64(len(value))+1), value)
	return binary.AppendUvarint(dst, uint64(repeats))
}

// cutRest reverses appendRest. If b is malformed, repeats is negative.
func cutRest(b []byte) (value []byte, repeats int64, after []byte) {
	n, size := binary.Uvarint(b)
	if size <= 0 || n/2 > uint64(len(b)-size) {
		return nil, -1, nil
	}
	end := size + int(n/2)
	if value, after = b[size:end:end], b[end:]; n%2 == 0 {
		return value, 0, after
	}
	if n, size = binary.Uvarint(after); size <= 0 {
		return nil, -1, nil
	}
	return value, int64(n), after[size:]
}

// cutLength decodes a uvarint. A malformed one gives a negative length.
func cutLength(b []byte) (int, []byte) {
	n, size := binary.Uvarint(b)
	if size <= 0 || n > MaxPairSize+1 {
		return -1, nil
	}
	return int(n), b[size:]
}

// appendEntries makes a sort entry for each record in mem[at:end].
func appendEntries(entries []entry, mem []byte, at, end int) []entry {
	for at < end {
		length, start := int(mem[at])-1, at+1
		if length >= 0x7f {
			n, key := cutLength(mem[at:])
			length, start = n-1, len(mem)-len(key)
		}
		entries = append(entries, entry{sortWord(mem, start, length), uint32(start), uint32(length)})
		at = start + length
		if first := mem[at]; first&oddRest == 0 {
			at += 1 + int(first/2)
		} else {
			_, _, after := cutRest(mem[at:])
			at = len(mem) - len(after)
		}
	}
	return entries
}
