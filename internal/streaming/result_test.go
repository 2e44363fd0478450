package streaming_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/quern/quern/internal/input"
)

const recorded = "testdata/hadoop.txtar"

// describeOutput lists the files of dir, decompressed, with their lines quoted.
func describeOutput(t *testing.T, dir string) string {
	t.Helper()
	entries, err := os.ReadDir(dir)
	if err != nil {
		t.Fatal(err)
	}
	var text strings.Builder
	for _, e := range entries {
		if strings.HasSuffix(e.Name(), ".crc") { // from Hadoop's local file system
			continue
		}
		fmt.Fprintln(&text, e.Name())
		for line := range strings.Lines(readPart(t, filepath.Join(dir, e.Name()))) {
			fmt.Fprintf(&text, "\t%q\n", line)
		}
	}
	return text.String()
}

// readPart returns the text of a file, which may be compressed.
func readPart(t *testing.T, path string) string {
	t.Helper()
	files, err := input.Resolve(t.Context(), []string{path})
	if err != nil {
		t.Fatal(err)
	}
	reader := input.Text().NewReader(input.Options{})
	if err := reader.Open(t.Context(), input.Piece{File: files[0], Name: path, Length: files[0].Size}); err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	document, err := reader.Next()
	if err != nil {
		t.Fatal(err)
	}
	return string(document.Text)
}
