package main

import (
	"flag"

	"github.com/quern/quern"
	"github.com/quern/quern/internal/streaming"
)

func streamingCommand() quern.Command {
	properties := streaming.Properties{}
	flags := flag.NewFlagSet("streaming", flag.ContinueOnError)
	flags.Var(properties, streaming.PropertyFlag, "what Hadoop's options come down to, as `NAME=VALUE`; use -D")
	return quern.Command{
		Name:    "streaming",
		Inputs:  "[generic options] -input INPUT -output DIR [options]",
		Summary: "Run a Hadoop Streaming job, in any language",
		Help: `It takes the words that follow "hadoop jar hadoop-streaming.jar". Generic options come first:

  -D NAME=VALUE, -conf FILE     set properties
  -files LIST, -archives LIST   ship files to every task, as PATH[#NAME],...

  -input INPUT, -output DIR
  -mapper, -combiner, -reducer  each a COMMAND, which no shell reads; or -reducer aggregate
  -numReduceTasks N             1 by default; 0 for a map-only job
  -file PATH, -cmdenv NAME=VALUE, -inputformat CLASS, -partitioner CLASS, -lazyOutput
  -verbose                      show the programs' standard error as it comes`,
		Example: `  quern streaming -files map.py,reduce.py -input books -output counts -mapper map.py -reducer reduce.py
  quern streaming -input logs -output seen -mapper 'cut -f1' -reducer uniq --workers 4`,
		Flags:      flags,
		Translate:  streaming.Translate,
		ExitStatus: streaming.ExitStatus,
		Job:        func([]string) (quern.Job, error) { return properties, nil },
	}
}
