package table

import "golang.org/x/sys/cpu"

func findMasks(out []masks, text []byte, separator byte) {
	if cpu.X86.HasAVX2 {
		findMasksAVX2(out, text[:len(out)*blockSize], separator)
	} else {
		findMasksPortable(out, text, separator)
	}
}

//go:noescape
func findMasksAVX2(out []masks, text []byte, separator byte)
