//go:build services

package s3

import (
	"net/http/httptest"
	"testing"

	"github.com/quern/quern/storage/internal/commandtest"
	"github.com/quern/quern/storage/storagetest"
)

func TestCommand(t *testing.T) {
	quern := commandtest.Build(t)
	quern.Run(t, fixture)

	t.Run("ErrorsNameTheCause", func(t *testing.T) {
		p := fixture.NewPlace(t)
		p.Put(storagetest.Files{"in": "a b"})
		stopped := httptest.NewServer(nil)
		stopped.Close()
		for env, cause := range map[string]string{
			"AWS_SECRET_ACCESS_KEY=wrong":     "rejects the AWS credentials",
			"AWS_ACCESS_KEY_ID=wrong":         "rejects the AWS credentials",
			"AWS_ENDPOINT_URL=" + stopped.URL: "connection refused",
		} {
			p.Want(quern.Start(t, []string{env}, "wordcount", p.Root+"/in").Wait(), nil, p.Root+"/in", cause)
		}
		p.Want(quern.Start(t, nil, "wordcount", "-o", "s3://no-such-bucket/out", p.Root).Wait(), nil, "the bucket no-such-bucket does not exist")
	})
}
