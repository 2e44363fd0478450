package streaming

import (
	"encoding/binary"
	"math"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"

	"github.com/quern/quern/internal/task"
)

// partitioner places keys where Hadoop does, so that each file holds the same ones.
func (j *job) partitioner(s *settings) func(*task.Attempt) func(key []byte) (int, error) {
	hash := func(key []byte) uint32 { return hashBytes(1, key) }
	if s.class("mapred.partitioner.class", "HashPartitioner", "KeyFieldBasedPartitioner") == "KeyFieldBasedPartitioner" {
		hash = fieldHash(s)
	} else if j.keysAreOffsets() {
		hash = hashOffset
	}
	return func(a *task.Attempt) func([]byte) (int, error) {
		partitions := uint32(a.Partitions)
		if partitions == 1 {
			return func([]byte) (int, error) { return 0, nil }
		}
		return func(key []byte) (int, error) {
			return int(hash(j.order.decode(key)) & math.MaxInt32 % partitions), nil
		}
	}
}

// hashBytes folds signed bytes into h as h*31+b, eight at a step: first in
// pairs, then in fours, each side by side in one word.
func hashBytes(h uint32, text []byte) uint32 {
	const (
		pairs, fours = 0x00ff00ff00ff00ff, 0x0000ffff0000ffff
		pow4         = 31 * 31 * 31 * 31
		// Flipping a byte's sign bit adds 128 to it, which bias takes off again.
		signs = 0x8080808080808080
		bias  = 128 * (pow4*pow4 - 1) / 30 % (1 << 32)
	)
	for ; len(text) >= 8; text = text[8:] {
		x := binary.LittleEndian.Uint64(text) ^ signs
		x = x&pairs*31 + x>>8&pairs
		x = x&fours*(31*31) + x>>16&fours
		h = h*(pow4*pow4%(1<<32)) + (uint32(x)*pow4 + uint32(x>>32) - bias)
	}
	for _, c := range text {
		h = h*31 + uint32(int8(c))
	}
	return h
}

// hashOffset is the hash of a LongWritable.
func hashOffset(key []byte) uint32 {
	n, _ := strconv.ParseUint(string(key), 10, 64)
	return uint32(n)
}

func fieldHash(s *settings) func(key []byte) uint32 {
	fields := s.keyFields("mapreduce.partition.keypartitioner.options")
	if n := s.number("num.key.fields.for.partition", -1, 0); n >= 0 {
		fields = []keyField{{separator: s.separator("mapreduce.map.output.key.field.separator"), firstField: 1, firstByte: 1, lastField: int(n)}}
	}
	if fields == nil {
		return hashString
	}
	return func(key []byte) (h uint32) {
		key = asJavaReadsIt(key)
		for i := range fields {
			field, _ := fields[i].in(key)
			h = hashBytes(h, field)
		}
		return h
	}
}

// hashString is the hash of a Java string, which is made of UTF-16 units.
func hashString(key []byte) (h uint32) {
	for _, c := range string(asJavaReadsIt(key)) {
		if high, low := utf16.EncodeRune(c); high != utf8.RuneError {
			h, c = h*31+uint32(high), low
		}
		h = h*31 + uint32(c)
	}
	return h
}

// asJavaReadsIt replaces what is not UTF-8 with U+FFFD.
func asJavaReadsIt(text []byte) []byte {
	if !utf8.Valid(text) {
		text, _ = unicode.UTF8.NewDecoder().Bytes(text) // it replaces rather than fails
	}
	return text
}
