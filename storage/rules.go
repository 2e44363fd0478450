package storage

import (
	"fmt"
	"io/fs"
	"iter"
	"strings"
)

// Success is the empty file that marks a complete output.
const Success = "_SUCCESS"

// An existsError is a whole sentence that also matches fs.ErrExist.
type existsError string

func (e existsError) Error() string      { return string(e) }
func (existsError) Is(target error) bool { return target == fs.ErrExist }

func refuse(dir, why string, args ...any) error {
	return existsError("output " + dir + " " + fmt.Sprintf(why, args...))
}

// Appeared is the error for an output that was made or replaced during the job.
func Appeared(dir string) error {
	return refuse(dir, "was written by something else while the job ran, and is left as it is")
}

// Busy is the error for an output that a live job has claimed.
func Busy(dir string) error {
	return fmt.Errorf("another job is writing %s; wait for it, stop it, or take it over with --resume", dir)
}

// CheckExisting applies the rules for replacing dir, which exists, and returns
// its Success file. The paths that files yields are relative to dir; it is read
// no further than the first objection. holds reports whether a path lies in dir.
func (o ClaimOptions) CheckExisting(dir string, files iter.Seq2[File, error], holds func(path string) bool) (success File, err error) {
	sizes := map[int64]bool{}
	for f, err := range files {
		switch {
		case err != nil:
			return File{}, err
		case f.Path == Success:
			success = f
		case f.Dir || f.Stream || o.Replaceable == nil || !o.Replaceable(f.Path):
			return File{}, refuse(dir, "already exists and holds %s, which no job wrote; choose another directory", f.Path)
		}
		sizes[f.Size] = true
	}
	if success.Path == "" {
		return File{}, refuse(dir, "already exists and, having no %s, is not a finished job's output; remove it or choose another directory", Success)
	}
	for _, input := range o.Inputs {
		// Comparing sizes first spares most inputs a costly look at their links.
		if (sizes[input.Size] || input.Version == "") && holds(input.Path) {
			return File{}, refuse(dir, "already exists and holds the input %s; choose another directory", input.Path)
		}
	}
	if !o.Overwrite {
		return File{}, refuse(dir, "already exists; add --overwrite to replace it")
	}
	return success, nil
}

// NotDirectory is the error for an output whose name a file has taken.
func NotDirectory(dir string) error {
	return refuse(dir, "already exists and is not a directory; choose another name")
}

// CheckPartName refuses a name that would not be a file inside the output.
func CheckPartName(name string) error {
	if !fs.ValidPath(strings.ToValidUTF8(name, "_")) || name == "." || name == Success {
		return fmt.Errorf("%q cannot name an output file", name)
	}
	return nil
}

// CheckParts refuses parts that cannot make up one output.
func CheckParts(parts []Part) error {
	seen := make(map[string]bool, len(parts))
	for _, part := range parts {
		if err := CheckPartName(part.Name); err != nil {
			return err
		}
		if seen[part.Name] {
			return fmt.Errorf("two output files are named %q", part.Name)
		}
		seen[part.Name] = true
	}
	return nil
}

// CheckWorkName refuses a name that is not a single path element.
func CheckWorkName(name string) error {
	if name == "" || name == "." || name == ".." || strings.ContainsAny(name, `/\`) {
		return fmt.Errorf("%q cannot name a file in the work area", name)
	}
	return nil
}

// Unclaimed is the error for writing to an output that has no job.
func Unclaimed(dir string) error {
	return fmt.Errorf("no job is writing %s, or this host does not share its storage: %w", dir, fs.ErrNotExist)
}

// Superseded returns ErrSuperseded for the output dir.
func Superseded(dir string) error { return fmt.Errorf("%s: %w", dir, ErrSuperseded) }
