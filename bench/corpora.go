package main

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"
)

// dictionary is the GNU Collaborative International Dictionary of English, 40 MB.
func dictionary() ([][]byte, error) {
	packed, err := readPackaged("dict-gcide", "/usr/share/dictd/gcide.dict.dz")
	if err != nil {
		return nil, err
	}
	r, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, err
	}
	text, err := io.ReadAll(r)
	return readableLines(text), err
}

// fortunes are 2 MB of Chinese prose and verse, which Debian's Chinese team collected.
func fortunes() ([][]byte, error) {
	text, err := readPackaged("fortunes-zh", "/usr/share/games/fortunes/chinese")
	return readableLines(text), err
}

func readPackaged(name, path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("the Debian package %s is %w", name, errNotInstalled)
	}
	return data, err
}

// goSource is the Go Authors' compiler and standard library.
func goSource() (lines [][]byte, err error) {
	root, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		return nil, err
	}
	source := os.DirFS(filepath.Join(strings.TrimSpace(string(root)), "src"))
	err = doublestar.GlobWalk(source, "**/*.go", func(path string, _ fs.DirEntry) error {
		text, err := fs.ReadFile(source, path)
		lines = append(lines, readableLines(text)...)
		return err
	}, doublestar.WithFilesOnly())
	if err == nil && len(lines) == 0 {
		err = fmt.Errorf("the source in GOROOT (Debian's golang-src) is %w", errNotInstalled)
	}
	return lines, err
}

// readableLines leaves out the few lines that DuckDB cannot read as one value:
// those with invalid UTF-8, a CR, a byte order mark or the delimiter that it is given.
func readableLines(text []byte) (lines [][]byte) {
	for line := range bytes.SplitSeq(text, []byte("\n")) {
		if utf8.Valid(line) && !bytes.ContainsAny(line, "\r\x01") && !bytes.HasPrefix(line, []byte("\uFEFF")) {
			lines = append(lines, line)
		}
	}
	return lines
}

// repeatedLines go round a real text, from a random line on.
func repeatedLines(f file) lineSource {
	next := f.IntN(len(f.material))
	return func(dst []byte) []byte {
		next = (next + 1) % len(f.material)
		return append(dst, f.material[next]...)
	}
}
