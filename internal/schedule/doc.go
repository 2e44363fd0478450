// Package schedule decides which worker runs which task, and what happens when
// something fails. It is a state machine: events and the time go in, commands
// come out. It has no I/O, goroutine or clock, so the same events always give
// the same commands, and a simulator can drive it through any failure.
//
// # The model
//
// A job is a series of rounds, each of M maps and R reduces. A task is [Idle],
// [InProgress] or [Completed]. One run of a task on one worker is an attempt,
// and the first attempt to succeed wins. A map's output stays on its worker, so
// a completed map is idle again when that worker is lost. A reduce's output is
// in shared storage, and stands. A reduce starts only while every map is
// completed.
//
// Read round.go for the life of a task, assign.go for who gets which, and
// report.go for how attempts end. Then worker.go and heartbeat.go cover lost
// workers and lost messages, fetch.go failed fetches, and backup.go stragglers.
// The scripts in testdata show each rule at work.
//
// # Driving it
//
// The caller, or shell, holds one lock around each event and the
// [Scheduler.Commands] call that follows it, and carries the commands out in
// order. The type of each [Command] says what it obliges. Every event takes
// now, the time since any fixed moment on a monotonic clock.
//
//   - Call [New] once per coordinator process, with a higher epoch than any
//     earlier coordinator of the job had.
//   - Call [Scheduler.StartRound], and again after each [RoundDone].
//   - Call [Scheduler.Tick] every [TickInterval].
//   - Pass on what workers say: [Scheduler.Join], [Scheduler.Ask],
//     [Scheduler.Heartbeat], [Scheduler.Report] and [Scheduler.Locations].
//     Call [Scheduler.Lose] when one leaves or its connection plainly dies.
//   - Journal each [Accept], and nothing else. Any prefix of the journal
//     restores correctly, as long as it was durable before a file was deleted
//     for a [Revoke] and before anything was done about [RoundDone].
//
// # What a worker does
//
// Any message may be lost, doubled or delayed. A worker joins, and joins again
// whenever Ask or Heartbeat returns false. Each of its slots loops:
//
//  1. Ask, naming the last attempt that the slot was given, until an [Assign]
//     with a higher id arrives. Ignore any other.
//  2. Run the attempt. A reduce whose Locations are not available does not
//     wait: it ends with [NoInput]. A fetch that stalls ends it with
//     [FetchTimedOut].
//  3. Report until the report is acknowledged. A cancelled attempt needs no
//     report, but its slot must ask again even if user code never returns.
//
// Beside the slots it sends heartbeats, a few a second. In-process workers do
// so too, as hangs are detected from them.
package schedule
