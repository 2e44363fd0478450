package cli

import (
	"errors"
	"fmt"
	"math"
	"path"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/quern/quern/internal/engine"
	"github.com/quern/quern/internal/schedule"
	"github.com/quern/quern/internal/worker"
)

func addJobFlags(flags *pflag.FlagSet, o *engine.Options) {
	flags.SortFlags = false
	flags.StringVarP(&o.Output, "output", "o", "", "write the results to `DIR`, which must not exist (default: standard output)")
	flags.BoolVar(&o.Overwrite, "overwrite", false, "replace an earlier job's output once the new one is complete")
	flags.BoolVar(&o.Resume, "resume", false, "continue an interrupted job, or start it if there is none")
	flags.StringVar(&o.Format, "format", "", "write the results as `NAME`: text, csv, tsv, jsonl or parquet")
	flags.StringVar(&o.Compress, "compress", "", "compress the results with `NAME`: gzip or zstd")
	flags.Func("delimiter", "end input lines at `TEXT`, in which \\n, \\t, \\0 and \\xHH are escapes", func(text string) (err error) {
		o.Delimiter, err = unescape(text)
		return err
	})
	flags.Func("file", "send every worker a side file, as `NAME=PATH` (repeatable)", func(text string) error { return addSideFile(o, text) })
	flags.IntVar(&o.SkipBadRecords, "skip-bad-records", 0, "leave out up to `N` records that fail to parse or to map")
	flags.IntVarP(&o.Reducers, "reducers", "r", 0, "run `N` reduce tasks, for N output files (default: by input size)")
	flags.Var((*size)(&o.SplitSize), "split-size", "give a map task `SIZE` of input (default: 16 to 64 MiB)")
	addResourceFlags(flags, &o.Resources)
	flags.BoolVar(&o.Sequential, "sequential", false, "run one task at a time in one process, for a debugger")
	flags.IntVar(&o.Workers, "workers", 0, "start `N` worker processes")
	addLaunchFlags(flags, &o.Launch)
	flags.StringVar(&o.Listen, "listen", "", "take workers that join at `ADDR`, such as :7000")
	addTokenFlag(flags, &o.TokenFile)
	flags.DurationVar(&o.WorkerTimeout, "worker-timeout", engine.DefaultWorkerTimeout, "give up on a worker that is silent for `DURATION`")
	flags.DurationVar(&o.TaskTimeout, "task-timeout", engine.DefaultTaskTimeout, "end an attempt that makes no progress for `DURATION`; 0 is never")
	flags.IntVar(&o.MaxAttempts, "max-attempts", schedule.DefaultMaxAttempts, "fail the job when a task has failed `N` times")
	flags.BoolVar(&o.NoBackup, "no-backup", false, "start no second attempt beside a slow one")
}

func addResourceFlags(flags *pflag.FlagSet, r *worker.Resources) {
	flags.IntVarP(&r.Slots, "slots", "j", 0, "run `N` tasks at once in each worker (default: its cores)")
	flags.Var((*size)(&r.Memory), "memory", "let each worker use `SIZE` of memory (default: 384 MiB a slot)")
	flags.StringVar(&r.Scratch, "scratch", "", "keep map output under `DIR` (default: a temporary directory on disk)")
}

func addTokenFlag(flags *pflag.FlagSet, path *string) {
	flags.StringVar(path, "token-file", "", "read the job's secret from `FILE` (default: $QUERN_TOKEN, or a file of your own)")
}

func addCompletions(command *cobra.Command) {
	for name, choices := range map[string][]string{"format": {"text", "csv", "tsv", "jsonl", "parquet"}, "compress": {"gzip", "zstd"}, "on": {"slurm", "kubernetes"}} {
		_ = command.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp))
	}
	_ = command.MarkFlagDirname("output")
	_ = command.MarkFlagDirname("scratch")
}

// A size is a number of bytes, such as 64MiB or 2GB.
type size int64

func (s *size) String() string { return strconv.FormatInt(int64(*s), 10) }
func (s *size) Type() string   { return "size" }

func (s *size) Set(text string) error {
	n, err := humanize.ParseBytes(text)
	if err != nil || n > math.MaxInt64 {
		return errors.New("not a size, such as 512MiB or 2GB")
	}
	*s = size(n)
	return nil
}

func unescape(text string) (string, error) {
	var out []byte
	for text != "" {
		if text[0] != '\\' || len(text) == 1 {
			out, text = append(out, text[0]), text[1:]
			continue
		}
		if text[1] == '0' && (len(text) < 4 || strings.Trim(text[2:4], "01234567") != "") {
			out, text = append(out, 0), text[2:]
			continue
		}
		c, multibyte, rest, err := strconv.UnquoteChar(text, 0)
		if err != nil {
			return "", errors.New(`unknown escape; write \\ for a backslash`)
		}
		if text = rest; multibyte {
			out = append(out, string(c)...)
		} else {
			out = append(out, byte(c))
		}
	}
	if len(out) == 0 {
		return "", errors.New("it cannot be empty")
	}
	return string(out), nil
}

// addSideFile takes NAME=PATH, or a PATH that is then known by its base name.
func addSideFile(o *engine.Options, text string) error {
	name, file, named := strings.Cut(text, "=")
	if !named || strings.Contains(name, "/") {
		name, file = path.Base(filepath.ToSlash(text)), text
	}
	if _, taken := o.SideFiles[name]; taken {
		return fmt.Errorf("there is already a side file called %s", name)
	}
	if o.SideFiles == nil {
		o.SideFiles = map[string]string{}
	}
	o.SideFiles[name] = file
	return nil
}
