//go:build services

package s3

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go/middleware"

	"github.com/quern/quern/storage"
	"github.com/quern/quern/storage/internal/remote"
	"github.com/quern/quern/storage/storagetest"
)

const testBucket = "quern-storage-test"

// Under these keys a context has what to call before each request, and after it with its input.
type (
	interceptKey struct{}
	afterKey     struct{}
)

func intercept(stack *middleware.Stack) error {
	return stack.Initialize.Add(middleware.InitializeMiddlewareFunc("intercept", func(
		ctx context.Context, in middleware.InitializeInput, next middleware.InitializeHandler,
	) (middleware.InitializeOutput, middleware.Metadata, error) {
		if before, ok := ctx.Value(interceptKey{}).(func() error); ok {
			if err := before(); err != nil {
				return middleware.InitializeOutput{}, middleware.Metadata{}, err
			}
		}
		if after, ok := ctx.Value(afterKey{}).(func(any)); ok {
			defer after(in.Parameters)
		}
		return next.HandleInitialize(ctx, in)
	}), middleware.Before)
}

var (
	tested = &store{}
	server = sync.OnceValues(func() (*bucket, error) {
		endpoint := os.Getenv("AWS_ENDPOINT_URL")
		if endpoint == "" {
			return nil, fmt.Errorf("run scripts/services/s3.sh up DIR, and source DIR/env")
		}
		ctx := context.Background()
		admin := s3.New(s3.Options{
			BaseEndpoint: &endpoint, UsePathStyle: true, Region: os.Getenv("AWS_REGION"),
			Credentials: credentials.NewStaticCredentialsProvider(os.Getenv("AWS_ACCESS_KEY_ID"), os.Getenv("AWS_SECRET_ACCESS_KEY"), ""),
		})
		_, _ = admin.CreateBucket(ctx, &s3.CreateBucketInput{Bucket: new(testBucket)}) // it may exist
		b, err := tested.bucket(ctx, "s3://"+testBucket)
		if err == nil {
			b.client = s3.New(b.client.Options(), s3.WithAPIOptions(intercept))
		}
		return b, err
	})
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func connected(t *testing.T) *bucket {
	b, err := server()
	must(t, err)
	return b
}

func put(ctx context.Context, b *bucket, url, data string) error {
	_, err := b.client.PutObject(ctx, &s3.PutObjectInput{Bucket: b.name, Key: key(url), Body: strings.NewReader(data)})
	return err
}

var fixture = storagetest.Fixture{
	Store: tested,
	Root: func(t *testing.T) string {
		connected(t)
		return "s3://" + testBucket + "/" + rand.Text()
	},
	Put: func(t *testing.T, url, data string) { must(t, put(t.Context(), connected(t), url, data)) },
	Traces: func(t *testing.T, root string) (traces []string) {
		b := connected(t)
		for f, err := range b.objects(t.Context(), root+"/", nil) {
			must(t, err)
			traces = append(traces, f.Path)
		}
		// The whole bucket's, as MinIO lists no uploads below a prefix.
		uploads, err := b.client.ListMultipartUploads(t.Context(), &s3.ListMultipartUploadsInput{Bucket: b.name})
		must(t, err)
		for _, u := range uploads.Uploads {
			if rel, ok := strings.CutPrefix(*u.Key, *key(root)+"/"); ok {
				traces = append(traces, "an upload to "+rel)
			}
		}
		return traces
	},
}

func TestConformance(t *testing.T) { storagetest.Run(t, fixture) }

func TestTracesIncludeUploads(t *testing.T) {
	p := fixture.NewPlace(t)
	claim := p.Claim(storage.ClaimOptions{})
	p.Parts("a", storagetest.Files{"mr-out-0": "x"})
	if traces := strings.Join(fixture.Traces(t, p.Root), "\n"); !strings.Contains(traces, "an upload to out/mr-out-0") {
		t.Errorf("the checks for leftovers cannot see uploads, only:\n%s", traces)
	}
	must(t, claim.Discard(t.Context()))
}

func TestCrashAtEachRequest(t *testing.T) {
	storagetest.Sweep{Fixture: fixture, Intercept: func(ctx context.Context, before func() error) context.Context {
		return context.WithValue(ctx, interceptKey{}, before)
	}}.RunCrashes(t)
}

// publishWithPause overwrites an output, with a pause after the first request for
// which at is true. Meanwhile another coordinator finishes the commit, and then calls later.
func publishWithPause(t *testing.T, at func(request any) bool, later func(*storagetest.Place)) *storagetest.Place {
	p := fixture.NewPlace(t)
	p.Publish(storage.ClaimOptions{}, storagetest.Files{"mr-out-0": "earlier"})
	sleeper := p.Claim(storage.ClaimOptions{Overwrite: true})
	parts := p.Parts("a", storagetest.Files{"mr-out-0": "new"})

	paused, wake, result := make(chan struct{}), make(chan struct{}), make(chan error, 1)
	pause := sync.OnceFunc(func() {
		close(paused)
		select {
		case <-wake:
		case <-t.Context().Done():
		}
	})
	ctx := context.WithValue(t.Context(), afterKey{}, func(request any) {
		if at(request) {
			pause()
		}
	})
	go func() { result <- sleeper.Publish(ctx, parts) }()
	select {
	case <-paused:
	case err := <-result:
		t.Fatalf("the commit ended without the pause: %v", err)
	}
	p.Must(p.Claim(storage.ClaimOptions{Overwrite: true, Resume: true}).Publish(t.Context(), parts))
	later(p)
	close(wake)
	p.Want(<-result, storage.ErrSuperseded)
	return p
}

func TestWokenCoordinatorLeavesALaterSuccess(t *testing.T) {
	decided := func(request any) bool {
		put, ok := request.(*s3.PutObjectInput)
		return ok && put.Metadata["phase"] == string(publishing)
	}
	files := storagetest.Files{"mr-out-0": "later"}
	p := publishWithPause(t, decided, func(p *storagetest.Place) { p.Publish(storage.ClaimOptions{Overwrite: true}, files) })
	p.WantOnly(storagetest.Complete(files))
}

func TestWokenCoordinatorWritesNoSuccess(t *testing.T) {
	completed := func(request any) bool {
		_, ok := request.(*s3.CompleteMultipartUploadInput)
		return ok
	}
	p := publishWithPause(t, completed, func(p *storagetest.Place) { // as a later overwrite begins
		p.Must(connected(t).remove(t.Context(), p.Out+"/"+storage.Success))
	})
	p.WantOnly(storagetest.Files{"mr-out-0": "new"})
}

func TestListingsArePaged(t *testing.T) {
	p, b := fixture.NewPlace(t), connected(t)
	urls := make([]string, 1100)
	for i := range urls {
		urls[i] = fmt.Sprintf("%s/%04d", p.Root, i)
	}
	must(t, remote.Each(urls, func(url string) error { return put(t.Context(), b, url, "") }))
	files, err := tested.Walk(t.Context(), p.Root, func(string, bool) bool { return true })
	if err != nil || len(files) != len(urls) || files[1099].Path != urls[1099] {
		t.Fatal(len(files), err)
	}
}
