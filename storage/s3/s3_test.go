package s3

import (
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/quern/quern/storage"
	"github.com/quern/quern/storage/storagetest"
)

// A cutter breaks a response off after a number of bytes.
type cutter struct {
	http.ResponseWriter
	left int
}

func (c *cutter) Write(p []byte) (int, error) {
	if len(p) > c.left {
		_, _ = c.ResponseWriter.Write(p[:c.left])
		_ = http.NewResponseController(c.ResponseWriter).Flush()
		panic(http.ErrAbortHandler)
	}
	c.left -= len(p)
	return c.ResponseWriter.Write(p)
}

// openFlaky opens an object in another region, whose responses break off.
func openFlaky(t *testing.T, data string, cutAfter int) (storage.Reader, *atomic.Int64) {
	var gets atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.Contains(r.Header.Get("Authorization"), "/eu-north-1/") {
			w.Header().Set("X-Amz-Bucket-Region", "eu-north-1")
			w.WriteHeader(http.StatusMovedPermanently)
			return
		}
		if r.URL.Path != "/bucket/key" || r.Header.Get("If-Match") != `"v1"` {
			t.Errorf("%s with If-Match %s", r.URL, r.Header.Get("If-Match"))
		}
		gets.Add(1)
		w.Header().Set("ETag", `"v1"`)
		http.ServeContent(&cutter{w, cutAfter}, r, "", time.Time{}, strings.NewReader(data))
	}))
	t.Cleanup(server.Close)
	absent := filepath.Join(t.TempDir(), "absent")
	for name, value := range map[string]string{
		"AWS_ENDPOINT_URL": server.URL, "AWS_ENDPOINT_URL_S3": server.URL, "AWS_REGION": "us-east-1", "AWS_EC2_METADATA_DISABLED": "true",
		"AWS_ACCESS_KEY_ID": "id", "AWS_SECRET_ACCESS_KEY": "secret", "AWS_PROFILE": "",
		"AWS_CONFIG_FILE": absent, "AWS_SHARED_CREDENTIALS_FILE": absent,
	} {
		t.Setenv(name, value)
	}
	r, err := new(store).Open(t.Context(), storage.File{Path: "s3a://bucket/key", Size: int64(len(data)), Version: `"v1"`})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = r.Close() })
	return r, &gets
}

func TestReadResumesWhereTheStreamBroke(t *testing.T) {
	data := storagetest.Noise(1_000_000)
	r, gets := openFlaky(t, data, 100_000)
	got, err := io.ReadAll(r.Section(5, int64(len(data))))
	if err != nil || string(got) != data[5:] || gets.Load() != 10 {
		t.Fatalf("%d bytes in %d requests: %v", len(got), gets.Load(), err)
	}
}

func TestBrokenStreamIsNotTheEnd(t *testing.T) {
	r, _ := openFlaky(t, "data", 0)
	if _, err := r.ReadAt(make([]byte, 4), 0); err == nil || !strings.Contains(err.Error(), "s3a://bucket/key at byte 0") {
		t.Fatal(err)
	}
}

func TestUploadReaches250GiB(t *testing.T) {
	var total int64
	for sent := range maxChunks {
		total += int64(chunkBytes(sent))
	}
	if total < 250<<30 || chunkBytes(0) != 5<<20 {
		t.Fatal(total, chunkBytes(0))
	}
}
