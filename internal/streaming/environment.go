package streaming

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/quern/quern/internal/task"
	"github.com/quern/quern/storage"
)

// maxVariable is the most that Linux passes in one NAME=VALUE.
const maxVariable = 128<<10 - 1

var unfitForVariable = regexp.MustCompile(`[^a-zA-Z0-9]`)

// environment returns a program's variables. Of two with one name, the later counts.
func (p *program) environment(a *task.Attempt, dir taskDir) ([]string, error) {
	all, err := p.allProperties(a)
	if err != nil {
		return nil, err
	}
	describeTask(all, a, dir)
	for oldName, name := range newNames {
		if value, ok := all[name]; ok {
			all[oldName] = value
		}
	}
	env := append(os.Environ(), "PWD="+dir.work)
	env = append(env, containerVariables(all, a.Phase)...)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		value := all[name]
		if p.limit >= 0 {
			value = value[:min(int64(len(value)), p.limit)]
		}
		variable := unfitForVariable.ReplaceAllString(name, "_") + "=" + value
		env = append(env, variable[:min(len(variable), maxVariable)])
	}
	for word := range strings.SplitSeq(all["stream.addenvironment"], " ") {
		if strings.Contains(word, "=") {
			env = append(env, word)
		}
	}
	return append(env, "TMPDIR="+dir.temp), nil
}

// allProperties adds to the job's those that stayed in the -conf files.
func (p *program) allProperties(a *task.Attempt) (Properties, error) {
	all := Properties{}
	for _, name := range slices.Sorted(maps.Keys(a.Settings.SideFiles)) {
		if !strings.HasPrefix(name, confPrefix) {
			continue
		}
		path, err := a.SideFile(name)
		if err == nil {
			err = all.load(path)
		}
		if err != nil {
			return nil, err
		}
	}
	maps.Copy(all, p.properties)
	expanded := maps.Clone(p.properties)
	for name, value := range all {
		if _, done := expanded[name]; !done {
			expanded[name] = all.expand(value)
		}
	}
	return expanded, nil
}

func describeTask(p Properties, a *task.Attempt, dir taskDir) {
	job := fmt.Sprintf("%d_0001", xxh3.HashString(a.Settings.Output)%1e13)
	id := fmt.Sprintf("%s_%c_%06d", job, a.Phase[0], a.Index)
	maps.Copy(p, Properties{
		"mapreduce.job.id":          "job_" + job,
		"mapreduce.task.id":         "task_" + id,
		"mapreduce.task.attempt.id": fmt.Sprintf("attempt_%s_%d", id, uint32(a.ID)),
		"mapreduce.task.partition":  strconv.Itoa(a.Index),
		"mapreduce.task.ismap":      strconv.FormatBool(a.Phase == task.Mapping),
		"mapreduce.task.output.dir": dir.output,
		"mapreduce.job.maps":        strconv.Itoa(a.Maps),
		"mapreduce.job.reduces":     strconv.Itoa(a.Partitions),

		"mapreduce.output.fileoutputformat.outputdir": asURI(a.Settings.Output),
	})
	for _, piece := range a.Split.Pieces { // a map has one, and a reduce none
		start, length := hadoopRange(piece)
		p["mapreduce.map.input.file"] = asURI(piece.File.Path)
		p["mapreduce.map.input.start"], p["mapreduce.map.input.length"] = fmt.Sprint(start), fmt.Sprint(length)
	}
}

func asURI(path string) string {
	if _, remote := storage.Scheme(path); remote {
		return path
	}
	return "file:" + filepath.ToSlash(path)
}

// containerVariables are those that YARN would set for the task's JVM.
func containerVariables(p Properties, phase task.Phase) (env []string) {
	name := "mapreduce." + string(phase) + ".env"
	for variable := range strings.SplitSeq(cmp.Or(p[name], p["mapred.child.env"]), ",") {
		if strings.Contains(variable, "=") {
			env = append(env, os.ExpandEnv(strings.TrimSpace(variable)))
		}
	}
	for property, value := range p {
		if variable, ok := strings.CutPrefix(property, name+"."); ok {
			env = append(env, variable+"="+os.ExpandEnv(value))
		}
	}
	return env
}
