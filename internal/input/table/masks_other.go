//go:build !amd64

package table

func findMasks(out []masks, text []byte, separator byte) { findMasksPortable(out, text, separator) }

func (x *index) add(blocks []masks, start int32) { x.addPortable(blocks, start) }

// skipForeseen leaves every member to the portable code in objectScanner.scan.
func skipForeseen([]byte, int, []vectorLead, []span) int { return 0 }
