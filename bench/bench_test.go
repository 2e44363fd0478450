//go:build unix

package main

import (
	"bytes"
	"encoding/xml"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

func smallBench(t *testing.T) *bench {
	return &bench{dir: t.TempDir(), mb: 1, runs: 2, only: *regexp.MustCompile(""), once: *regexp.MustCompile("slow")}
}

func script(name, command string) contender {
	return contender{name: name, script: `cat "$IN"/* | ` + command + ` >"$OUT"`}
}

func TestFailuresAreReportedAndTheRunGoesOn(t *testing.T) {
	b, in := smallBench(t), records.times(0.01)
	cramped := contender{name: "cramped", script: "echo OutOfMemoryException; false", roomier: new(script("roomy", "sort"))}
	var table strings.Builder
	_, err := b.run([]workload{
		{name: "ordered", input: in, ordered: true, contenders: []contender{
			script("sort", "sort"), script("crash", "false"), script("backwards", "sort -r"), script("slow", "sort"),
			{name: "absent", needs: "false"}, cramped,
		}},
		{name: "unordered", input: in, contenders: []contender{script("sort", "sort"), script("backwards", "sort -r")}},
		{name: "lossy", input: in, readBack: `cat "$OUT"`, contenders: []contender{script("cat", "cat"), script("sed", "sed 1d")}},
		{name: "no-corpus", input: english.from(func() ([][]byte, error) { return nil, errNotInstalled })},
	}, &table)
	if err == nil || err.Error() != "failed: ordered, lossy" {
		t.Errorf("error: %v", err)
	}
	var got []string
	for _, row := range regexp.MustCompile(`(?m)^\| ([a-z]+) \| (\w+) \| (\w+) `).FindAllStringSubmatch(table.String(), -1) {
		got = append(got, strings.Join(row[1:], " "))
	}
	want := []string{
		"ordered sort 2", "ordered crash failed", "ordered backwards failed", "ordered slow 1", "ordered roomy 2",
		"unordered sort 2", "unordered backwards 2", "lossy cat 2", "lossy sed failed",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q\nwant %q", got, want)
	}
	if left, _ := os.ReadDir(b.dir); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestOrderedInputsAreInOrderAcrossFiles(t *testing.T) {
	b := smallBench(t)
	for direction, in := range map[int]input{1: sorted, -1: reversed} {
		if err := b.generate(in); err != nil {
			t.Fatal(err)
		}
		var all []byte
		files, _ := filepath.Glob(filepath.Join(b.dirOf(in), "*"))
		for _, path := range files {
			data, _ := os.ReadFile(path)
			all = append(all, data...)
		}
		lines := slices.Collect(bytes.Lines(all))
		if len(lines) != 10_000 || !slices.IsSortedFunc(lines, func(a, b []byte) int { return direction * bytes.Compare(a, b) }) {
			t.Errorf("%s: want 10,000 lines in order, got %d", in.name, len(lines))
		}
	}
}

func TestChoose(t *testing.T) {
	chosen, err := choose([]string{"gzip", "core", "words"})
	if err != nil || len(chosen) != len(core)+1 {
		t.Errorf("got %d workloads, %v", len(chosen), err)
	}
	if _, err := choose([]string{"core", "nonesuch"}); err == nil {
		t.Error("an unknown name was accepted")
	}
}

func TestChartDescribesTheCoreResults(t *testing.T) {
	results := []result{
		{contender: contender{name: "Quern"}, measurement: measurement{wall: 2 * time.Second}},
		{contender: contender{name: "<A & B>"}, measurement: measurement{wall: 7 * time.Second}},
		{contender: contender{name: "C"}, err: errors.New("crashed")},
	}
	var svg struct {
		Description string `xml:"desc"`
	}
	if err := xml.Unmarshal(drawChart(1, []comparison{{core[0], results}, {cliffs[0], results}}), &svg); err != nil {
		t.Fatal(err)
	}
	if want := "words: Quern 2 s. <A & B> 7 s (3.5×). C failed. "; svg.Description != want {
		t.Errorf("got %q, want %q", svg.Description, want)
	}
}
