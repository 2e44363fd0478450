//go:build services

// Job counts words. At a line that is a URL it waits for the test's Gate.
package main

import (
	"bytes"
	"cmp"
	"net/http"
	"os"

	"github.com/quern/quern"
	_ "github.com/quern/quern/launch/kubernetes"
	_ "github.com/quern/quern/launch/slurm"
	_ "github.com/quern/quern/storage/s3"
)

func words(line []byte, out *quern.Emitter[[]byte, int]) error {
	if bytes.HasPrefix(line, []byte("http://")) {
		reply, err := http.Get(string(line) + cmp.Or(os.Getenv("SLURMD_NODENAME"), os.Getenv("HOSTNAME")))
		if err != nil {
			return err
		}
		return reply.Body.Close()
	}
	for word := range quern.Words(line) {
		out.Emit(word, 1)
	}
	return nil
}

func main() { quern.Main(quern.Map(quern.Lines(), words).Combine(quern.Sum)) }
