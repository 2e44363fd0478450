package task

import (
	"github.com/quern/quern/internal/input"
	"github.com/quern/quern/internal/output"
	"github.com/quern/quern/internal/schedule"
	"github.com/quern/quern/internal/shuffle"
	"github.com/quern/quern/internal/status/profile"
	"github.com/quern/quern/storage"
)

// Settings are the user's choices that hold for every task of a run.
type Settings struct {
	Output string // the directory that will be published
	// Print says that the results are for standard output. Output then only
	// lends its work area, and is never published.
	Print     bool
	Format    string // or empty for the job's own
	Compress  string
	Delimiter string
	// SkipLimit is how many bad records the job may leave out.
	SkipLimit int
	// SideFiles are copies in the work area, by the names that tasks use.
	SideFiles map[string]storage.File
	Profile   profile.Kinds
}

// Encoding returns how job's output is written under these settings.
func (s Settings) Encoding(job *Job) (output.Format, output.Compression, error) {
	format := job.Format
	compression, err := output.LookupCompression(s.Compress)
	if err == nil && s.Format != "" {
		format, err = output.Lookup(s.Format)
	}
	if format.Name == "lines" && s.Delimiter != "" {
		format = output.Lines(s.Delimiter)
	}
	return format, compression, err
}

// A Phase is a kind of task.
type Phase string

// The phases of a stage, in order. Only Mapping is never left out.
const (
	Surveying Phase = "survey" // finds where records start, as in CSV with quotes
	Sampling  Phase = "sample" // finds the key ranges of a total order
	Mapping   Phase = "map"
	Reducing  Phase = "reduce"
)

// A Spec tells a worker what one attempt is to do.
type Spec struct {
	ID           schedule.AttemptID
	Phase        Phase
	Stage, Input int
	Index        int // among the tasks of its phase
	Maps         int
	Partitions   int // 0 in a map-only stage
	Split        input.Split
	SampleSize   int      // the most keys that a sampling task returns
	Bounds       [][]byte // between the partitions of a total order
	// Crashers are records that have crashed a process, and are left out.
	Crashers []Place
	// Trace notes each record's place on disk, for when the process crashes.
	Trace bool
}

// A Place is where a record starts within a split.
type Place struct {
	Piece  int
	Offset int64
}

// A Result is what came of an attempt.
type Result struct {
	schedule.Report
	Counters Counters
	// Parts are files of the job's output.
	Parts []storage.Part
	// Handover is the stage's output, if it is for a later stage or for printing.
	Handover []input.Piece
	Findings [][]byte // of a survey, one for each piece
	Sample   []shuffle.SampledKey
	Skipped  []Skipped
	// Heaviest is the key for which a reduce was given the most values.
	Heaviest Group
	// Log is the end of what the attempt wrote to standard error, if known.
	Log string
	// Profile is of an attempt that had a process to itself, if one was asked for.
	Profile *profile.Taken
	// Crashed says that the process died, and CrashedAt on which record.
	Crashed   bool
	CrashedAt *Place
}

// A Skipped is a bad record that was left out.
type Skipped struct {
	File   string
	Offset int64
	Reason string
}

// A Group is a key, as text, and how many values it had.
type Group struct {
	Key    string
	Values int64
	// AtLeast says that there may have been more.
	AtLeast bool
}

// Counters are named sums.
type Counters map[string]int64

// Add adds other to c.
func (c Counters) Add(other Counters) {
	for name, n := range other {
		c[name] += n
	}
}

// The built-in counters.
const (
	MapInputRecords    = "quern.map.input.records"
	MapInputBytes      = "quern.map.input.bytes"
	MapOutputRecords   = "quern.map.output.records"
	MapSpills          = "quern.map.spills"
	MapTasks           = "quern.map.tasks"
	MapLocalTasks      = "quern.map.tasks.local"
	ShuffleBytes       = "quern.shuffle.bytes"
	ReduceTasks        = "quern.reduce.tasks"
	ReduceInputRecords = "quern.reduce.input.records"
	OutputRecords      = "quern.output.records"
	OutputBytes        = "quern.output.bytes"
	SkippedRecords     = "quern.skipped.records"
)
