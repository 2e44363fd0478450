// Package protocol is what workers and their coordinator say to each other.
// Workers make every call, so the coordinator needs no route to them. Any
// call may be lost or repeated, and none carries a job's data.
package protocol

import (
	"context"
	"time"

	"github.com/quern/quern/internal/schedule"
	"github.com/quern/quern/internal/task"
	"github.com/quern/quern/storage"
)

const (
	// HeartbeatInterval is how long the coordinator holds a heartbeat when it
	// has no orders. Workers send the next at once.
	HeartbeatInterval = 200 * time.Millisecond
	// AskInterval is how long it holds an Ask when it has no task.
	AskInterval = 3 * time.Second
	// LocationsPage is the most maps in one Locations.
	LocationsPage = 16 << 10
)

// A Coordinator is the one in this process, or a client of one elsewhere.
type Coordinator interface {
	Brief(context.Context, struct{}) (Briefing, error)
	Join(context.Context, Join) (struct{}, error)
	Ask(context.Context, Ask) (Assignment, error)
	Heartbeat(context.Context, schedule.Heartbeat) (Orders, error)
	// Report returns once the result is in the journal, if it is wanted.
	Report(context.Context, task.Result) (struct{}, error)
	Locate(context.Context, Locate) (Locations, error)
	Leave(context.Context, Leave) (struct{}, error)
}

// A Briefing is what a worker needs to know before it joins.
type Briefing struct {
	// Job stays the same when a job is resumed, and at no other time.
	Job string
	// Args and Dir are the command line that builds the job, and where it was typed.
	Args          []string
	Dir           string
	Settings      task.Settings
	WorkerTimeout time.Duration
	// Public says that the coordinator takes workers from other hosts.
	Public bool
	// A worker must be able to open Inputs, and Marker in the output's work area.
	// Both are empty if the coordinator has started every worker itself.
	Inputs []storage.File
	Marker storage.File
}

// Join introduces a worker.
type Join struct {
	schedule.Join
	// Address serves the worker's map outputs. Without a host, it is a port on
	// the coordinator's.
	Address string
}

// Ask says that a slot is free.
type Ask struct {
	schedule.Ask
	// Result is that of the slot's last attempt. It is reported too, but the
	// next task need not wait for that report to reach the journal.
	Result *task.Result
}

// An Assignment answers an Ask. If it is empty, the slot asks again.
type Assignment struct {
	Spec   *task.Spec
	Rejoin bool
}

// Orders answer a heartbeat.
type Orders struct {
	Cancel []schedule.AttemptID
	// DropBelow says that no map output with a lower id is needed any more.
	DropBelow schedule.AttemptID
	Rejoin    bool
	// Dismissed says that the job has ended.
	Dismissed bool
}

// Locate asks where the inputs of a reduce are: those from up to Count maps,
// starting at First.
type Locate struct {
	Reduce       schedule.AttemptID
	First, Count int
}

// Locations is one page of them. It is empty if the reduce cannot go on,
// because a map's output is lost.
type Locations struct {
	Maps      []schedule.Location
	Addresses map[schedule.WorkerID]string
}

// Leave says that a worker is going, or will not join.
type Leave struct {
	Worker schedule.WorkerID
	Reason string
}

// A RefusedError is an answer that asking again will not change.
type RefusedError struct{ Reason string }

func (e *RefusedError) Error() string { return e.Reason }

type connectionKey struct{}

// WithConnection returns the context for the calls that come over one network
// connection. connection ends when that is closed.
func WithConnection(ctx, connection context.Context) context.Context {
	return context.WithValue(ctx, connectionKey{}, connection)
}

// Connection returns that of a call, or nil for a call within a process.
func Connection(call context.Context) context.Context {
	connection, _ := call.Value(connectionKey{}).(context.Context)
	return connection
}
