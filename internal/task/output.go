package task

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"

	"github.com/quern/quern/internal/codec"
	"github.com/quern/quern/internal/output"
	"github.com/quern/quern/internal/shuffle"
	"github.com/quern/quern/storage"
)

// An outputFile is a file in shared storage that an attempt is writing.
type outputFile struct {
	finish func() error
	abort  func()
}

func (a *Attempt) finishFiles() error {
	for _, f := range a.files {
		if err := errors.Join(a.Tick(), f.finish()); err != nil {
			return err
		}
	}
	return nil
}

// openOutput starts this task's share of the stage's output, as one of count.
func (a *Attempt) openOutput(count int) (shuffle.Sink, error) {
	job := a.slot.Job
	if a.Stage < len(job.Stages)-1 {
		return a.openHandover(handoverPieceSize)
	}
	if a.Settings.Print {
		return a.openPrinted()
	}
	format, compression, err := a.Settings.Encoding(job)
	if err != nil {
		return nil, err
	}
	name := "mr-out-" + padded(a.Index, count)
	if job.PartName != nil {
		name = job.PartName(a.Index, count)
	}
	open := func() (shuffle.Sink, error) {
		return a.openPart(name, format, compression, a.stage().Key, a.stage().Value)
	}
	if job.OmitEmpty {
		return a.countOutput(&lazySink{open: open}), nil
	}
	out, err := open()
	return a.countOutput(out), err
}

func padded(index, count int) string {
	return fmt.Sprintf("%0*d", len(strconv.Itoa(count-1)), index)
}

func (a *Attempt) openPart(name string, format output.Format, compression output.Compression, key, value *codec.Schema) (shuffle.Sink, error) {
	file, err := a.CreatePart(name + format.Extension + compression.Extension)
	if err != nil {
		return nil, err
	}
	compressor := compression.Wrap(file)
	w := format.New(compressor, key, value)
	part := a.files[len(a.files)-1]
	finish := part.finish
	part.finish = func() error {
		if err := errors.Join(w.Close(), compressor.Close()); err != nil {
			return err
		}
		return finish()
	}
	return w, nil
}

// CreatePart starts a file that will be published under name if the attempt wins.
func (a *Attempt) CreatePart(name string) (io.Writer, error) {
	if a.Settings.Print {
		return nil, Fatal(fmt.Errorf("the job writes more than one output (%s), so it needs --output", name))
	}
	destination, err := storage.OutputAt(a.Context, a.Settings.Output)
	if err != nil {
		return nil, err
	}
	file, err := destination.CreatePart(a.Context, name, a.ID.String())
	if err != nil {
		return nil, err
	}
	a.files = append(a.files, &outputFile{abort: file.Abort, finish: func() error {
		part, err := file.Finish()
		a.Result.Parts = append(a.Result.Parts, part)
		a.Count(OutputBytes, part.Size)
		return err
	}})
	return file, nil
}

// OpenExtra starts this task's file of the named extra output.
func (a *Attempt) OpenExtra(name string, format output.Format, key, value *codec.Schema) (shuffle.Sink, error) {
	if a.Phase == Sampling {
		return Discard, nil
	}
	compression, err := output.LookupCompression(a.Settings.Compress)
	if format.Compressed {
		compression, err = output.LookupCompression("")
	}
	if err != nil {
		return nil, err
	}
	count := a.Maps
	if a.Phase == Reducing {
		count = a.Partitions
	}
	out, err := a.openPart(fmt.Sprintf("%s/mr-out-%d%c-%s", name, a.Stage, a.Phase[0], padded(a.Index, count)), format, compression, key, value)
	if err != nil {
		return nil, err
	}
	if a.held != nil {
		out = a.held.wrap(out)
	}
	return out, nil
}

// Discard is the Sink that keeps nothing.
var Discard shuffle.Sink = discard{}

type discard struct{}

func (discard) Add(_, _ []byte) error { return nil }

// counted counts the pairs on their way to a Sink.
type counted struct {
	out shuffle.Sink
	n   *int64
}

func (a *Attempt) countOutput(out shuffle.Sink) shuffle.Sink {
	a.Count(OutputRecords, 0)
	return &counted{out, a.counters[OutputRecords]}
}

func (c *counted) Add(key, value []byte) error {
	*c.n++
	return c.out.Add(key, value)
}

func (c *counted) AddTimes(key, value []byte, times int64) error {
	*c.n += times
	return shuffle.AddTimes(c.out, key, value, times)
}

var outputName = regexp.MustCompile(`^(?:part-\d{5,}|mr-out-\d+|[\w-]+/mr-out-\d+[mr]-\d+)(.*)$`)

// IsOutputName reports whether a job could have written a file of this name.
func IsOutputName(name string) bool {
	match := outputName.FindStringSubmatch(name)
	return match != nil && slices.Contains(output.Extensions(), match[1])
}
