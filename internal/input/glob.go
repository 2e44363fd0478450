package input

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/quern/quern/storage"
)

const (
	wildcards       = "*?["
	maxAlternatives = 10_000
)

// A search is the part of a glob that lies at or below one path.
type search struct {
	root     string
	patterns []segments // relative to root
	files    []storage.File
	matched  atomic.Bool // something, if only an empty directory
}

// glob returns the files that match pattern or lie in a directory that does.
func glob(ctx context.Context, store storage.Store, pattern string) ([]storage.File, error) {
	searches, err := parseGlob(pattern)
	if err == nil {
		err = inParallel(ctx, len(searches), func(i int) error { return searches[i].run(ctx, store) })
	}
	if err != nil {
		return nil, fmt.Errorf("input %s: %w", pattern, err)
	}
	var files []storage.File
	matched := false
	for _, s := range searches {
		files = append(files, s.files...)
		matched = matched || s.matched.Load()
	}
	if !matched {
		return nil, fmt.Errorf("input %s: nothing matches this pattern: %w", pattern, fs.ErrNotExist)
	}
	slices.SortFunc(files, func(a, b storage.File) int { return strings.Compare(a.Path, b.Path) })
	return slices.CompactFunc(files, func(a, b storage.File) bool { return a.Path == b.Path }), nil
}

// parseGlob expands braces first, so that each search starts as deep as it can.
func parseGlob(pattern string) ([]*search, error) {
	if _, remote := storage.Scheme(pattern); !remote {
		pattern = filepath.ToSlash(pattern)
	}
	if !doublestar.ValidatePattern(pattern) {
		return nil, errors.New("no such file, and not a valid pattern")
	}
	alternatives := expandBraces(nil, pattern)
	if len(alternatives) > maxAlternatives {
		return nil, fmt.Errorf("the braces make more than %d patterns; use wildcards", maxAlternatives)
	}
	var searches []*search
	byRoot := map[string]*search{}
	for _, alternative := range alternatives {
		if alternative == "" {
			continue
		}
		root, below := splitRoot(alternative)
		if byRoot[root] == nil {
			byRoot[root] = &search{root: root}
			searches = append(searches, byRoot[root])
		}
		byRoot[root].patterns = append(byRoot[root].patterns, below)
	}
	return searches, nil
}

// expandBraces appends the patterns that the valid pattern stands for. It
// gives up once there are more than maxAlternatives.
func expandBraces(expanded []string, pattern string) []string {
	var marks []int // the first group's braces and commas
	depth, inClass := 0, false
	for i := 0; i < len(pattern); i++ {
		switch c := pattern[i]; {
		case c == '\\':
			i++
		case inClass || c == '[':
			inClass = c != ']'
		case c == '{' && depth == 0:
			marks, depth = append(marks, i), 1
		case c == '{':
			depth++
		case c == ',' && depth == 1:
			marks = append(marks, i)
		case c == '}' && depth > 1:
			depth--
		case c == '}' && depth == 1:
			marks = append(marks, i)
			for m := 1; m < len(marks) && len(expanded) <= maxAlternatives; m++ {
				expanded = expandBraces(expanded, pattern[:marks[0]]+pattern[marks[m-1]+1:marks[m]]+pattern[i+1:])
			}
			return expanded
		}
	}
	return append(expanded, pattern)
}

// splitRoot divides a pattern without braces into a literal path and the rest.
func splitRoot(pattern string) (root string, below segments) {
	var literal []byte
	for i := 0; i < len(pattern); i++ {
		if strings.IndexByte(wildcards, pattern[i]) >= 0 {
			root, _ = filepath.Split(string(literal))
			return root, newSegments(pattern[strings.LastIndexByte(pattern[:i], '/')+1:])
		}
		if pattern[i] == '\\' && i+1 < len(pattern) {
			i++
		}
		literal = append(literal, pattern[i])
	}
	return string(literal), nil
}

func (s *search) run(ctx context.Context, store storage.Store) error {
	root := s.root
	if root == "" {
		root = "."
	}
	file, err := store.Stat(ctx, root)
	if isMissing(err) {
		return nil
	} else if err != nil {
		return err
	}
	s.matched.Store(slices.ContainsFunc(s.patterns, func(p segments) bool { return len(p) == 0 }))
	if !file.Dir {
		if s.matched.Load() {
			s.files = []storage.File{file}
		}
		return nil
	}
	s.files, err = store.Walk(ctx, root, s.keep)
	if s.root == "" {
		for i := range s.files {
			s.files[i].Path = filepath.Clean(s.files[i].Path)
		}
	}
	return err
}

func (s *search) keep(rel string, isDir bool) bool {
	enter := false
	for _, pattern := range s.patterns {
		matches, mayMatchBelow := pattern.match(rel, isDir)
		if matches {
			s.matched.Store(true)
			return true
		}
		enter = enter || isDir && mayMatchBelow
	}
	return enter
}

// segments are the patterns for the names along a path.
type segments []string

func newSegments(pattern string) segments {
	if strings.HasSuffix(pattern, "/") {
		pattern += "*" // only a directory has anything below it
	}
	return slices.DeleteFunc(strings.Split(pattern, "/"), func(s string) bool { return s == "" || s == "." })
}

// match reports whether rel or a directory above it matches, with no hidden
// name in between, and whether something below rel could.
func (s segments) match(rel string, isDir bool) (matches, mayMatchBelow bool) {
	// reached[i] says that the names so far can use up exactly s[:i].
	reached := make([]bool, len(s)+1)
	reached[0] = true
	names := strings.Split(rel, "/")
	for _, name := range names {
		s.skipDoubleStars(reached)
		reached[len(s)] = reached[len(s)] && !isHidden(name)
		for i := len(s) - 1; i >= 0; i-- {
			fits := reached[i] && (!isHidden(name) || isHidden(s[i])) && doublestar.MatchUnvalidated(s[i], name)
			reached[i] = fits && s[i] == "**"
			reached[i+1] = reached[i+1] || fits
		}
	}
	if isDir {
		s.skipDoubleStars(reached)
	}
	return reached[len(s)], slices.Contains(reached, true)
}

// skipDoubleStars lets each ** stand for no directory at all.
func (s segments) skipDoubleStars(reached []bool) {
	for i, segment := range s {
		reached[i+1] = reached[i+1] || reached[i] && segment == "**"
	}
}
