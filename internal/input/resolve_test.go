package input

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/bmatcuk/doublestar/v4"
	"pgregory.net/rapid"

	"github.com/quern/quern/internal/disk"
)

func makeTree(t *testing.T, paths string) {
	t.Chdir(t.TempDir())
	for path := range strings.FieldsSeq(paths) {
		write(t, path, "x")
	}
	check(t, os.Mkdir("empty", 0o755))
}

func resolved(ctx context.Context, patterns ...string) (paths []string, err error) {
	files, err := Resolve(ctx, patterns)
	for _, f := range files {
		paths = append(paths, filepath.ToSlash(f.Path))
	}
	return paths, err
}

const tree = `a.txt a,b.txt [a].txt .env _x.txt
	d/1.txt d/2.log d/_SUCCESS d/.git/3.txt d/_tmp/4.txt d/e/5.txt d/e/f/6.txt
	k[1]/7.txt`

func TestResolve(t *testing.T) {
	makeTree(t, tree)
	const all = "d/1.txt d/2.log d/e/5.txt d/e/f/6.txt"
	for patterns, want := range map[string]string{
		"d":                     all,
		"d/":                    all,
		"d/*":                   all,
		"d/**":                  all,
		"d/**/*":                all,
		"{d,d/e}":               all,
		"empty empt? {empty,x}": "",
		"d/2.log a.txt a.txt":   "d/2.log a.txt a.txt",
		"a,b.txt [a].txt":       "a,b.txt [a].txt",
		".env d/_tmp":           ".env d/_tmp/4.txt",
		"*.txt":                 "[a].txt a,b.txt a.txt",
		"_* .e*":                "_x.txt .env",
		"d/**/*.txt":            "d/1.txt d/e/5.txt d/e/f/6.txt",
		"**/_tmp/*":             "d/_tmp/4.txt",
		"d/.git/*":              "d/.git/3.txt",
		"d/*/":                  "d/e/5.txt d/e/f/6.txt",
		"d/1.txt* d/*/./f":      "d/1.txt d/e/f/6.txt",
		"d/*.{log,txt}":         "d/1.txt d/2.log",
		"d/{_S*,e/{f,5.txt}}":   "d/_SUCCESS d/e/5.txt d/e/f/6.txt",
		"{a.txt/x,gone,a.txt}":  "a.txt",
		"a[,]b.txt k[[]1]/*":    "a,b.txt k[1]/7.txt",
	} {
		t.Run(patterns, func(t *testing.T) {
			got, err := resolved(t.Context(), strings.Fields(patterns)...)
			check(t, err)
			wantEqual(t, got, strings.Fields(want))
		})
	}
}

func TestResolveOddNames(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no such names")
	}
	makeTree(t, "10:30.log a*b/c axb/c")
	got, err := resolved(t.Context(), "10:30.log", "a*b", `a\*b/?`)
	check(t, err)
	wantEqual(t, got, []string{"10:30.log", "a*b/c", "a*b/c"})
}

func TestResolveErrors(t *testing.T) {
	makeTree(t, tree)
	for pattern, want := range map[string]string{
		"gone.txt":                  "does not exist",
		"a.txt/x":                   "does not exist",
		"*.csv":                     "nothing matches",
		"gone/*":                    "nothing matches",
		"*env":                      "nothing matches",
		"a.txt/**":                  "nothing matches",
		"*.txt/**":                  "nothing matches",
		"[a":                        "not a valid pattern",
		"ftp://host/a":              "unknown kind",
		"":                          "empty",
		strings.Repeat("{a,b}", 40): "braces",
	} {
		_, err := resolved(t.Context(), "a.txt", pattern, "also gone")
		wantError(t, err, pattern, want)
	}
}

func TestGlobReadsOnlyWhatCanMatch(t *testing.T) {
	makeTree(t, "logs/2025/a/x logs/2025/b/x logs/2026/a/x logs/old/a/x other/x")
	var mu sync.Mutex
	var listed []string
	ctx := disk.With(t.Context(), disk.Disk{Fault: func(op, path string) error {
		mu.Lock()
		defer mu.Unlock()
		if op == "readdir" {
			listed = append(listed, filepath.ToSlash(path))
		}
		return nil
	}})
	_, err := resolved(ctx, "logs/2*5/a/*")
	check(t, err)
	wantEqual(t, listed, []string{"logs", "logs/2025", "logs/2025/a"})
}

func TestUnreadableDirectoryIsAnError(t *testing.T) {
	makeTree(t, tree)
	ctx := disk.With(t.Context(), disk.Disk{Fault: func(op, path string) error {
		if op == "readdir" && filepath.Base(path) == "e" {
			return fs.ErrPermission
		}
		return nil
	}})
	for _, pattern := range []string{"d", "**/*.txt"} {
		if _, err := resolved(ctx, pattern); !errors.Is(err, fs.ErrPermission) {
			t.Errorf("%s: %v", pattern, err)
		}
	}
}

func TestGlobAgreesWithDoublestar(t *testing.T) {
	paths := strings.Fields("a/a/a a/a/b a/ab a/b/ab/a ab b/a b/b/b")
	makeTree(t, strings.Join(paths, " "))
	segment := rapid.SampledFrom([]string{"a", "b", "*", "**", "?", "a*", "[!a]", "{a,b}", "{a/b,*b}"})
	rapid.Check(t, func(t *rapid.T) {
		pattern := strings.Join(rapid.SliceOfN(segment, 1, 4).Draw(t, "segments"), "/")
		exact := pattern
		if strings.HasSuffix(pattern, "**") {
			exact += "/*" // doublestar lets file/** match the file
		}
		want := slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
			return !doublestar.MatchUnvalidated(exact, path) && !doublestar.MatchUnvalidated(pattern+"/**/*", path)
		})
		got, err := resolved(t.Context(), pattern)
		if !errors.Is(err, fs.ErrNotExist) {
			check(t, err)
		}
		wantEqual(t, got, want)
	})
}

// slowRemote makes each request take a second, and stores count small files.
func slowRemote(t *testing.T, count int) (wholes []Piece, paths []string) {
	resetRemote(t)
	remote.visit = func(ctx context.Context, _, _ string) error {
		select {
		case <-time.After(time.Second):
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	for i := range count {
		wholes = append(wholes, put(fmt.Sprint("small/", i), fmt.Sprintln("file", i)))
		paths = append(paths, wholes[i].File.Path)
	}
	return wholes, paths
}

// wantRounds checks, on synctest's clock, how many requests f makes in turn.
func wantRounds(t *testing.T, rounds time.Duration, f func()) {
	t.Helper()
	start := time.Now()
	f()
	if took := time.Since(start); took != rounds*time.Second {
		t.Errorf("took %v, want %v", took, rounds*time.Second)
	}
}

func TestRemoteRequestsOverlap(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		wholes, paths := slowRemote(t, 10*maxInFlight)
		wantRounds(t, 10, func() {
			got, err := resolved(t.Context(), paths...)
			check(t, err)
			wantEqual(t, got, paths)
		})
		wantRounds(t, 10, func() { mustPlan(t, wholes, Lines().Layout, 4) })
		wantRounds(t, 0, func() { mustPlan(t, wholes, Lines().Layout, 100) })
	})
}
