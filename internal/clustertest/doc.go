// Package clustertest holds the tests that run a job as real processes, and
// then kill, stop, starve and cut off those processes.
//
// The test binary is also the job's binary. The job's functions pass named
// points, where a test can set a trap that holds or crashes the attempt, so
// tests wait for events and never for a length of time.
package clustertest
