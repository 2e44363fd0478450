// Sessions counts each user's visits in a log of user<TAB>time<TAB>path lines,
// where the time is in seconds. It shows a secondary sort and a job's own flag.
//
//	sessions --gap 30m events/
package main

import (
	"flag"
	"iter"
	"time"

	"github.com/quern/quern"
)

var gap = flag.Duration("gap", 30*time.Minute, "start a new session after a pause longer than `DURATION`")

func parseEvent(line []byte, out *quern.Emitter[[]byte, int]) error {
	if len(line) == 0 {
		return nil
	}
	user, rest, _ := quern.Cut(line, '\t')
	field, _, _ := quern.Cut(rest, '\t')
	second, err := quern.Atoi(field)
	if err != nil {
		return err
	}
	out.Emit(user, second)
	return nil
}

func countSessions(user []byte, seconds iter.Seq[int], out *quern.Emitter[[]byte, int]) error {
	sessions, last, limit := 0, 0, int(*gap/time.Second)
	for second := range seconds {
		if sessions == 0 || second-last > limit {
			sessions++
		}
		last = second
	}
	out.Emit(user, sessions)
	return nil
}

var job = quern.Reduce(quern.Map(quern.Lines(), parseEvent).SortValues(quern.Ascending), countSessions)

func main() { quern.Main(job) }
