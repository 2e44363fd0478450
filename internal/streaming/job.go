package streaming

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/quern/quern/internal/codec"
	"github.com/quern/quern/internal/output"
	"github.com/quern/quern/internal/task"
)

const (
	lazyProperty    = "quern.lazy"
	verboseProperty = "quern.verbose"
)

// unsupported are properties that change a result, in ways that take Java.
var unsupported = []string{
	"stream.recordreader.class", "mapred.map.runner.class", "mapred.output.committer.class",
	"mapreduce.input.pathFilter.class", "mapreduce.job.output.group.comparator.class",
	"mapreduce.job.combiner.group.comparator.class", "mapreduce.job.map.class",
	"mapreduce.job.combine.class", "mapreduce.job.reduce.class", "mapreduce.job.partitioner.class",
	"mapreduce.job.inputformat.class", "mapreduce.job.outputformat.class", "stream.io.identifier.resolver.class",
}

// A job is what a set of properties asks for.
type job struct {
	source source
	// A step that has no program passes its pairs on as they are.
	mapper, combiner, reducer *program
	aggregate                 bool
	order                     keyOrder
}

// Plan lays the job out for the engine, or names all that stands in the way.
func (p Properties) Plan() (*task.Job, error) {
	s := &settings{Properties: p}
	s.checkSupport()
	j := newJob(s)
	text, err := codec.For[[]byte](codec.Open)
	if err != nil {
		return nil, err
	}
	stage := task.Stage{Key: text.Schema(), Value: text.Schema()}
	in := task.Input{Split: j.source.split, Map: j.mapSplit}
	last := j.mapper
	if s.number("mapreduce.job.reduces", 1, 0) > 0 {
		stage.Reduce = &task.Reduce{NewPartitioner: j.partitioner(s), Run: j.reduce}
		if j.combiner != nil || j.aggregate {
			in.Recombine = j.combine
		}
		if j.reducer != nil || j.aggregate {
			last = j.reducer
		}
	} else {
		j.order = nil
	}
	stage.Inputs = []task.Input{in}
	format := output.Joined(s.text("mapreduce.output.textoutputformat.separator", "\t"))
	if last != nil && last.out.keyOnly {
		format = output.Joined("")
	}
	return &task.Job{Stages: []task.Stage{stage}, Format: format, PartName: partName, OmitEmpty: s.flag(lazyProperty, false)}, s.err
}

func partName(index, _ int) string { return fmt.Sprintf("part-%05d", index) }

func (s *settings) checkSupport() {
	for _, name := range unsupported {
		if s.Properties[name] != "" {
			s.refuse(name, "it needs Java classes, which Quern cannot run")
		}
	}
	s.class("mapred.mapper.class", "IdentityMapper")
	s.class("mapred.combiner.class", "IdentityReducer")
	s.class("mapred.reducer.class", "IdentityReducer")
	s.class("mapred.output.format.class", "TextOutputFormat")
	if name := "mapreduce.fileoutputcommitter.marksuccessfuljobs"; !s.flag(name, true) {
		s.refuse(name, "Quern always writes _SUCCESS, by which it tells a whole output")
	}
}

func newJob(s *settings) *job {
	j := &job{aggregate: strings.EqualFold(s.Properties[reducerProperty], "aggregate")}
	mapIn, mapOut := s.wire("map", "input"), s.wire("map", "output")
	reduceIn, reduceOut := s.wire("reduce", "input"), s.wire("reduce", "output")
	j.mapper = s.program("mapper", mapperProperty, "IdentityMapper", mapIn, mapOut)
	if j.mapper != nil && mapOut.keyOnly {
		reduceIn.separator = append(reduceIn.separator, "(null)"...) // how Hadoop prints the missing value
	}
	j.source = newSource(s, j.mapper)
	if !j.aggregate {
		j.combiner = s.program("combiner", combinerProperty, "IdentityReducer", reduceIn, mapOut.orElse(reduceOut))
		j.reducer = s.program("reducer", reducerProperty, "IdentityReducer", reduceIn, reduceOut)
	}
	if s.class("mapreduce.job.output.key.comparator.class", "Text$Comparator", "KeyFieldBasedComparator") == "KeyFieldBasedComparator" {
		j.order = s.keyFields("mapreduce.partition.keycomparator.options")
	} else if j.keysAreOffsets() {
		j.order = keyOrder{{firstField: 1, firstByte: 1, numeric: true}}
	}
	return j
}

func (j *job) keysAreOffsets() bool { return j.mapper == nil && j.source.keySeparator == nil }

var className = regexp.MustCompile(`^([a-z]\w*\.){2,}[A-Z][\w$]*$`)

// program returns the one that a property holds, or nil if it asks for none.
func (s *settings) program(role, name, identity string, in, out wire) *program {
	command, given := s.Properties[name]
	if !given || command == "NONE" || stockName(command) == identity {
		return nil
	}
	p := &program{
		role: role, command: command, words: splitCommand(command), in: in, out: out, properties: s.Properties,
		strict:  s.flag("stream.non.zero.exit.is.failure", true),
		prefix:  s.text("stream.stderr.reporter.prefix", "reporter:"),
		verbose: s.flag(verboseProperty, false),
		limit:   s.number("stream.jobconf.truncate.limit", -1, -1),
	}
	if len(p.words) == 0 {
		s.refuse(name, "the command is empty")
	} else if className.MatchString(command) {
		s.refuse(name, "it is a Java class, which Quern cannot run")
	}
	return p
}
