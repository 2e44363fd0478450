//go:build !amd64

package table

func findMasks(out []masks, text []byte, separator byte) { findMasksPortable(out, text, separator) }

func (x *index) add(blocks []masks, start int32) { x.addPortable(blocks, start) }
