package main

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
)

// A lineSource appends a file's next line to dst, without its end.
type lineSource func(dst []byte) []byte

// A file is what a lineSource is made for.
type file struct {
	*rand.Rand
	start, total int      // where it starts in its input, and that input's size, in bytes
	material     [][]byte // the input's
}

func appendLetters(dst []byte, r *rand.Rand, n int) []byte {
	for bits := uint64(0); n > 0; n, bits = n-1, bits/26 {
		if bits < 1<<20 {
			bits = r.Uint64()
		}
		dst = append(dst, 'a'+byte(bits%26))
	}
	return dst
}

func scatter(n int) uint64 { return uint64(n) * 0xd1342543de82ef95 }

// vocabulary spells a million words by their rank. The frequent ones are short.
func vocabulary() (words [][]byte, _ error) {
	r, all := rand.New(rand.NewPCG(0, 0)), make([]byte, 0, 18e6)
	for rank := range 1_000_000 {
		start, digits := len(all), len(strconv.Itoa(rank))
		all = appendLetters(all, r, digits+1+r.IntN(2*digits))
		words = append(words, all[start:])
	}
	return words, nil
}

// textLines have about a dozen words, under a Zipf law with an exponent of 1.1.
func textLines(f file) lineSource {
	words := f.material
	// A rank is the inverse of the law's integral, x^-0.1, at a random point.
	// rand.Zipf would take several times as long.
	const offset = 1.5
	high, low := math.Pow(offset, -0.1), math.Pow(offset+float64(len(words)-1), -0.1)
	return func(dst []byte) []byte {
		for range 6 + f.IntN(12) {
			x := low + (high-low)*f.Float64()
			fifth := x * x * x * x * x
			dst = append(append(dst, words[int(1/(fifth*fifth)-offset)]...), ' ')
		}
		return dst[:len(dst)-1]
	}
}

// idLines have five tokens with a shared prefix, each of which occurs about twice.
func idLines(f file) lineSource {
	return func(dst []byte) []byte {
		var id [8]byte
		for range 5 {
			binary.BigEndian.PutUint64(id[:], scatter(f.IntN(f.total/40+1)))
			dst = append(hex.AppendEncode(append(dst, "user-"...), id[:7]), ' ')
		}
		return dst[:len(dst)-1]
	}
}

// recordLines are 100 bytes of random letters.
func recordLines(f file) lineSource {
	return func(dst []byte) []byte {
		return appendLetters(append(appendLetters(dst, f.Rand, 10), ' '), f.Rand, 88)
	}
}

// orderedLines are records whose first ten letters rise, or fall, through the input.
func orderedLines(falling bool) func(file) lineSource {
	return func(f file) lineSource {
		at, stride := f.start, int(math.Pow(26, 10))/f.total
		return func(dst []byte) []byte {
			key := at * stride
			if falling {
				key = (f.total - 1 - at) * stride
			}
			at += 100
			var letters [10]byte
			for i := len(letters) - 1; i >= 0; i, key = i-1, key/26 {
				letters[i] = 'a' + byte(key%26)
			}
			return appendLetters(append(append(dst, letters[:]...), ' '), f.Rand, 88)
		}
	}
}

// urlLines all share 50 bytes, and with a quarter of the others about 80. Each
// occurs about three times.
func urlLines(f file) lineSource {
	sections := []string{"home-and-garden/kitchen", "home-and-garden/lighting", "sports-and-outdoors/cycling", "books/science"}
	return func(dst []byte) []byte {
		n := f.IntN(f.total/330 + 1)
		dst = append(dst, "https://www.shop.example.com/en-gb/catalog/browse/"...)
		dst = append(append(dst, sections[n%len(sections)]...), "/products/"...)
		dst = strconv.AppendInt(dst, int64(n/1000), 10)
		return strconv.AppendUint(append(dst, "?variant="...), scatter(n), 36)
	}
}

// longKeyLines are one word of 1,000 letters, which occurs about four times.
func longKeyLines(f file) lineSource {
	spelling := rand.NewPCG(0, 0)
	speller := rand.New(spelling)
	return func(dst []byte) []byte {
		spelling.Seed(0, scatter(f.IntN(f.total/4000+1)))
		return appendLetters(dst, speller, 1000)
	}
}

// largeValueLines are a key of their own, a tab, and 100 KB on average.
func largeValueLines(f file) lineSource {
	return func(dst []byte) []byte {
		return appendLetters(append(appendLetters(dst, f.Rand, 16), '\t'), f.Rand, 1+f.IntN(200_000))
	}
}

func equalLines(file) lineSource {
	return func(dst []byte) []byte { return append(dst, "the-same-line-again"...) }
}

const (
	epoch = 1_700_000_000
	month = 30 * 24 * 60 * 60
)

// eventLines are user, time and path. A few users have most of them.
func eventLines(f file) lineSource {
	users := rand.NewZipf(f.Rand, 1.2, 8, 2_000_000)
	return func(dst []byte) []byte {
		dst = strconv.AppendUint(append(dst, 'u'), users.Uint64(), 10)
		dst = strconv.AppendInt(append(dst, '\t'), epoch+f.Int64N(month), 10)
		return appendLetters(append(dst, "\t/"...), f.Rand, 8+f.IntN(24))
	}
}

func userLines(f file) lineSource {
	id := -1
	return func(dst []byte) []byte {
		id++
		return fmt.Appendf(dst, "%d,%s,c%d", id, appendLetters(nil, f.Rand, 6+f.IntN(14)), f.IntN(200))
	}
}

// orderLines belong to users at random, a few of whom do not exist.
func orderLines(f file) lineSource {
	return func(dst []byte) []byte {
		dst = fmt.Appendf(dst, "%d,%d,%d,", f.Uint32(), f.IntN(f.total/480+1), f.IntN(100_000))
		return appendLetters(dst, f.Rand, 8+f.IntN(24))
	}
}

func visitLines(format string) func(file) lineSource {
	return func(f file) lineSource {
		var path []byte
		return func(dst []byte) []byte {
			path = appendLetters(path[:0], f.Rand, 8+f.IntN(40))
			return fmt.Appendf(dst, format, epoch+f.IntN(month), f.IntN(200), path, f.IntN(100_000))
		}
	}
}
