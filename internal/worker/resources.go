package worker

import (
	"fmt"
	"runtime"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/dustin/go-humanize"
)

const (
	defaultSlotMemory = 384 << 20
	// leanSlotMemory is the least that a slot is given when slots are not specified.
	leanSlotMemory = 64 << 20
	// MinSlotMemory is the least that a slot can work in.
	MinSlotMemory = 1 << 20
	// slotOverhead is a slot's memory outside its arena: buffers for reading
	// and writing, and its share of the program.
	slotOverhead = 24 << 20
)

// Resources are what a worker may use. Zero values stand for defaults.
type Resources struct {
	Slots   int
	Memory  int64
	Scratch string
}

// Fill returns r with the defaults for one of the given number of workers on
// this machine. They respect a container's limits.
func (r Resources) Fill(workers int) (Resources, error) { return r.FillWithin(MachineShare(workers)) }

// MachineShare is what falls to each of the given number of workers on this machine.
func MachineShare(workers int) (cpus int, memory int64) {
	return runtime.GOMAXPROCS(0) / workers, machineMemory() / int64(workers)
}

// MemoryFor is the least memory within which slots get their default.
func MemoryFor(slots int) int64 { return 2 * int64(slots) * defaultSlotMemory }

// FillWithin returns r with the defaults for a worker that has cpus and memory to itself.
func (r Resources) FillWithin(cpus int, memory int64) (Resources, error) {
	if r.Slots < 0 || r.Memory < 0 {
		return r, fmt.Errorf("--slots and --memory cannot be negative")
	}
	available := r.Memory
	if available == 0 {
		available = memory / 2
	}
	if r.Slots == 0 {
		r.Slots = max(min(cpus, int(available/leanSlotMemory)), 1)
	}
	if r.Memory == 0 {
		r.Memory = min(int64(r.Slots)*defaultSlotMemory, available)
	}
	if r.Memory/int64(r.Slots) < MinSlotMemory {
		return r, fmt.Errorf("%s of memory is too little for %d slots: each needs 1 MiB at the very least", humanize.IBytes(uint64(r.Memory)), r.Slots)
	}
	return r, nil
}

func machineMemory() int64 {
	total, err := memlimit.FromSystem()
	if err != nil {
		total = 4 << 30
	}
	if limit, err := memlimit.FromCgroup(); err == nil {
		total = min(total, limit)
	}
	return int64(total)
}

// arenaSize is the memory for one slot's tables, buffers and merges.
func (r Resources) arenaSize() int {
	share := int(r.Memory) / r.Slots
	return max(share-slotOverhead-share/16, share/2) &^ 4095
}

// MaxOpen is how many files one slot's merge may read at once.
func (r Resources) MaxOpen() int {
	const others = 32 // standard files, locks, the journal, connections
	return min(max((openFileLimit()-others)/r.Slots-others/4, 2), 1024)
}
