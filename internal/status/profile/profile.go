// Package profile adds up the pprof profiles of all the processes of a job.
package profile

import (
	"bytes"
	"crypto/rand"
	"errors"
	"io"
	"maps"
	"runtime"
	"runtime/pprof"
	"slices"
	"sync"

	"github.com/google/pprof/profile"
)

// Kinds says which profiles are wanted.
type Kinds struct{ CPU, Memory bool }

// A Taken holds the profiles of some work in one process.
type Taken struct {
	Process string
	CPU     []byte
	Memory  []byte // all that the process has allocated since it started
}

var thisProcess = sync.OnceValue(rand.Text)

// Start profiles this process until stop is called, which returns nil if no
// profile is wanted.
func (k Kinds) Start() (stop func() *Taken) {
	if k == (Kinds{}) {
		return func() *Taken { return nil }
	}
	var cpu, memory bytes.Buffer
	started := k.CPU && pprof.StartCPUProfile(&cpu) == nil // or else the job's code has the profiler
	return func() *Taken {
		if started {
			pprof.StopCPUProfile()
		}
		if k.Memory {
			runtime.GC() // which brings the profile up to date
			_ = pprof.Lookup("allocs").WriteTo(&memory, 0)
		}
		return &Taken{thisProcess(), cpu.Bytes(), memory.Bytes()}
	}
}

// batch is how many CPU profiles wait to be merged.
const batch = 64

// A Sum adds up profiles. It is safe for concurrent use.
type Sum struct {
	mu     sync.Mutex
	seen   map[uint64]bool
	cpu    [][]byte
	memory map[string][]byte // the latest of each process
}

// NewSum returns an empty Sum.
func NewSum() *Sum { return &Sum{seen: map[uint64]bool{}, memory: map[string][]byte{}} }

// Add adds the profiles of the work with this id, unless it has them already.
func (s *Sum) Add(id uint64, taken *Taken) {
	if s == nil || taken == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.seen[id] {
		return
	}
	s.seen[id], s.memory[taken.Process] = true, taken.Memory
	if s.cpu = append(s.cpu, taken.CPU); len(s.cpu)%batch == 0 {
		if merged := new(bytes.Buffer); merge(merged, s.cpu) == nil { // WriteCPU reports an error
			s.cpu = [][]byte{merged.Bytes()}
		}
	}
}

// WriteCPU writes one CPU profile of all the work.
func (s *Sum) WriteCPU(w io.Writer) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return merge(w, s.cpu)
}

// WriteMemory writes one profile of what all the processes allocated.
func (s *Sum) WriteMemory(w io.Writer) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return merge(w, slices.Collect(maps.Values(s.memory)))
}

func merge(w io.Writer, encoded [][]byte) error {
	var profiles []*profile.Profile
	for _, data := range encoded {
		if len(data) == 0 {
			continue
		}
		p, err := profile.ParseData(data)
		if err != nil {
			return err
		}
		profiles = append(profiles, p)
	}
	if profiles == nil {
		return errors.New("the job's own code is using the profiler")
	}
	merged, err := profile.Merge(profiles)
	if err != nil {
		return err
	}
	return merged.Write(w)
}

// maxSize is far above that of any profile.
const maxSize = 16 << 20

// Is reports whether r holds a profile.
func Is(r io.Reader) bool {
	_, err := profile.Parse(io.LimitReader(r, maxSize))
	return err == nil
}
