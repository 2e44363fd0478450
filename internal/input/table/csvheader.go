package table

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const (
	// maxTitleLines is how many lines with text may stand above the header.
	maxTitleLines = 100
	maxColumns    = 100_000
)

var errTooWide = fmt.Errorf("the header has more than %d columns", maxColumns)

// A header is what the start of a file says about its rows. A file without
// any text has one without names.
type header struct {
	dialect
	names     []string
	places    []int // of the columns asked for, as from Locate
	rowsStart int64
}

// padded reports whether a space follows every separator, as in "a, b, c". The
// spaces around the file's cells are then not part of them.
func (h header) padded() bool {
	return len(h.names) > 1 && !slices.ContainsFunc(h.names[1:], func(name string) bool { return !strings.HasPrefix(name, " ") })
}

// A reading is a line near the start of a file, split by one separator.
type reading struct {
	header
	start, end int   // in the window
	filled     int   // cells that are not blank
	matched    int   // columns that it names
	err        error // why it does not name all of them
	// firm says that it looks like a row of a table: it is more than a title
	// in the first cell, and the next row is as wide.
	firm bool
}

// A headerSearch takes the first line that names the columns. The care is in
// passing over a title that happens to name them, and in never taking a row of
// data for the header, which would silently drop the rows above it.
type headerSearch struct {
	text     *csvText
	columns  []Column
	dialects []dialect
	cuts     []int32

	weak    *reading     // the first line to name the columns, if it is not firm
	nearest *reading     // of the other lines, the one most like the header
	above   [][]*reading // by dialect, the lines since the last blank one
	tabular bool         // some earlier line was firm
}

var separatorLine = regexp.MustCompile(`^"?(?i:sep)=([[:punct:]\t ])"?[,;\t]*$`)

func findHeader(text *csvText, columns []Column, usual dialect) (header, error) {
	s := headerSearch{text: text, columns: columns, dialects: []dialect{usual}}
	for _, separator := range []byte(",;\t|") {
		if separator != usual.separator {
			s.dialects = append(s.dialects, dialect{separator: separator})
		}
	}
	at := 0
	for lines := 0; lines <= maxTitleLines; lines++ {
		line, start, err := s.nextLine(at)
		if err != nil {
			return header{}, err
		}
		if gap := text.buffer.Bytes()[at:start]; lines == 0 || len(gap) > 1 && string(gap) != "\r\n" {
			s.above = make([][]*reading, len(s.dialects))
		}
		if at = start + len(line); len(line) == 0 {
			break
		}
		if m := separatorLine.FindSubmatch(line); lines == 0 && m != nil && m[1][0] != '"' {
			s.dialects = []dialect{{m[1][0], usual.literalQuotes && m[1][0] == usual.separator}}
		} else if found, err := s.consider(start); found != nil || err != nil {
			return s.conclude(found, err)
		}
	}
	if found := cmp.Or(s.weak, s.nearest); found != nil {
		return s.conclude(found, nil)
	}
	return header{dialect: usual, rowsStart: text.buffer.Offset() + int64(at)}, nil
}

func (s *headerSearch) conclude(found *reading, err error) (header, error) {
	if err != nil {
		return header{}, err
	}
	if found.err != nil {
		return header{}, s.text.fail(s.text.buffer.Offset()+int64(found.start), found.err)
	}
	return found.header, nil
}

// nextLine returns the first line from at on that has more than padding and
// separators, or else an empty one at the end of the file.
func (s *headerSearch) nextLine(at int) (line []byte, start int, err error) {
	hasText := false
	for start = at; at-start <= maxRowBytes; at++ {
		if err := s.text.need(at + 1); err != nil {
			return nil, 0, err
		}
		text := s.text.buffer.Bytes()
		switch ended := at == len(text) || isLineEnd(text[at]); {
		case ended && hasText:
			return text[start:at], start, nil
		case at == len(text):
			return nil, at, nil
		case ended:
			start = at + 1
		default:
			hasText = hasText || strings.IndexByte(" \t\",;|", text[at]) < 0
		}
	}
	return nil, 0, s.text.fail(s.text.buffer.Offset()+int64(start), errLongRow)
}

// consider returns the line at start if the search ends with it.
func (s *headerSearch) consider(start int) (found *reading, _ error) {
	tabular := false
	for i, d := range s.dialects {
		r, err := s.read(d, start)
		if err != nil {
			return nil, err
		}
		switch {
		case r.places == nil:
			if s.nearest == nil || r.nearer(s.nearest) {
				s.nearest = r
			}
		case s.isData(r, s.above[i]):
			continue
		case !r.firm:
			if s.weak == nil || s.weak.start == start && len(r.names) > len(s.weak.names) {
				s.weak = r
			}
		case found != nil:
			found.err = fmt.Errorf("the separator may be %q or %q; name it in a first line such as sep=%c",
				found.separator, d.separator, d.separator)
		default:
			found = r
		}
		tabular = tabular || r.firm
		s.above[i] = append(s.above[i], r)
	}
	s.tabular = s.tabular || tabular
	if found != nil && s.weak != nil && s.weak.start < start && s.weak.filled >= found.filled {
		return s.weak, nil
	}
	return found, nil
}

func (r *reading) nearer(other *reading) bool {
	return r.matched > other.matched || r.matched == other.matched && r.firm && !other.firm
}

// isData reports whether r, although it names the columns, is part of a table
// that started higher up.
func (s *headerSearch) isData(r *reading, above []*reading) bool {
	if r.matched == 1 && !r.firm && s.tabular {
		return true
	}
	alike := 0
	for _, a := range above {
		switch {
		case a.names == nil || strings.HasPrefix(a.names[0], "#"):
		case a.firm && a.matched > 0 && a.places == nil:
			return true
		case len(a.names) == len(r.names) && a.filled >= min(2, len(r.names)):
			alike++
		}
	}
	return alike >= min(r.matched, 2)
}

func (s *headerSearch) read(d dialect, start int) (*reading, error) {
	r, err := s.split(d, start)
	if err != nil || r.err != nil {
		return r, err
	}
	r.places, r.err = Locate(s.columns, r.names)
	for i := range s.columns {
		r.matched += min(1, len(bestFits(s.columns, i, r.names)))
	}
	if r.filled < 2 && (r.filled == 0 || fold(r.names[0]) != "") {
		return r, nil
	}
	line, nextStart, err := s.nextLine(r.end)
	if r.firm = len(line) == 0; r.firm {
		return r, err
	}
	next, err := s.split(d, nextStart)
	r.firm = err == nil && len(next.names) == len(r.names)
	return r, err
}

func (s *headerSearch) split(d dialect, start int) (*reading, error) {
	cuts, fault, err := s.text.splitRow(d, s.cuts, start)
	if len(cuts)-1 > maxColumns {
		fault = errTooWide
	}
	r := &reading{start: start, err: fault}
	if s.cuts = cuts; err != nil || fault != nil {
		return r, err
	}
	text := s.text.buffer.Bytes()
	r.end = start + int(cuts[len(cuts)-1])
	r.header = header{dialect: d, rowsStart: s.text.buffer.Offset() + int64(min(r.end+1, len(text)))}
	var scratch []byte
	for i := range len(cuts) - 1 {
		r.names = append(r.names, string(cellAt(text[start:], cuts, i, &scratch)))
		r.filled += min(1, len(strings.Trim(r.names[i], padding)))
	}
	return r, nil
}
