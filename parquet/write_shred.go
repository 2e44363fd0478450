package parquet

import (
	"errors"
	"math"
	"slices"
	"time"
	"unicode/utf8"

	pq "github.com/parquet-go/parquet-go"

	"github.com/quern/quern/internal/codec"
	"github.com/quern/quern/internal/output"
)

var (
	errUnwritableText = errors.New("is not valid UTF-8, as a Parquet string must be; a []byte field of a struct takes any bytes")
	errUnwritableTime = errors.New("is not a whole number of microseconds within 290,000 years, as a Parquet timestamp must be; use Truncate(time.Microsecond)")
)

// levels place a value in a nested row, as Parquet defines them: the depth of
// the list that it continues, and how many of the optional and repeated nodes
// above it are present.
type levels struct{ repetition, definition int32 }

// A shredder spreads one column, of any type, over the file's leaf columns.
type shredder struct {
	output.Column
	batch       *writeBatch
	first, last int // its leaves, without last
	present     shredFunc
}

type shredFunc func(v codec.Value, at levels) error

func (s *shredder) shred(parent codec.Value, at levels) error {
	v, ok := s.In(parent)
	return s.shredValue(v, ok, at)
}

func (s *shredder) shredValue(v codec.Value, present bool, at levels) error {
	if !present {
		s.absent(at)
		return nil
	}
	if s.Optional {
		at.definition++
	}
	return s.present(v, at)
}

func (s *shredder) absent(at levels) {
	for leaf := s.first; leaf < s.last; leaf++ {
		s.batch.add(leaf, entry{length: nullLength, at: at})
	}
}

// newShredder adds the leaves of c, which lies within depth lists.
func (b *writeBatch) newShredder(c output.Column, depth int) (shredder, pq.Node) {
	s := shredder{Column: c, batch: b, first: len(b.leaves)}
	var node pq.Node
	switch kind := c.Schema.Kind(); {
	case kind < codec.Array || output.MarshalsText(c.Schema) || !hasLeaves(c.Schema):
		s.present, node = b.newLeaf(c)
	case kind == codec.Struct:
		s.present, node = b.newStruct(c.Schema, depth)
	default:
		s.present, node = b.newList(c.Schema, depth+1)
	}
	s.last = len(b.leaves)
	if c.Optional {
		node = pq.Optional(node)
	}
	return s, node
}

// hasLeaves is false for the elements of []struct{}: Parquet has no empty group.
func hasLeaves(s *codec.Schema) bool { return s.Kind() != codec.Struct || len(output.Members(s)) > 0 }

func (b *writeBatch) newGroup(columns []output.Column, depth int) ([]shredder, pq.Node) {
	shredders := make([]shredder, len(columns))
	group := orderedGroup{Group: pq.Group{}}
	for i, c := range columns {
		shredders[i], group.Group[c.Name] = b.newShredder(c, depth)
		group.fields = append(group.fields, pq.Group{c.Name: group.Group[c.Name]}.Fields()...)
	}
	return shredders, group
}

// An orderedGroup keeps its fields in our order, where pq.Group sorts them.
type orderedGroup struct {
	pq.Group
	fields []pq.Field
}

func (g orderedGroup) Fields() []pq.Field { return slices.Clone(g.fields) }

func (b *writeBatch) newStruct(s *codec.Schema, depth int) (shredFunc, pq.Node) {
	members, node := b.newGroup(output.Members(s), depth)
	return func(v codec.Value, at levels) (err error) {
		for i := 0; i < len(members) && err == nil; i++ {
			err = members[i].shred(v, at)
		}
		return err
	}, node
}

func (b *writeBatch) newList(s *codec.Schema, depth int) (shredFunc, pq.Node) {
	element, node := b.newShredder(output.Whole("", s.Elem()), depth)
	return func(v codec.Value, at levels) (err error) {
		if v.Len() == 0 {
			element.absent(at)
		}
		at.definition++
		for i := 0; i < v.Len() && err == nil; i++ {
			err = element.shred(v.Index(i), at)
			at.repetition = int32(depth)
		}
		return err
	}, pq.List(node)
}

func (b *writeBatch) newLeaf(c output.Column) (shredFunc, pq.Node) {
	leaf, s := len(b.leaves), c.Schema
	node := nodeOf(s)
	b.leaves = append(b.leaves, leafBatch{kind: node.Type().Kind()})
	if node.Type().Kind() == pq.ByteArray {
		return b.newBytesLeaf(leaf, s, !isBinary(node.Type())), node
	}
	kind := s.Kind()
	return func(v codec.Value, at levels) (err error) {
		var bits uint64
		switch kind {
		case codec.Int:
			bits = uint64(v.Int())
		case codec.Float:
			bits = math.Float64bits(v.Float())
		case codec.Uint:
			bits = v.Uint()
		case codec.Time:
			bits, err = microseconds(v.Time())
		default:
			if v.Bool() {
				bits = 1
			}
		}
		b.add(leaf, entry{bits: bits, at: at})
		return err
	}, node
}

func nodeOf(s *codec.Schema) pq.Node {
	switch kind := s.Kind(); {
	case output.MarshalsText(s):
	case kind == codec.Bool:
		return pq.Leaf(pq.BooleanType)
	case kind == codec.Int:
		return pq.Int(s.Type().Bits())
	case kind == codec.Uint:
		return pq.Uint(s.Type().Bits())
	case kind == codec.Float && s.Type().Bits() == 64:
		return pq.Leaf(pq.DoubleType)
	case kind == codec.Float:
		return pq.Leaf(pq.FloatType)
	case kind == codec.Time:
		return pq.Timestamp(pq.Microsecond)
	case kind == codec.ByteArray, kind == codec.Bytes && !s.Raw(): // a lone []byte is a line or a word
		return pq.Leaf(pq.ByteArrayType)
	}
	return pq.String()
}

func (b *writeBatch) newBytesLeaf(leaf int, s *codec.Schema, isText bool) shredFunc {
	printer := output.PlainPrinter(s)
	return func(v codec.Value, at levels) (err error) {
		start := len(b.bytes)
		if !isText {
			b.bytes = append(b.bytes, v.Bytes()...)
		} else if b.bytes, err = printer(b.bytes, v); err == nil && !utf8.Valid(b.bytes[start:]) {
			err = errUnwritableText
		}
		b.add(leaf, entry{uint64(start), len(b.bytes) - start, at})
		return err
	}
}

// microseconds are what all readers take and, unlike nanoseconds, reach the zero time.
func microseconds(t time.Time) (uint64, error) {
	const maxSeconds = math.MaxInt64 / 1_000_000
	if t.Nanosecond()%1000 != 0 || t.Unix() <= -maxSeconds || t.Unix() >= maxSeconds {
		return 0, errUnwritableTime
	}
	return uint64(t.UnixMicro()), nil
}
