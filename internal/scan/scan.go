// Package scan finds words, line ends, literals and numbers in text, many bytes
// at a time. Each routine has a portable form, and some a twin that uses AVX2.
package scan

// The helpers below treat a uint64 as eight bytes, and answer with the high
// bit of each.
const (
	EachByte = 0x0101010101010101
	HighBits = 0x80 * EachByte
	lowBits  = 0x7f * EachByte
)

// BytesEqual answers which bytes of x are c.
func BytesEqual(x uint64, c byte) uint64 {
	x ^= uint64(c) * EachByte
	return ^(x&lowBits + lowBits | x) & HighBits
}

// firstEqual is a cheaper BytesEqual, which is right up to its first yes.
func firstEqual(x uint64, c byte) uint64 {
	x ^= uint64(c) * EachByte
	return (x - EachByte) &^ x & HighBits
}

// bytesBetween needs low and high to be ASCII.
func bytesBetween(x uint64, low, high byte) uint64 {
	ascii := x & lowBits
	return (ascii + uint64(0x80-low)*EachByte) &^ (ascii + uint64(0x7f-high)*EachByte) &^ x & HighBits
}

// Gather packs eight answers into the low eight bits.
func Gather(answers uint64) uint64 { return answers * 0x0002040810204081 >> 56 }
