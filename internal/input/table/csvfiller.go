package table

import (
	"bytes"
	"errors"
	"slices"
	"strings"
)

var errReordered = errors.New("the header is repeated here with its columns in another order; give the job the files that were joined")

// A fillerTest knows the rows that hold no data: those with only blank cells,
// and the header where files were joined.
type fillerTest struct {
	names  []string // of the header, folded
	sorted []string
	// endings has, for a row's last byte, a bit for each length (modulo 64) that
	// the last cell of a filler may have. It clears most rows in one step.
	endings [256]uint64
	// initials has the bytes that a name may start with.
	initials [256]bool
	scratch  []byte
}

func (f *fillerTest) reset(h header) {
	*f = fillerTest{}
	const anyLength = ^uint64(0)
	f.endings[h.separator], f.endings['"'] = 1<<0, 1<<len(`""`)
	f.endings[' '] = anyLength
	f.endings['\t'] = anyLength
	for _, name := range h.names {
		f.names = append(f.names, fold(name))
		for _, spelling := range []string{name, fold(name), strings.ToUpper(fold(name))} {
			if n := len(spelling); n > 0 {
				f.initials[spelling[0]] = true
				f.endings[spelling[n-1]] |= 1<<(n%64) | 1<<((n+len(byteOrderMark))%64)
				f.endings['"'] |= 1 << ((n + len(`""`) + strings.Count(spelling, `"`)) % 64)
			}
		}
	}
	f.sorted = slices.Sorted(slices.Values(f.names))
}

// suspects reports whether a row that is not empty may be a filler.
func (f *fillerTest) suspects(text []byte, cuts []int32) bool {
	before, end := cuts[len(cuts)-2], cuts[len(cuts)-1]
	return f.endings[text[end-1]]>>((end-before-1)&63)&1 != 0
}

func (f *fillerTest) isFiller(text []byte, cuts []int32) (bool, error) {
	cell := func(i int) []byte {
		f.scratch = f.scratch[:0]
		return cellAt(text, cuts, i, &f.scratch)
	}
	width, blanks := len(cuts)-1, 0
	for blanks < width && len(bytes.TrimSpace(cell(blanks))) == 0 {
		blanks++
	}
	if blanks == width || width != len(f.names) {
		return blanks == width, nil
	}
	first := cell(blanks)
	marked := bytes.HasPrefix(first, []byte(byteOrderMark))
	// In a file of one column, a value may well equal the column's name.
	if !marked && (width == 1 || !f.initials[first[0]] && first[0] != ' ') {
		return false, nil
	}
	var names []string
	for i := range width {
		name := strings.Trim(view(cell(i)), padding)
		at := slices.IndexFunc(f.names, func(n string) bool { return strings.EqualFold(n, name) })
		if at < 0 {
			return false, nil
		}
		names = append(names, f.names[at])
	}
	if slices.Equal(names, f.names) {
		return true, nil
	}
	if slices.Sort(names); slices.Equal(names, f.sorted) {
		return false, errReordered
	}
	return false, nil
}
