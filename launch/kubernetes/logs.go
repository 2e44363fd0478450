package kubernetes

import (
	"bufio"
	"context"
	"os"
	"sync"
	"sync/atomic"
	"time"
)

// logs shows what the coordinator's pods say, and notes how far they have come.
type logs struct {
	run
	ctx     context.Context
	cancel  context.CancelFunc
	streams map[string]*stream // by pod
	running sync.WaitGroup
	// ended is signalled when a pod falls silent, which is mostly its end.
	ended chan struct{}

	claimed    atomic.Value // the name of the last pod to claim the job
	tasksEnded atomic.Bool
}

type stream struct {
	lines int // shown so far
	done  chan struct{}
	whole bool
}

func newLogs(r run) *logs {
	l := &logs{run: r, streams: map[string]*stream{}, ended: make(chan struct{}, 1)}
	l.ctx, l.cancel = context.WithCancel(context.Background())
	return l
}

func (l *logs) claimant() string {
	pod, _ := l.claimed.Load().(string)
	return pod
}

// lastWordsTimeout bounds the wait for an ended pod's log, as its node may be gone.
const lastWordsTimeout = 10 * time.Second

// follow starts showing a pod's log, or takes it up where it broke off. For a
// pod that has ended, it returns once all has been shown.
func (l *logs) follow(pod string, ended bool) {
	s := l.streams[pod]
	if s == nil {
		s = &stream{}
		l.streams[pod] = s
	}
	if s.whole {
		return
	}
	wait := time.Duration(0)
	if s.whole = ended; ended {
		wait = lastWordsTimeout
	}
	if s.idle(wait) {
		s.done = make(chan struct{})
		l.running.Go(func() { l.copy(pod, s) })
		s.idle(wait)
	}
}

func (s *stream) idle(wait time.Duration) bool {
	if s.done == nil {
		return true
	}
	select {
	case <-s.done:
		return true
	case <-time.After(wait):
		return false
	}
}

// copy ignores failures: the watcher's next look starts it again.
func (l *logs) copy(pod string, s *stream) {
	defer close(s.done)
	cmd := l.command(l.ctx, "logs", "--follow", "--container="+containerName, pod)
	out, err := cmd.StdoutPipe()
	if err != nil || cmd.Start() != nil {
		return
	}
	before, lines := s.lines, bufio.NewReader(out)
	for n := 0; ; n++ {
		line, err := lines.ReadString('\n')
		if err != nil {
			break
		}
		if n >= before {
			s.lines++
			l.show(pod, line)
		}
	}
	if cmd.Wait() == nil && s.lines > before {
		select {
		case l.ended <- struct{}{}:
		default:
		}
	}
}

func (l *logs) show(pod, line string) {
	switch line {
	case claimedLine:
		l.claimed.Store(pod)
	case tasksEndedLine:
		l.tasksEnded.Store(true)
	default:
		_, _ = os.Stderr.WriteString(line) // the pod has formatted it
	}
}

func (l *logs) close() {
	l.cancel()
	l.running.Wait()
}
