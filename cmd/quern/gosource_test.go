package main

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// goSource returns a pattern for some megabytes of real text, and that text.
func goSource(t *testing.T) (pattern, text string) {
	root, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		t.Fatal(err)
	}
	src := filepath.Join(strings.TrimSpace(string(root)), "src")
	var all []byte
	for _, dir := range []string{"text", "time", "unicode"} {
		err := filepath.WalkDir(filepath.Join(src, dir), func(path string, _ fs.DirEntry, err error) error {
			if err == nil && filepath.Ext(path) == ".go" {
				var data []byte
				data, err = os.ReadFile(path)
				all = append(all, data...)
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	if len(all) < 1e6 {
		t.Fatalf("only %d bytes under %s", len(all), src)
	}
	return filepath.ToSlash(src) + "/{text,time,unicode}/**/*.go", string(all)
}

func TestOnTheGoSourceTree(t *testing.T) {
	pattern, text := goSource(t)
	counts := map[string]int{}
	for word := range strings.FieldsSeq(text) {
		counts[word]++
	}
	var counted []byte
	for _, word := range slices.Sorted(maps.Keys(counts)) {
		counted = fmt.Appendf(counted, "%s\t%d\n", word, counts[word])
	}
	lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	slices.Sort(lines)

	for command, want := range map[string]string{"wordcount": string(counted), "sort": strings.Join(lines, "\n") + "\n"} {
		for _, flags := range [][]string{nil, {"-r", "5", "--split-size", "100KB", "-j", "2", "--memory", "2MiB"}} {
			if got := printedBy(t, append([]string{command, pattern}, flags...)...); got != want {
				t.Errorf("%s %v: the %d bytes printed differ from the %d expected", command, flags, len(got), len(want))
			}
		}
	}
}
