//go:build !amd64

package table

func findMasks(out []masks, text []byte, separator byte) { findMasksPortable(out, text, separator) }
