// Package scan finds words, line ends and literals in text, many bytes at a
// time. Each routine has a portable form, and on amd64 a twin that uses AVX2.
package scan

// The helpers below treat a uint64 as eight bytes, and answer with the high
// bit of each.
const (
	eachByte = 0x0101010101010101
	highBits = 0x80 * eachByte
	lowBits  = 0x7f * eachByte
)

func bytesEqual(x uint64, c byte) uint64 {
	x ^= uint64(c) * eachByte
	return ^(x&lowBits + lowBits | x) & highBits
}

// firstEqual is a cheaper bytesEqual, which is right up to its first yes.
func firstEqual(x uint64, c byte) uint64 {
	x ^= uint64(c) * eachByte
	return (x - eachByte) &^ x & highBits
}

// bytesBetween needs low and high to be ASCII.
func bytesBetween(x uint64, low, high byte) uint64 {
	ascii := x & lowBits
	return (ascii + uint64(0x80-low)*eachByte) &^ (ascii + uint64(0x7f-high)*eachByte) &^ x & highBits
}

// gather packs eight answers into the low eight bits.
func gather(answers uint64) uint64 { return answers * 0x0002040810204081 >> 56 }
