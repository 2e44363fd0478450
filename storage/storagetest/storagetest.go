// Package storagetest checks that a storage.Store keeps its contract.
package storagetest

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/quern/quern/storage"
)

// A Fixture is a store, and ways to reach its data that do not go through it.
type Fixture struct {
	Store storage.Store
	// Root returns a new, empty directory.
	Root func(t *testing.T) string
	// Put creates or replaces a file, and its parents.
	Put func(t *testing.T, path, data string)
	// Traces names all that takes up room below root, relative to it: files,
	// hidden or not, empty directories and unfinished uploads.
	Traces func(t *testing.T, root string) []string
}

// Run runs the whole suite.
func Run(t *testing.T, f Fixture) {
	for _, tests := range []map[string]func(*Place){readTests, outputTests, resumeTests} {
		for _, name := range slices.Sorted(maps.Keys(tests)) {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				tests[name](f.NewPlace(t))
			})
		}
	}
}

// Files maps relative names to contents.
type Files map[string]string

// A Place is one test's directory. Its methods fail the test on any error.
type Place struct {
	*testing.T
	fixture Fixture
	Root    string
	Out     string // the output directory, named "out"
}

// NewPlace returns an empty Place.
func (f Fixture) NewPlace(t *testing.T) *Place {
	root := f.Root(t)
	return &Place{T: t, fixture: f, Root: root, Out: storage.Join(root, "out")}
}

// Must fails the test if err is not nil.
func (p *Place) Must(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

// Want fails the test unless err matches target, if any, and holds each phrase.
func (p *Place) Want(err, target error, phrases ...string) {
	p.Helper()
	if err == nil || target != nil && !errors.Is(err, target) {
		p.Fatalf("got error %v, want %v %q", err, target, phrases)
	}
	for _, phrase := range phrases {
		if !strings.Contains(err.Error(), phrase) {
			p.Fatalf("error %q does not say %q", err, phrase)
		}
	}
}

// Put writes files below the root.
func (p *Place) Put(files Files) {
	p.Helper()
	for name, data := range files {
		p.fixture.Put(p.T, storage.Join(p.Root, name), data)
	}
}

func (p *Place) stat(rel string) storage.File {
	p.Helper()
	f, err := p.fixture.Store.Stat(p.Context(), storage.Join(p.Root, rel))
	p.Must(err)
	return f
}

func (p *Place) tryRead(f storage.File) (string, error) {
	store, err := storage.For(f.Path)
	if err != nil {
		return "", err
	}
	r, err := store.Open(p.Context(), f)
	if err != nil {
		return "", err
	}
	data, err := io.ReadAll(r.Section(0, f.Size))
	return string(data), errors.Join(err, r.Close())
}

// Visible returns what a reader finds in the output directory.
func (p *Place) Visible() Files {
	p.Helper()
	found, err := p.fixture.Store.Walk(p.Context(), p.Out, func(string, bool) bool { return true })
	if !errors.Is(err, fs.ErrNotExist) {
		p.Must(err)
	}
	files := Files{}
	for _, f := range found {
		name := strings.ReplaceAll(f.Path[len(p.Out)+1:], `\`, "/")
		files[name], err = p.tryRead(f)
		p.Must(err)
	}
	return files
}

// Complete returns files as a finished output holds them.
func Complete(files Files) Files {
	all := Files{storage.Success: ""}
	maps.Copy(all, files)
	return all
}

// WantVisible checks the contents of the output directory.
func (p *Place) WantVisible(want Files) {
	p.Helper()
	if got := p.Visible(); !maps.Equal(got, want) {
		p.Fatalf("the output holds %.200q, want %.200q", got, want)
	}
}

// WantOnly checks the output, and that there is no trace of anything else.
func (p *Place) WantOnly(want Files) {
	p.Helper()
	p.WantVisible(want)
	for _, trace := range p.fixture.Traces(p.T, p.Root) {
		name, inside := strings.CutPrefix(trace, "out/")
		if _, ok := want[name]; !ok || !inside {
			p.Fatalf("%s is left over", trace)
		}
	}
}

// Output names the output anew, as another process would.
func (p *Place) Output() storage.Output {
	p.Helper()
	out, err := p.fixture.Store.Output(p.Context(), p.Out)
	p.Must(err)
	return out
}

// TryClaim claims the output for a job whose files' names hold "mr-out-".
func (p *Place) TryClaim(ctx context.Context, opts storage.ClaimOptions) (storage.Claim, error) {
	opts.Replaceable = func(name string) bool { return strings.Contains(name, "mr-out-") }
	claim, err := p.Output().Claim(ctx, opts)
	if err == nil {
		p.Cleanup(claim.Release)
	}
	return claim, err
}

// Claim is TryClaim that must succeed.
func (p *Place) Claim(opts storage.ClaimOptions) storage.Claim {
	p.Helper()
	claim, err := p.TryClaim(p.Context(), opts)
	p.Must(err)
	return claim
}

func fill[Result any](w storage.Writer[Result], data string) (result Result, err error) {
	defer w.Abort()
	for piece := range slices.Chunk([]byte(data), 300_000) {
		if _, err := w.Write(piece); err != nil {
			return result, err
		}
	}
	return w.Finish()
}

func (p *Place) tryParts(ctx context.Context, attempt string, files Files) (parts []storage.Part, err error) {
	for _, name := range slices.Sorted(maps.Keys(files)) {
		w, err := p.Output().CreatePart(ctx, name, attempt)
		if err != nil {
			return nil, err
		}
		part, err := fill(w, files[name])
		if err != nil {
			return nil, err
		}
		parts = append(parts, part)
	}
	return parts, nil
}

// Parts writes one attempt's version of files.
func (p *Place) Parts(attempt string, files Files) []storage.Part {
	p.Helper()
	parts, err := p.tryParts(p.Context(), attempt, files)
	p.Must(err)
	return parts
}

func (p *Place) tryWork(ctx context.Context, name, data string) (storage.File, error) {
	w, err := p.Output().CreateWork(ctx, name)
	if err != nil {
		return storage.File{}, err
	}
	return fill(w, data)
}

// Publish runs a whole job.
func (p *Place) Publish(opts storage.ClaimOptions, files Files) {
	p.Helper()
	claim := p.Claim(opts)
	p.Must(claim.Publish(p.Context(), p.Parts("only", files)))
}
