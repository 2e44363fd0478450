package schedule_test

import (
	"fmt"
	"strings"
	"testing"
)

// These scripts are too repetitive to write out.

func TestUnreadableOutputFailsTheJob(t *testing.T) {
	script := "new\njoin a\nround maps=1 reduces=1\n"
	for id := 1; id < 20; id += 2 {
		script += fmt.Sprintf("done 1-%d\nreport 1-%d fetch-missing bad checksum sources=1-%[1]d\n", id, id+1)
	}
	wantEnding(t, script, "job failed: the output of map 0 was unreadable 10 times, last on a: bad checksum\n")
}

func TestRedoingReducesIsCapped(t *testing.T) {
	// Each turn, the map changes, one reduce finishes and the other loses the map.
	script := "new\njoin a\nround maps=1 reduces=2\n"
	for id := 1; id < 28; id += 3 {
		script += fmt.Sprintf("done 1-%d digest=%[1]d\ndone 1-%d\nreport 1-%d fetch-missing sources=1-%[1]d\n", id, id+1, id+2)
	}
	wantEnding(t, script+"done 1-28\n", "(last: map 0); make the map function deterministic\n")
}

func wantEnding(t *testing.T, script, want string) {
	t.Helper()
	if got := play(t, script); !strings.HasSuffix(got, want) {
		t.Errorf("want it to end with %q, got:\n%s", want, got)
	}
}
