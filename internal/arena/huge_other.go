//go:build unix && !linux

package arena

func preferHugePages([]byte) {}
