// Package shuffle is the data path between map and reduce. It knows pairs only
// as bytes, and keys sort as bytes.Compare says.
//
// On the map side, pairs pass through an optional [Table], which combines
// them in place, into a [Collector]. That buffers them by partition, sorts and
// spills when its memory is full, and ends with one file that holds a [Segment]
// for each partition. On the reduce side, [Merge] turns one segment from each
// map into a single sorted stream. Where a whole partition fits in memory, it
// is sorted there at one go, and not in the maps.
//
// Pairs with equal keys keep their order throughout: by segment, then as added.
package shuffle

import "github.com/quern/quern/internal/disk"

// A Sink takes pairs. It keeps neither slice beyond the call.
type Sink interface {
	Add(key, value []byte) error
}

// AddTimes gives out the same pair several times. A Sink that has a quicker way
// to take them says so with a method of this name.
func AddTimes(out Sink, key, value []byte, times int64) (err error) {
	if out, ok := out.(interface {
		AddTimes(key, value []byte, times int64) error
	}); ok {
		return out.AddTimes(key, value, times)
	}
	for ; times > 0 && err == nil; times-- {
		err = out.Add(key, value)
	}
	return err
}

// A Workspace is what a collector or a merge may use.
type Workspace struct {
	Disk disk.Disk
	// Dir is where temporary files go. It is made when first needed, and its owner removes it.
	Dir    string
	Memory []byte
	// MaxOpen is the most files that a merge may read at once, at least 2.
	MaxOpen int
	// Tick is called for each block read or written. Its error stops the work.
	Tick func() error
}

// MakeDir makes Dir, unless it is there.
func (ws *Workspace) MakeDir() error { return scratchError(ws.Disk.MkdirAll(ws.Dir, 0o700)) }

// A ScratchError is a failure of the disk under a Workspace: the host's
// fault, not the task's.
type ScratchError struct{ Err error }

func (e *ScratchError) Error() string { return "scratch disk: " + e.Err.Error() }
func (e *ScratchError) Unwrap() error { return e.Err }
