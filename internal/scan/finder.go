package scan

import (
	"bytes"
	"strings"
)

// blockSize is how many places findPair tries at once.
const blockSize = 64

// A Finder searches for one literal. It looks first for two of the literal's
// bytes that are likely to be rare, at their distance from each other.
type Finder struct {
	literal     []byte
	rare, other int // indexes into literal
}

// NewFinder returns a Finder of literal, which must not change.
func NewFinder(literal []byte) Finder {
	f := Finder{literal: literal, other: len(literal) - 1}
	for i, c := range literal {
		if commonness(c) < commonness(literal[f.rare]) {
			f.rare = i
		}
	}
	for i, c := range literal {
		if rare, other := literal[f.rare], literal[f.other]; c != rare && (other == rare || commonness(c) < commonness(other)) {
			f.other = i
		}
	}
	return f
}

// commonness guesses how often c occurs in prose, logs and code.
func commonness(c byte) int {
	const rareToCommon = "zqjxkv_=9876543bywg/:-\"2.,10pfmucdlhrsnioate\t "
	if c >= 0xc0 { // a script's letters share a few lead bytes
		return len(rareToCommon)
	}
	return strings.IndexByte(rareToCommon, c)
}

// Index returns the index of the literal's first occurrence in text, or -1.
func (f *Finder) Index(text []byte) int {
	places := len(text) - len(f.literal) + 1
	at := 0
	// Where near misses abound, bytes.Index has the better worst case.
	for misses := 0; useVector && len(f.literal) > 0 && places-at >= blockSize && misses*len(f.literal) <= 4*at+4096; misses++ {
		skip, found := findPair(text[at+f.rare:], text[at+f.other:], places-at, f.literal[f.rare], f.literal[f.other])
		if at += skip; !found {
			break
		}
		if bytes.HasPrefix(text[at:], f.literal) {
			return at
		}
		at++
	}
	if i := bytes.Index(text[at:], f.literal); i >= 0 {
		return at + i
	}
	return -1
}
