package table

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
)

// An objectScanner picks the cells of some columns out of JSON objects.
type objectScanner struct {
	columns []Column
	cells   [][]byte
	matches []match // for each column, of the key that filled it in the last object
	// members are those of earlier objects, by position. Most objects repeat
	// them, and then a key takes one comparison to check and to look up.
	members   []member
	leads     []vectorLead // of the members
	spans     []span       // of their values
	contested bool         // the last object had two keys for one column
	scratch   []byte
}

// A vectorLead is a member's lead as skipForeseen wants it. Its length is 0 if
// the lead is too long.
type vectorLead struct {
	text         [32]byte
	used, length uint32 // used has a bit for each byte
}

func newVectorLead(lead []byte) (v vectorLead) {
	if copy(v.text[:], lead) == len(lead) {
		v.used, v.length = 1<<len(lead)-1, uint32(len(lead))
	}
	return v
}

type span struct{ start, end int32 }

type member struct {
	lead        []byte    // as written, from the end of the value before through the colon
	words, used [2]uint64 // the first 16 bytes of lead, and a mask of those it has
	name        []byte
	targets     []target
}

type target struct {
	column int
	match  match
}

// maxMembers bounds what is remembered; later members share the last place.
const maxMembers = 1024

func newObjectScanner(columns []Column) *objectScanner {
	return &objectScanner{columns: columns, cells: make([][]byte, len(columns)), matches: make([]match, len(columns))}
}

// scan reads text, which is one object from its first byte on. The cells are
// valid until the next call; that of a missing key or a null is nil.
func (s *objectScanner) scan(text []byte) ([][]byte, error) {
	for i := range s.cells {
		s.cells[i], s.matches[i] = nil, noMatch
	}
	s.scratch = s.scratch[:0]
	s.contested = false
	at := 1
	for position := 0; peek(text, at) != '}'; position++ {
		if position < len(s.leads) {
			if position, at = s.scanForeseen(text, position, at); peek(text, at) == '}' {
				break
			}
		}
		var m *member
		if position < len(s.members) && s.members[position].leads(text[at:]) {
			m = &s.members[position]
			at += len(m.lead)
		} else if at = skipSpace(text, at); peek(text, at) == '}' {
			break
		} else if m, at = s.learn(text, at, position); at < 0 {
			return nil, syntaxError(text, at)
		}

		start, escaped := skipSpace(text, at), false
		switch c := peek(text, start); {
		case c == '"':
			at, escaped = skipString(text, start)
		case c <= '9':
			at = skipNumber(text, start)
		default:
			at = skipValue(text, start, 1)
		}
		if at < 0 {
			return nil, syntaxError(text, at)
		}
		if len(m.targets) > 0 {
			s.pick(m, text[start:at:at], escaped)
		}
	}
	if at = skipSpace(text, at+1); at < len(text) {
		return nil, fmt.Errorf("%s follows the JSON object", excerpt(text[at:]))
	}
	if s.contested {
		return s.cells, s.checkAmbiguity(text)
	}
	return s.cells, nil
}

// scanForeseen passes the members, from position on, that have the keys of
// earlier objects and simple values. It returns where the next one is.
func (s *objectScanner) scanForeseen(text []byte, position, at int) (int, int) {
	members, spans := s.members[position:], s.spans[position:]
	spans = spans[:skipForeseen(text, at, s.leads[position:], spans)]
	for i, span := range spans {
		if at = int(span.end); len(members[i].targets) > 0 {
			s.pick(&members[i], text[span.start:at:at], false)
		}
	}
	return position + len(spans), at
}

// pick gives a member's value to the columns that it fits best.
func (s *objectScanner) pick(m *member, value []byte, escaped bool) {
	for _, t := range m.targets {
		s.contested = s.contested || s.matches[t.column] == looseMatch
		if t.match >= s.matches[t.column] {
			s.matches[t.column] = t.match
			s.cells[t.column] = jsonCell(value, escaped, s.columns[t.column].raw, &s.scratch)
		}
	}
}

func (m *member) leads(text []byte) bool {
	if len(m.lead) > 16 || len(text) < 16 {
		return bytes.HasPrefix(text, m.lead)
	}
	return (binary.LittleEndian.Uint64(text)^m.words[0])&m.used[0]|(binary.LittleEndian.Uint64(text[8:])^m.words[1])&m.used[1] == 0
}

// learn skips to the value of a member that was not foreseen, and remembers it.
func (s *objectScanner) learn(text []byte, start, position int) (*member, int) {
	at := start
	if position > 0 {
		if peek(text, at) != ',' {
			return nil, ^at
		}
		at = skipSpace(text, at+1)
	}
	key, end := skipKey(text, at)
	if end < 0 {
		return nil, end
	}
	if position == len(s.members) && position < maxMembers {
		s.members, s.leads, s.spans = append(s.members, member{}), append(s.leads, vectorLead{}), append(s.spans, span{})
	}
	position = min(position, maxMembers-1)
	m := &s.members[position]
	m.lead = append(m.lead[:0], text[start:end]...)
	s.leads[position] = newVectorLead(m.lead)
	for i := range m.words {
		part := m.lead[min(8*i, len(m.lead)):]
		m.words[i], m.used[i] = wordAt(part, 0), 1<<(8*len(part))-1
	}
	m.name = appendUnescaped(m.name[:0], key)
	m.targets = m.targets[:0]
	for i := range s.columns {
		if fit := matchName(s.columns, i, view(m.name)); fit != noMatch {
			m.targets = append(m.targets, target{i, fit})
		}
	}
	return m, end
}

// checkAmbiguity refuses an object that spells a column in two inexact ways.
func (s *objectScanner) checkAmbiguity(object []byte) error {
	keys := keysOf(object)
	for i, column := range s.columns {
		if fits := bestFits(s.columns, i, keys); len(fits) > 1 {
			return fmt.Errorf("column %q is ambiguous: it fits the keys %q and %q", column.Name, keys[fits[0]], keys[fits[1]])
		}
	}
	return nil
}

// keysOf lists the distinct keys of a well-formed object.
func keysOf(object []byte) (keys []string) {
	skipContainer(object, 0, 1, func(key, _ []byte) { keys = append(keys, string(appendUnescaped(nil, key))) })
	slices.Sort(keys)
	return slices.Compact(keys)
}

// jsonCell is a JSON value as a cell: nil for null, the text of a string unless
// raw is set, and otherwise the value as written. It may append to scratch.
func jsonCell(value []byte, escaped, raw bool, scratch *[]byte) []byte {
	switch last := len(value) - 1; {
	case value[0] == 'n':
		return nil
	case value[0] != '"' || raw:
		return value
	case !escaped:
		return value[1:last:last]
	}
	start := len(*scratch)
	*scratch = appendUnescaped(*scratch, value)
	return slices.Clip((*scratch)[start:])
}
