package streaming

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/quern/quern/internal/input"
)

// Translate turns the arguments of Hadoop Streaming, among which may be flags
// of Quern's, into Quern's flags and inputs. It leaves its own results as they are.
func Translate(args []string) ([]string, error) {
	if len(args) > 0 && strings.HasPrefix(args[0], "--"+PropertyFlag+"=") {
		return args, nil
	}
	line, err := parseCommandLine(args)
	switch {
	case err != nil:
		return nil, err
	case line.value("help") != "" || line.value("info") != "" || line.hasOwn("-h"):
		return []string{"--help"}, nil
	case line.value("input") == "":
		return nil, errors.New("-input is required")
	case line.value("output") == "" && !line.hasOwn("-o", "--output"):
		return nil, errors.New("-output is required")
	case line.hasOwn("--skip-bad-records"):
		return nil, errors.New("--skip-bad-records cannot tell which line a program failed on")
	}
	properties, err := line.properties()
	if err != nil {
		return nil, err
	}
	cargo, err := line.ship(properties)
	if err != nil {
		return nil, err
	}
	if _, err := properties.Plan(); err != nil {
		return nil, err
	}
	flags, err := engineFlags(properties)
	var job []string // never empty, as the number of reducers is among them
	for _, property := range properties.list() {
		job = append(job, "--"+PropertyFlag+"="+property)
	}
	if output := line.value("output"); output != "" {
		flags = append(flags, "--output="+properties.locate(output))
	}
	inputs, inputErr := line.inputs(properties)
	// Quern's own flags come later, and so win.
	return slices.Concat(job, cargo, flags, line.own, []string{"--"}, inputs), cmp.Or(err, inputErr)
}

const ignoreSubdirs = "mapreduce.input.fileinputformat.input.dir.nonrecursive.ignore.subdirs"

func (l commandLine) inputs(p Properties) (patterns []string, err error) {
	s := settings{Properties: p}
	shallow := s.flag(ignoreSubdirs, false) && !s.flag("mapreduce.input.fileinputformat.input.dir.recursive", false)
	for _, list := range l.options["input"] {
		for _, pattern := range splitPaths(list) {
			if pattern = p.locate(pattern); shallow {
				patterns = append(patterns, withoutSubdirectories(pattern)...)
			} else {
				patterns = append(patterns, pattern)
			}
		}
	}
	if len(patterns) == 0 {
		return nil, fmt.Errorf("all the input is in subdirectories, which %s leaves out", ignoreSubdirs)
	}
	return patterns, nil
}

// withoutSubdirectories lists the files of pattern that are not two or more
// levels below what it matches. Errors are left for the job to meet and report.
func withoutSubdirectories(pattern string) (paths []string) {
	ctx := context.Background()
	deep, _ := input.Resolve(ctx, []string{strings.TrimSuffix(pattern, "/") + "/*/*"})
	if len(deep) == 0 {
		return []string{pattern}
	}
	all, err := input.Resolve(ctx, []string{pattern})
	if err != nil {
		return []string{pattern}
	}
	isDeep := map[string]bool{}
	for _, file := range deep {
		isDeep[file.Path] = true
	}
	for _, file := range all {
		if !isDeep[file.Path] {
			paths = append(paths, file.Path)
		}
	}
	return paths
}

// Of a -conf file, only what planning may read goes on the workers' command
// lines, which other users can see.
var (
	shapesJob = regexp.MustCompile(`^(mapred|mapreduce|stream|textinputformat|num\.key)\.|^fs\.defaultFS$|\.block\.?size$`)
	sensitive = regexp.MustCompile(`(?i)password|secret|token|credential|jdbc|\.env(\.|$)`)
)

func (l commandLine) properties() (Properties, error) {
	all, given := Properties{}, Properties{}
	for _, path := range l.confFiles() {
		if err := all.load(path); err != nil {
			return nil, fmt.Errorf("-conf %s: %w", path, err)
		}
	}
	for _, text := range slices.Concat(l.options["D"], l.options["jobconf"]) {
		if err := given.Set(text); err != nil {
			return nil, fmt.Errorf("property %w", err)
		}
	}
	for _, option := range []string{"inputformat", "outputformat"} { // Streaming sets these, even without the option
		delete(all, optionProperties[option])
		delete(given, optionProperties[option])
	}
	l.applyOptions(given)
	maps.Copy(all, given)
	properties := Properties{"mapreduce.job.reduces": "1"}
	for name, value := range all {
		if _, typed := given[name]; typed || shapesJob.MatchString(name) && !sensitive.MatchString(name) {
			properties[name] = all.expand(value)
		}
	}
	// Nothing is expanded in a command.
	for option, name := range map[string]string{"mapper": mapperProperty, "combiner": combinerProperty, "reducer": reducerProperty} {
		if command := l.value(option); command != "" {
			properties[name] = command
		}
	}
	if l.value("reducer") == "NONE" {
		properties["mapreduce.job.reduces"] = "0"
	}
	return properties, nil
}

func (l commandLine) confFiles() []string {
	return slices.Concat(l.options["conf"], l.options["additionalconfspec"])
}

func (l commandLine) applyOptions(p Properties) {
	for option, name := range optionProperties {
		if value := l.value(option); value != "" {
			p[name] = value
		}
	}
	if io := l.value("io"); io != "" {
		for _, pipe := range []string{"map.input", "map.output", "reduce.input", "reduce.output"} {
			p["stream."+pipe] = io
		}
	}
	if variables := l.options["cmdenv"]; variables != nil {
		p["stream.addenvironment"] = strings.Join(variables, " ")
	}
	if l.value("lazyOutput") != "" {
		p[lazyProperty] = "true"
	}
	if l.value("verbose") != "" {
		p[verboseProperty] = "true"
	}
}

// Each of Hadoop's codecs, the default first, and what --compress calls it.
var (
	codecClasses = []string{"DefaultCodec", "DeflateCodec", "GzipCodec", "BZip2Codec", "ZStandardCodec", "SnappyCodec", "Lz4Codec"}
	codecNames   = []string{"deflate", "deflate", "gzip", "bzip2", "zstd", "hadoop-snappy", "hadoop-lz4"}
)

// engineFlags says with Quern's flags what those properties say that have one.
func engineFlags(p Properties) ([]string, error) {
	s := settings{Properties: p}
	flags := []string{fmt.Sprint("--reducers=", max(1, s.number("mapreduce.job.reduces", 1, 0)))}
	if timeout := "mapreduce.task.timeout"; p[timeout] != "" {
		flags = append(flags, fmt.Sprintf("--task-timeout=%dms", max(0, s.number(timeout, 0, math.MinInt32))))
	}
	attempts := max(s.number("mapreduce.map.maxattempts", 0, 1), s.number("mapreduce.reduce.maxattempts", 0, 1))
	if attempts > 0 {
		flags = append(flags, fmt.Sprint("--max-attempts=", attempts))
	}
	if !s.flag("mapreduce.map.speculative", true) || !s.flag("mapreduce.reduce.speculative", true) {
		flags = append(flags, "--no-backup")
	}
	if delimiter := p["textinputformat.record.delimiter"]; delimiter != "" {
		flags = append(flags, "--delimiter="+strings.ReplaceAll(delimiter, `\`, `\\`))
	}
	if s.flag("mapreduce.output.fileoutputformat.compress", false) {
		codec := s.class("mapreduce.output.fileoutputformat.compress.codec", codecClasses...)
		flags = append(flags, "--compress="+codecNames[slices.Index(codecClasses, codec)])
	}
	return flags, s.err
}
