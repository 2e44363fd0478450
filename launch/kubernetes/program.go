package kubernetes

import (
	"bytes"
	"debug/elf"
	"fmt"
	"os"
	"slices"

	"github.com/klauspost/compress/gzip"

	"github.com/quern/quern/internal/remote"
)

const (
	// pieceSize fits a ConfigMap, which holds 1 MiB.
	pieceSize = 1000 << 10
	// maxPieces keeps a job from filling the cluster's database.
	maxPieces = 100
)

// architectures are by the names that label nodes.
var architectures = map[elf.Machine]string{
	elf.EM_X86_64: "amd64", elf.EM_AARCH64: "arm64", elf.EM_ARM: "arm",
	elf.EM_PPC64: "ppc64le", elf.EM_S390: "s390x", elf.EM_RISCV: "riscv64",
}

// A program is a binary that is ready to ship.
type program struct {
	architecture string
	pieces       [][]byte // of its gzip
}

// loadProgram reads the file at path, or else the running binary.
func loadProgram(path string) (p program, err error) {
	name := path
	if path == "" {
		name = "this program"
		if path, err = remote.Executable(); err != nil {
			return p, err
		}
	}
	binary, err := os.ReadFile(path)
	if err != nil {
		return p, err
	}
	file, err := elf.NewFile(bytes.NewReader(binary))
	if err != nil || architectures[file.Machine] == "" {
		return p, fmt.Errorf("pods cannot run %s; build it with GOOS=linux CGO_ENABLED=0 for the nodes' GOARCH, and name that file in --pod-program", name)
	}
	if slices.ContainsFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }) {
		return p, fmt.Errorf("%s is linked to libraries that pods do not have; build it with CGO_ENABLED=0", name)
	}
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write(binary) // a buffer does not fail
	_ = w.Close()
	p = program{architectures[file.Machine], slices.Collect(slices.Chunk(packed.Bytes(), pieceSize))}
	if len(p.pieces) > maxPieces {
		return p, fmt.Errorf("%s is too large to ship: over %d MiB when compressed", name, maxPieces*pieceSize>>20)
	}
	return p, nil
}
