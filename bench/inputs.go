package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strconv"

	"golang.org/x/sync/errgroup"
)

// An input is a directory of generated files.
type input struct {
	name   string
	mb     int // if it is not the size that the user asks for
	tables []table
}

// A table is a set of files whose lines come from one source.
type table struct {
	pattern string // of the file names
	files   int
	share   float64 // of the input's bytes
	header  string
	// lines returns the function that appends a line to dst. size is the input's.
	lines func(r *rand.Rand, size int) func(dst []byte) []byte
}

func plain(name string, lines func(*rand.Rand, int) func([]byte) []byte) input {
	return input{name: name, tables: []table{{pattern: "%d.txt", files: 8, share: 1, lines: lines}}}
}

var (
	text      = plain("text", textLines)
	smallText = input{name: "text", mb: 1, tables: text.tables}
	ids       = plain("ids", idLines)
	records   = plain("records", recordLines)
	events    = plain("events", eventLines)
	oneKey    = plain("one-key", func(*rand.Rand, int) func([]byte) []byte {
		return func(dst []byte) []byte { return append(dst, "the same line again"...) }
	})
	shop = input{name: "shop", tables: []table{
		{"users-%d.csv", 1, 0.05, "id,name,country\n", userLines},
		{"orders-%d.csv", 8, 0.95, "id,user,amount,item\n", orderLines},
	}}
	visitsCSV  = input{name: "visits-csv", tables: []table{{"%d.csv", 8, 1, "time,country,path,bytes\n", visitLines("%d,c%d,/%s,%d")}}}
	visitsJSON = input{name: "visits-json", tables: []table{{"%d.jsonl", 8, 1, "", visitLines(`{"time":%d,"country":"c%d","path":"/%s","bytes":%d}`)}}}
)

// generate writes in, unless an earlier run has, and returns its directory.
func (b *bench) generate(in input) (string, error) {
	if in.mb == 0 {
		in.mb = b.mb
	}
	dir := filepath.Join(b.dir, fmt.Sprintf("%s-%dmb-seed%d", in.name, in.mb, b.seed))
	if _, err := os.Stat(dir); err == nil {
		return dir, nil
	}
	partial := dir + ".partial"
	if err := os.MkdirAll(partial, 0o755); err != nil {
		return "", err
	}
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, t := range in.tables {
		for i := range t.files {
			group.Go(func() error {
				random := rand.New(rand.NewPCG(b.seed, uint64(i)))
				return t.write(filepath.Join(partial, fmt.Sprintf(t.pattern, i)), random, in.mb*1e6)
			})
		}
	}
	if err := group.Wait(); err != nil {
		return "", err
	}
	return dir, os.Rename(partial, dir)
}

func (t table) write(path string, random *rand.Rand, size int) error {
	f, err := os.Create(path)
	if err != nil {
		return err
	}
	defer f.Close()
	line, chunk := t.lines(random, size), []byte(t.header)
	for left := int(float64(size) * t.share / float64(t.files)); left > 0; chunk = chunk[:0] {
		for len(chunk) < min(left, 1<<20) {
			chunk = append(line(chunk), '\n')
		}
		n, err := f.Write(chunk)
		if err != nil {
			return err
		}
		left -= n
	}
	return f.Sync()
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

// textLines have about a dozen words from a Zipf law over a million, of which
// the frequent ones are short.
func textLines(r *rand.Rand, _ int) func([]byte) []byte {
	ranks := rand.NewZipf(r, 1.1, 2, 999_999)
	spelling := rand.NewPCG(0, 0)
	speller := rand.New(spelling)
	return func(dst []byte) []byte {
		for words := 6 + r.IntN(12); words > 0; words-- {
			rank := ranks.Uint64()
			spelling.Seed(rank, rank)
			digits := int(math.Log10(float64(rank)+0.5)) + 1
			if dst = appendLetters(dst, speller, digits+1+speller.IntN(2*digits)); words > 1 {
				dst = append(dst, ' ')
			}
		}
		return dst
	}
}

// idLines have five tokens with a shared prefix, each of which occurs about twice.
func idLines(r *rand.Rand, size int) func([]byte) []byte {
	return func(dst []byte) []byte {
		for i := range 5 {
			if i > 0 {
				dst = append(dst, ' ')
			}
			scattered := r.Uint64N(uint64(size/40+1)) * 0xd1342543de82ef95 >> 8
			dst = fmt.Appendf(dst, "user-%014x", scattered)
		}
		return dst
	}
}

// recordLines are 100 bytes of random letters.
func recordLines(r *rand.Rand, _ int) func([]byte) []byte {
	return func(dst []byte) []byte {
		start := len(dst)
		dst = appendLetters(dst, r, 99)
		dst[start+10] = ' '
		return dst
	}
}

const (
	epoch = 1_700_000_000
	month = 30 * 24 * 60 * 60
)

// eventLines are user, time and path. A few users have most of them.
func eventLines(r *rand.Rand, _ int) func([]byte) []byte {
	users := rand.NewZipf(r, 1.2, 8, 2_000_000)
	return func(dst []byte) []byte {
		dst = strconv.AppendUint(append(dst, 'u'), users.Uint64(), 10)
		dst = strconv.AppendInt(append(dst, '\t'), epoch+r.Int64N(month), 10)
		return appendLetters(append(dst, "\t/"...), r, 8+r.IntN(24))
	}
}

func userLines(r *rand.Rand, _ int) func([]byte) []byte {
	id := -1
	return func(dst []byte) []byte {
		id++
		return fmt.Appendf(dst, "%d,%s,c%d", id, appendLetters(nil, r, 6+r.IntN(14)), r.IntN(200))
	}
}

// orderLines belong to users at random, a few of whom do not exist.
func orderLines(r *rand.Rand, size int) func([]byte) []byte {
	return func(dst []byte) []byte {
		dst = fmt.Appendf(dst, "%d,%d,%d,", r.Uint32(), r.IntN(size/480+1), r.IntN(100_000))
		return appendLetters(dst, r, 8+r.IntN(24))
	}
}

func visitLines(format string) func(*rand.Rand, int) func([]byte) []byte {
	return func(r *rand.Rand, _ int) func([]byte) []byte {
		var path []byte
		return func(dst []byte) []byte {
			path = appendLetters(path[:0], r, 8+r.IntN(40))
			return fmt.Appendf(dst, format, epoch+r.IntN(month), r.IntN(200), path, r.IntN(100_000))
		}
	}
}
