package s3

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"net/http"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go"

	"github.com/quern/quern/storage"
	"github.com/quern/quern/storage/internal/remote"
)

// A bucket's methods take whole URLs, so that their errors can name them.
type bucket struct {
	client *s3.Client
	name   *string
}

// errCondition means that an object was not as a conditional request required.
var errCondition = errors.New("something else has written it")

func key(url string) *string {
	_, key := remote.Split(url)
	return &key
}

func connect(ctx context.Context, name string) (*bucket, error) {
	cfg, err := config.LoadDefaultConfig(ctx, config.WithDefaultRegion("us-east-1"),
		config.WithHTTPClient(awshttp.NewBuildableClient().WithTransportOptions(func(t *http.Transport) {
			t.DialContext, t.MaxIdleConnsPerHost = remote.Dial, 64
		})))
	if err != nil {
		return nil, err
	}
	if _, err := cfg.Credentials.Retrieve(ctx); err != nil {
		return nil, fmt.Errorf("no AWS credentials; set AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY: %w", err)
	}
	b := &bucket{name: &name, client: s3.NewFromConfig(cfg, func(o *s3.Options) {
		o.UsePathStyle = o.BaseEndpoint != nil
		// Many compatible servers mishandle the optional checksums; TLS or the signature covers the body.
		o.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
		o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
	})}
	_, err = b.client.HeadBucket(ctx, &s3.HeadBucketInput{Bucket: b.name})
	reply, answered := errors.AsType[*awshttp.ResponseError](err)
	switch {
	case err == nil:
	case !answered || reply.HTTPStatusCode() == 0:
		return nil, err
	case reply.HTTPStatusCode() == http.StatusNotFound:
		return nil, fmt.Errorf("the bucket %s does not exist", name)
	default: // even a refusal tells the region, and a policy may still allow the objects
		b.client = s3.New(b.client.Options(), func(o *s3.Options) {
			o.Region = cmp.Or(reply.Response.Header.Get("X-Amz-Bucket-Region"), o.Region)
		})
	}
	return b, nil
}

// describe reduces an error of the SDK to the URL and the cause.
func describe(op, url string, err error) error {
	if err == nil {
		return nil
	}
	api, answered := errors.AsType[smithy.APIError](err)
	if answered {
		switch api.ErrorCode() {
		case "NotFound", "NoSuchKey", "NoSuchUpload":
			err = fs.ErrNotExist
		case "PreconditionFailed", "ConditionalRequestConflict", "InvalidRange":
			err = errCondition
		case "InvalidAccessKeyId", "SignatureDoesNotMatch", "ExpiredToken", "InvalidToken":
			err = fmt.Errorf("the server rejects the AWS credentials: %w", api)
		default:
			err = api
		}
	}
	return &fs.PathError{Op: op, Path: url, Err: err}
}

func unlessMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func pin(path string, size *int64, etag *string) storage.File {
	return storage.File{Path: path, Size: aws.ToInt64(size), Version: `"` + strings.Trim(aws.ToString(etag), `"`) + `"`}
}

func (b *bucket) head(ctx context.Context, url string) (f storage.File, metadata map[string]string, err error) {
	out, err := b.client.HeadObject(ctx, &s3.HeadObjectInput{Bucket: b.name, Key: key(url)})
	if err != nil {
		return f, nil, describe("stat", url, err)
	}
	return pin(url, out.ContentLength, out.ETag), out.Metadata, nil
}

func (b *bucket) get(ctx context.Context, url string) (data []byte, etag string, err error) {
	out, err := b.client.GetObject(ctx, &s3.GetObjectInput{Bucket: b.name, Key: key(url)})
	if err != nil {
		return nil, "", describe("read", url, err)
	}
	defer out.Body.Close()
	data, err = io.ReadAll(out.Body)
	return data, aws.ToString(out.ETag), describe("read", url, err)
}

// conditions makes a write replace the object with this ETag, or if it is empty, none.
func conditions(etag string) (ifMatch, ifNoneMatch *string) {
	if etag == "" {
		return nil, new("*")
	}
	return &etag, nil
}

// put writes an object if the one there has the given ETag, and returns the new ETag.
func (b *bucket) put(ctx context.Context, url, etag string, data []byte, metadata map[string]string) (string, error) {
	in := &s3.PutObjectInput{Bucket: b.name, Key: key(url), Body: bytes.NewReader(data), Metadata: metadata}
	in.IfMatch, in.IfNoneMatch = conditions(etag)
	out, err := b.client.PutObject(ctx, in)
	if err == nil {
		return aws.ToString(out.ETag), nil
	}
	// The write may have succeeded, and only its reply been lost.
	if there, etag, readErr := b.get(ctx, url); readErr == nil && bytes.Equal(there, data) {
		return etag, nil
	}
	return "", describe("write", url, err)
}

func (b *bucket) remove(ctx context.Context, url string) error {
	_, err := b.client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: b.name, Key: key(url)})
	return unlessMissing(describe("remove", url, err))
}

// removeVersion leaves the object alone unless it has the given ETag.
func (b *bucket) removeVersion(ctx context.Context, url, etag string) error {
	_, err := b.client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: b.name, Key: key(url), IfMatch: &etag})
	if err = describe("remove", url, err); errors.Is(err, errCondition) {
		// Some servers say that of an object that is already gone.
		if _, _, gone := b.head(ctx, url); gone != nil {
			err = gone
		}
	}
	return unlessMissing(err)
}

// list yields what lies below dir, which ends in a slash, with relative paths.
// A delimiter of "/" keeps it to one level. A folder's own marker has no name.
func (b *bucket) list(ctx context.Context, dir string, delimiter *string) iter.Seq2[storage.File, error] {
	return func(yield func(storage.File, error) bool) {
		prefix := key(dir)
		pages := s3.NewListObjectsV2Paginator(b.client, &s3.ListObjectsV2Input{Bucket: b.name, Prefix: prefix, Delimiter: delimiter})
		for pages.HasMorePages() {
			page, err := pages.NextPage(ctx)
			if err != nil {
				yield(storage.File{}, describe("list", dir, err))
				return
			}
			for _, object := range page.Contents {
				if !yield(pin(strings.TrimPrefix(*object.Key, *prefix), object.Size, object.ETag), nil) {
					return
				}
			}
			for _, sub := range page.CommonPrefixes {
				if !yield(storage.File{Path: strings.TrimSuffix(strings.TrimPrefix(*sub.Prefix, *prefix), "/"), Dir: true}, nil) {
					return
				}
			}
		}
	}
}

// objects is list without the empty objects that some tools make to mark folders.
func (b *bucket) objects(ctx context.Context, dir string, delimiter *string) iter.Seq2[storage.File, error] {
	return func(yield func(storage.File, error) bool) {
		for f, err := range b.list(ctx, dir, delimiter) {
			if marker := !f.Dir && (f.Path == "" || strings.HasSuffix(f.Path, "/")); (err != nil || !marker) && !yield(f, err) {
				return
			}
		}
	}
}

func collect(files iter.Seq2[storage.File, error]) (all []storage.File, err error) {
	for f, err := range files {
		if err != nil {
			return nil, err
		}
		all = append(all, f)
	}
	return all, nil
}
