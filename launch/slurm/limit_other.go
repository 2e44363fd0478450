//go:build !linux

package slurm

func stepMemory() int64 { return 0 }
