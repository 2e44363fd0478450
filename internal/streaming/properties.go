// Package streaming runs Hadoop Streaming jobs, whose mapper, combiner and
// reducer are programs that read and print lines.
//
// As in Hadoop, a job is its [Properties]. [Translate] boils a Hadoop command
// line down to those and to Quern's flags, once, where the user's files are.
// Every process then plans the same job from the result.
package streaming

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
)

// Properties are a job's settings, under Hadoop's new names. They are a flag
// that takes NAME=VALUE, and a job.
type Properties map[string]string

// PropertyFlag is the name that [Translate] expects that flag to have.
const PropertyFlag = "property"

// The commands are kept beside Hadoop's properties.
const (
	mapperProperty   = "quern.mapper"
	combinerProperty = "quern.combiner"
	reducerProperty  = "quern.reducer"
)

// newNames lists the old names of the properties that Quern heeds or sets, and
// of those that scripts are known to read.
var newNames = map[string]string{
	"mapred.reduce.tasks":                       "mapreduce.job.reduces",
	"mapred.map.tasks":                          "mapreduce.job.maps",
	"mapred.job.name":                           "mapreduce.job.name",
	"mapred.job.queue.name":                     "mapreduce.job.queuename",
	"mapred.task.timeout":                       "mapreduce.task.timeout",
	"mapred.map.max.attempts":                   "mapreduce.map.maxattempts",
	"mapred.reduce.max.attempts":                "mapreduce.reduce.maxattempts",
	"mapred.map.tasks.speculative.execution":    "mapreduce.map.speculative",
	"mapred.reduce.tasks.speculative.execution": "mapreduce.reduce.speculative",
	"mapred.max.map.failures.percent":           "mapreduce.map.failures.maxpercent",
	"mapred.max.reduce.failures.percent":        "mapreduce.reduce.failures.maxpercent",
	"mapred.output.key.comparator.class":        "mapreduce.job.output.key.comparator.class",
	"mapred.output.value.groupfn.class":         "mapreduce.job.output.group.comparator.class",
	"mapred.text.key.comparator.options":        "mapreduce.partition.keycomparator.options",
	"mapred.text.key.partitioner.options":       "mapreduce.partition.keypartitioner.options",
	"map.output.key.field.separator":            "mapreduce.map.output.key.field.separator",
	"mapred.textoutputformat.separator":         "mapreduce.output.textoutputformat.separator",
	"mapred.output.compress":                    "mapreduce.output.fileoutputformat.compress",
	"mapred.output.compression.codec":           "mapreduce.output.fileoutputformat.compress.codec",
	"mapred.output.dir":                         "mapreduce.output.fileoutputformat.outputdir",
	"mapred.min.split.size":                     "mapreduce.input.fileinputformat.split.minsize",
	"mapred.input.dir.recursive":                "mapreduce.input.fileinputformat.input.dir.recursive",
	"mapred.input.pathFilter.class":             "mapreduce.input.pathFilter.class",
	"mapred.line.input.format.linespermap":      "mapreduce.input.lineinputformat.linespermap",
	"key.value.separator.in.input.line":         "mapreduce.input.keyvaluelinerecordreader.key.value.separator",
	"mapred.linerecordreader.maxlength":         "mapreduce.input.linerecordreader.line.maxlength",
	"mapred.map.child.env":                      "mapreduce.map.env",
	"mapred.reduce.child.env":                   "mapreduce.reduce.env",
	"mapred.cache.files":                        "mapreduce.job.cache.files",
	"mapred.cache.archives":                     "mapreduce.job.cache.archives",
	"map.input.file":                            "mapreduce.map.input.file",
	"map.input.start":                           "mapreduce.map.input.start",
	"map.input.length":                          "mapreduce.map.input.length",
	"mapred.task.partition":                     "mapreduce.task.partition",
	"mapred.task.is.map":                        "mapreduce.task.ismap",
	"mapred.job.id":                             "mapreduce.job.id",
	"mapred.tip.id":                             "mapreduce.task.id",
	"mapred.task.id":                            "mapreduce.task.attempt.id",
	"mapred.work.output.dir":                    "mapreduce.task.output.dir",
	"fs.default.name":                           "fs.defaultFS",
	"dfs.block.size":                            "dfs.blocksize",
}

// Set takes NAME=VALUE.
func (p Properties) Set(text string) error {
	name, value, ok := strings.Cut(text, "=")
	if !ok {
		return fmt.Errorf("%q is not NAME=VALUE", text)
	}
	p.put(name, value)
	return nil
}

func (p Properties) String() string { return strings.Join(p.list(), " ") }

func (p Properties) list() (all []string) {
	for _, name := range slices.Sorted(maps.Keys(p)) {
		all = append(all, name+"="+p[name])
	}
	return all
}

func (p Properties) put(name, value string) {
	p[newName(strings.TrimSpace(name))] = value
}

func newName(name string) string { return cmp.Or(newNames[name], name) }

// load adds the properties of a Hadoop configuration file.
func (p Properties) load(path string) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var file struct {
		XMLName    xml.Name  `xml:"configuration"`
		Include    *struct{} `xml:"include"`
		Properties []struct {
			Name  string `xml:"name"`
			Value string `xml:"value"`
			// These are the short form, <property name="a" value="b"/>.
			ShortName  string `xml:"name,attr"`
			ShortValue string `xml:"value,attr"`
		} `xml:"property"`
	}
	if err := xml.Unmarshal(data, &file); errors.Is(err, io.EOF) {
		return errors.New("it holds no <configuration>")
	} else if err != nil {
		return err
	}
	if file.Include != nil {
		return errors.New("XInclude is not supported; give each file its own -conf")
	}
	for _, property := range file.Properties {
		if value := cmp.Or(property.Value, property.ShortValue); value != "" {
			p.put(cmp.Or(property.Name, property.ShortName), value)
		}
	}
	return nil
}

var reference = regexp.MustCompile(`\$\{[^}$ ]+\}`)

// expand replaces each ${name} and ${env.NAME} that has a value. Like Hadoop it
// does so at most 20 times, which ends a cycle.
func (p Properties) expand(value string) string {
	for from, left := 0, 20; left > 0; {
		at := reference.FindStringIndex(value[from:])
		if at == nil {
			break
		}
		start, end := from+at[0], from+at[1]
		if replacement, ok := p.lookup(value[start+2 : end-1]); ok {
			value, left = value[:start]+replacement+value[end:], left-1
		} else {
			from = end
		}
	}
	return value
}

func (p Properties) lookup(name string) (string, bool) {
	if variable, ok := strings.CutPrefix(name, "env."); ok {
		return os.LookupEnv(variable)
	}
	value, ok := p[newName(name)]
	return value, ok
}
