package remote

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/quern/quern/internal/protocol"
)

const (
	programHeader = "Quern-Program"
	jobHeader     = "Quern-Job"
	// maxMessageSize leaves room for a result that lists many skipped records.
	maxMessageSize = 256 << 20
)

// Program identifies the running binary by its platform and a hash of its bytes.
var Program = sync.OnceValues(func() (string, error) {
	path, err := Executable()
	if err != nil {
		return "", err
	}
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	hash := xxh3.New()
	_, err = io.CopyBuffer(hash, struct{ io.Reader }{f}, make([]byte, 128<<10))
	return fmt.Sprintf("%s/%s %016x", runtime.GOOS, runtime.GOARCH, hash.Sum64()), err
})

// Executable is a path to the running binary, which on Linux stays good when
// the file is rebuilt or deleted.
func Executable() (string, error) {
	if runtime.GOOS == "linux" {
		return "/proc/self/exe", nil
	}
	return os.Executable()
}

// An Identity is what both ends of a call must agree on.
type Identity struct {
	Program string
	Job     string // empty in a worker that has not been briefed
}

// Decode reads a request into message, or refuses it and returns false.
func (id Identity) Decode(w http.ResponseWriter, r *http.Request, message any) bool {
	program, job := r.Header.Get(programHeader), r.Header.Get(jobHeader)
	switch {
	case program != id.Program:
		http.Error(w, fmt.Sprintf("the worker's binary (%s) is not the coordinator's (%s); copy the same file to every host", program, id.Program), http.StatusConflict)
	case job != "" && job != id.Job:
		http.Error(w, "another job has taken the place of the one that this worker joined", http.StatusConflict)
	case gob.NewDecoder(http.MaxBytesReader(w, r.Body, maxMessageSize)).Decode(message) != nil:
		http.Error(w, "malformed request", http.StatusBadRequest)
	default:
		// The server watches for a hang-up only once the body has been read.
		_, _ = io.CopyN(io.Discard, r.Body, 1)
		return true
	}
	return false
}

// Post sends message and returns the body of the reply, for the caller to close.
func (id Identity) Post(ctx context.Context, client *http.Client, address, method string, message any) (io.ReadCloser, error) {
	var body bytes.Buffer
	if err := gob.NewEncoder(&body).Encode(message); err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "https://"+address+"/"+method, &body)
	if err != nil {
		return nil, err
	}
	request.Header.Set(programHeader, id.Program)
	request.Header.Set(jobHeader, id.Job)
	request.Header["Idempotency-Key"] = nil // lets the client retry on a stale connection
	reply, err := client.Do(request)
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		return nil, wrapped.Err
	} else if err != nil {
		return nil, err
	}
	if reply.StatusCode == http.StatusOK {
		return reply.Body, nil
	}
	defer reply.Body.Close()
	text, _ := io.ReadAll(io.LimitReader(reply.Body, 4<<10))
	reason := strings.TrimSpace(string(text))
	if reply.StatusCode == http.StatusConflict {
		return nil, &protocol.RefusedError{Reason: reason}
	}
	return nil, errors.New(reason)
}

// ExtendWrite gives the next part of a long reply its own time limit.
func ExtendWrite(w http.ResponseWriter) {
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(requestTimeout))
}
