package coordinator

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/quern/quern/internal/input"
	"github.com/quern/quern/internal/task"
	"github.com/quern/quern/storage"
)

const (
	standardInput = "standard input"
	// maxProbes is how many inputs a joining worker tries to open.
	maxProbes = 16
)

// A foundFile is a file that the job reads.
type foundFile struct {
	file  storage.File
	typed string // its path as the user gave it
	input string // the name of the input, or of the side file, that it is
	side  bool
}

// InputNames lists the names of the inputs that job reads, "" among them if it
// takes plain arguments.
func InputNames(job *task.Job) (names []string) {
	for _, stage := range job.Stages {
		for _, in := range stage.Inputs {
			if in.Earlier == nil && !slices.Contains(names, in.Name) {
				names = append(names, in.Name)
			}
		}
	}
	return names
}

// sortArguments gives each of the user's arguments to one of the job's inputs.
func sortArguments(names, arguments []string) (map[string][]string, error) {
	patterns := map[string][]string{}
	for _, argument := range arguments {
		name, pattern, ok := strings.Cut(argument, "=")
		if !ok || name == "" || !slices.Contains(names, name) {
			name, pattern = "", argument
		}
		if !slices.Contains(names, name) {
			return nil, fmt.Errorf("which input is %s? Write %s=INPUT", argument, strings.Join(names, "=INPUT or "))
		}
		patterns[name] = append(patterns[name], pattern)
	}
	for _, name := range names {
		if name == "" && patterns[name] == nil {
			return nil, errors.New("no input: name a file, a directory or a glob, or - for standard input")
		} else if patterns[name] == nil {
			return nil, fmt.Errorf("the job needs an input called %s: add %[1]s=INPUT", name)
		}
	}
	return patterns, nil
}

// findInputs pins every file that the job reads.
func (c *Coordinator) findInputs(ctx context.Context) (found []foundFile, err error) {
	names := InputNames(c.config.Job)
	patterns, err := sortArguments(names, c.config.Inputs)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		files, err := resolve(ctx, patterns[name])
		if err != nil {
			return nil, err
		}
		found = slices.Grow(found, len(files))
		for _, f := range files {
			found = append(found, foundFile{file: f, input: name})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.config.SideFiles)) {
		f, err := statSideFile(ctx, c.config.SideFiles[name])
		if err != nil {
			return nil, fmt.Errorf("side file %s: %w", name, err)
		}
		found = append(found, foundFile{file: f, input: name, side: true})
	}
	return found, makeAbsolute(found)
}

// makeAbsolute is for workers that run in another directory. It goes by
// directories, as each call of Abs asks the system for the current one.
func makeAbsolute(found []foundFile) (err error) {
	var dir, absDir string
	for i := range found {
		f := &found[i]
		f.typed = f.file.Path
		if _, remote := storage.Scheme(f.typed); remote || f.file.Stream {
			continue
		}
		if parent := filepath.Dir(f.typed); parent != dir {
			if absDir, err = filepath.Abs(parent); err != nil {
				return err
			}
			dir = parent
		}
		f.file.Path = filepath.Join(absDir, filepath.Base(f.typed))
	}
	return nil
}

func resolve(ctx context.Context, patterns []string) ([]storage.File, error) {
	i := slices.Index(patterns, "-")
	if i < 0 {
		return input.Resolve(ctx, patterns)
	}
	before, err := input.Resolve(ctx, patterns[:i])
	if err != nil {
		return nil, err
	}
	after, err := resolve(ctx, patterns[i+1:])
	return slices.Concat(before, []storage.File{{Path: standardInput, Stream: true}}, after), err
}

func statSideFile(ctx context.Context, path string) (storage.File, error) {
	store, err := storage.For(path)
	if err != nil {
		return storage.File{}, err
	}
	f, err := store.Stat(ctx, path)
	if err == nil && f.Dir {
		err = fmt.Errorf("%s is a directory", path)
	}
	return f, err
}

// placeInputs copies side files, and what can be read only once, to the work
// area, where every worker can read them. It returns the pins for the journal.
func (c *Coordinator) placeInputs(ctx context.Context, found []foundFile) (pins []storage.File, err error) {
	briefing := &c.config.Briefing
	briefing.Settings.SideFiles, c.inputs = map[string]storage.File{}, map[string][]input.Piece{}
	pins = make([]storage.File, 0, len(found))
	for i, f := range found {
		pin, readable := f.file, f.file
		if f.side || f.file.Stream {
			hash := xxh3.New()
			readable, err = c.writeWork(ctx, fmt.Sprint("copy-", i), func(w io.Writer) error {
				return copyFile(ctx, io.MultiWriter(w, hash), f.file)
			})
			if err != nil {
				return nil, err
			}
			pin.Size, pin.Version = readable.Size, fmt.Sprint(hash.Sum64())
		} else if c.config.Foreign && i%(len(found)/maxProbes+1) == 0 {
			// No worker should be turned away for a file that nobody can read.
			if err := input.Probe(ctx, f.file); err != nil {
				return nil, err
			}
			briefing.Inputs = append(briefing.Inputs, f.file)
		}
		if pins = append(pins, pin); f.side {
			briefing.Settings.SideFiles[f.input] = readable
		} else {
			if c.inputs[f.input] == nil {
				c.inputs[f.input] = make([]input.Piece, 0, len(found)-i)
			}
			c.inputs[f.input] = append(c.inputs[f.input], input.Piece{File: readable, Name: f.typed, Length: readable.Size})
		}
	}
	if c.config.Foreign {
		briefing.Marker, err = c.writeWork(ctx, "marker", func(w io.Writer) error {
			_, err := io.WriteString(w, briefing.Job)
			return err
		})
	}
	return pins, err
}

// writeWork names files by epoch, since workers may still use an earlier one's.
func (c *Coordinator) writeWork(ctx context.Context, name string, write func(io.Writer) error) (storage.File, error) {
	w, err := c.output.CreateWork(ctx, fmt.Sprintf("%s-%d", name, c.claim.Epoch()))
	if err != nil {
		return storage.File{}, err
	}
	defer w.Abort()
	if err := write(w); err != nil {
		return storage.File{}, err
	}
	return w.Finish()
}

func copyFile(ctx context.Context, w io.Writer, f storage.File) error {
	if !f.Stream {
		return storage.Copy(ctx, w, f)
	}
	// A read from a terminal or a pipe cannot be interrupted, so it is left
	// to a goroutine that can be abandoned.
	r, relay := io.Pipe()
	defer r.Close()
	defer context.AfterFunc(ctx, func() { relay.CloseWithError(context.Cause(ctx)) })()
	go func() { relay.CloseWithError(readStream(relay, f.Path)) }()
	_, err := io.CopyBuffer(w, r, make([]byte, 256<<10))
	return err
}

func readStream(w io.Writer, path string) (err error) {
	in := os.Stdin
	if path != standardInput {
		if in, err = os.Open(path); err != nil {
			return err
		}
		defer in.Close()
	}
	_, err = io.CopyBuffer(w, struct{ io.Reader }{in}, make([]byte, 256<<10))
	return err
}
