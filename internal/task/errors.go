package task

import (
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"strings"

	"github.com/quern/quern/internal/input"
	"github.com/quern/quern/internal/output"
	"github.com/quern/quern/internal/schedule"
	"github.com/quern/quern/internal/shuffle"
	"github.com/quern/quern/storage"
)

// maxErrorSize bounds what a failed attempt sends to the coordinator.
const maxErrorSize = 16 << 10

// An OutcomeError ends an attempt in a way that is not charged to its task.
type OutcomeError struct {
	Outcome schedule.Outcome
	Sources []schedule.AttemptID // the maps that could not be fetched
	Err     error
}

func (e *OutcomeError) Error() string { return e.Err.Error() }
func (e *OutcomeError) Unwrap() error { return e.Err }

// Fatal marks err as one that no retry can mend.
func Fatal(err error) error { return &OutcomeError{Outcome: schedule.Fatal, Err: err} }

// failure decides whose fault err is.
func failure(id schedule.AttemptID, err error) schedule.Report {
	report := schedule.Report{Attempt: id, Outcome: schedule.Failed, Error: clip(err.Error(), maxErrorSize)}
	if e, ok := errors.AsType[*OutcomeError](err); ok {
		report.Outcome, report.Sources = e.Outcome, e.Sources
	} else if e, ok := errors.AsType[*shuffle.SegmentError](err); ok {
		report.Outcome, report.Sources = schedule.FetchMissing, []schedule.AttemptID{schedule.AttemptID(e.Origin)}
	} else if is[*shuffle.ScratchError](err) {
		report.Outcome = schedule.HostFault
	} else if is[*input.RecordError](err) || is[*input.FinalError](err) || is[*output.UnwritableError](err) || errors.Is(err, storage.ErrChanged) {
		report.Outcome = schedule.Fatal
	}
	return report
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

func clip(s string, size int) string {
	if len(s) <= size {
		return s
	}
	return s[:size] + "..."
}

// Blame turns an error that the user's function fn returned into one that
// says what it was working on, and where fn is written.
func (a *Attempt) Blame(err error, fn any) error {
	if a.err != nil {
		return a.err // the user's error is likely an echo of it
	}
	f := runtime.FuncForPC(reflect.ValueOf(fn).Pointer())
	file, line := f.FileLine(f.Entry())
	if isOurs(f.Name()) {
		return fmt.Errorf("%s%w", a.prefix(), err)
	}
	return fmt.Errorf("%s%w\n\nreturned by %s\n\t%s:%d", a.prefix(), err, f.Name(), file, line)
}

func (a *Attempt) prefix() string {
	if a.Where == nil {
		return ""
	}
	return a.Where() + ": "
}

// Abort ends the attempt from within user code, where no error can be returned.
func (a *Attempt) Abort(err error) {
	a.Fail(err)
	panic(err)
}

var errGoexit = errors.New("the job's code ended its goroutine")

// protect calls f, and turns a panic into an error with the user's stack.
func (a *Attempt) protect(f func() error) (err error) {
	returned := false
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("%spanic: %v\n%s", a.prefix(), p, userStack())
		} else if !returned {
			a.Fail(fmt.Errorf("%s%w\n%s", a.prefix(), errGoexit, userStack()))
		}
	}()
	err = f()
	returned = true
	return err
}

// userStack lists the frames of the panicking goroutine that are not Quern's,
// or all of them if the panic is.
func userStack() string {
	pcs := make([]uintptr, 64)
	frames := runtime.CallersFrames(pcs[:runtime.Callers(3, pcs)])
	var user, all strings.Builder
	for more := true; more; {
		var f runtime.Frame
		f, more = frames.Next()
		text := fmt.Sprintf("\n%s\n\t%s:%d", f.Function, f.File, f.Line)
		all.WriteString(text)
		if !isOurs(f.Function) && !strings.HasPrefix(f.Function, "runtime.") {
			user.WriteString(text)
		}
	}
	if user.Len() == 0 {
		return all.String()
	}
	return user.String()
}

func isOurs(function string) bool {
	module := strings.TrimSuffix(reflect.TypeFor[Attempt]().PkgPath(), "/internal/task")
	return strings.HasPrefix(function, module+".") || strings.HasPrefix(function, module+"/internal/")
}
