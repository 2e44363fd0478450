package streaming

import (
	"bytes"
	"cmp"
	"regexp"
	"strconv"
	"strings"
)

// A keyField is the part of a key that one -k option names. Places count from
// 1; a last field of 0 is the key's end, and a last byte of 0 the field's.
type keyField struct {
	separator             []byte
	firstField, firstByte int
	lastField, lastByte   int
	numeric, reverse      bool
}

var fieldSpec = regexp.MustCompile(`^([1-9]\d{0,8})(?:\.([1-9]\d{0,8}))?([nr]*)(?:,(\d{1,9})(?:\.(\d{1,9}))?([nr]*))?$`)

// keyFields parses a property that holds options in the style of sort(1).
func (s *settings) keyFields(name string) (fields []keyField) {
	whole := keyField{separator: s.separator("mapreduce.map.output.key.field.separator"), firstField: 1, firstByte: 1}
	global := ""
	for words := strings.Fields(s.Properties[name]); len(words) > 0; words = words[1:] {
		spec, isKey := strings.CutPrefix(words[0], "-k")
		switch {
		case words[0] == "-n", words[0] == "-r", words[0] == "-nr", words[0] == "-rn":
			global += words[0]
			continue
		case !isKey:
			continue
		case spec == "" && len(words) > 1:
			words = words[1:]
			spec = words[0]
		}
		match := fieldSpec.FindStringSubmatch(spec)
		if match == nil {
			s.refuse(name, "a key is written -k FIELD[.BYTE][nr][,FIELD[.BYTE][nr]], counting from 1")
			return nil
		}
		place := func(group int) int {
			n, _ := strconv.Atoi(match[group]) // 0 if it is left out
			return n
		}
		field := keyField{separator: whole.separator, firstField: place(1), firstByte: cmp.Or(place(2), 1), lastField: place(4), lastByte: place(5)}
		fields = append(fields, field.with(match[3]+match[6]))
	}
	if fields == nil && strings.TrimSpace(s.Properties[name]) != "" {
		fields = []keyField{whole}
	}
	for i, f := range fields {
		if !f.numeric && !f.reverse {
			fields[i] = f.with(global)
		}
	}
	return fields
}

func (f keyField) with(flags string) keyField {
	f.numeric, f.reverse = strings.Contains(flags, "n"), strings.Contains(flags, "r")
	return f
}

// in returns the field's bytes, unless it would start past the key's last.
func (f *keyField) in(key []byte) (field []byte, found bool) {
	first := f.skip(key, f.firstField-1)
	start := first + f.firstByte - 1
	if start >= len(key) {
		return nil, false
	}
	end := len(key)
	if f.lastField > 0 {
		last := first
		if f.lastField != f.firstField {
			last = f.skip(key, f.lastField-1)
		}
		if f.lastByte > 0 {
			end = min(end, last+f.lastByte)
		} else if i := index(key[last:], f.separator); i >= 0 {
			end = last + i
		}
	}
	return key[start:max(start, end)], true
}

// skip returns where the field after the first n starts, or else the key's length.
func (f *keyField) skip(key []byte, n int) (at int) {
	for range n {
		i := index(key[at:], f.separator)
		if i < 0 {
			return len(key)
		}
		at += i + len(f.separator)
	}
	return at
}

// index spares a separator of one byte the detour through bytes.Index.
func index(text, separator []byte) int {
	if len(separator) == 1 {
		return bytes.IndexByte(text, separator[0])
	}
	return bytes.Index(text, separator)
}
