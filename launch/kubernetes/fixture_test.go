//go:build services

package kubernetes

import (
	"context"
	"crypto/rand"
	"io"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/quern/quern/launch/internal/launchtest"
)

// node is the address at which pods reach this process.
const node = "10.200.0.1"

var store *s3.Client

func TestMain(m *testing.M) {
	launchtest.Main("kubernetes", func() error {
		dir := filepath.Join(launchtest.Dir, "s3")
		if err := launchtest.Run("env", "S3_SERVER=minio", launchtest.Script("s3"), "up", dir); err != nil {
			return err
		}
		defer func() { _ = launchtest.Run(launchtest.Script("s3"), "down", dir) }() // it says what went wrong
		if err := connect(dir); err != nil {
			return err
		}
		return launchtest.Tests(m)
	})
}

// connect leaves no AWS variable but those of the server in dir, as pods get them all.
func connect(dir string) error {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			_ = os.Unsetenv(name)
		}
	}
	env, err := os.ReadFile(filepath.Join(dir, "env"))
	if err != nil {
		return err
	}
	for word := range strings.FieldsSeq(string(env)) {
		if name, value, ok := strings.Cut(word, "="); ok {
			_ = os.Setenv(name, value)
		}
	}
	cfg, err := config.LoadDefaultConfig(context.Background(), config.WithResponseChecksumValidation(aws.ResponseChecksumValidationWhenRequired))
	store = s3.NewFromConfig(cfg, func(o *s3.Options) { o.UsePathStyle = true })
	return err
}

// A fixture is a namespace that admits only restricted pods, and a bucket of the same name.
type fixture struct {
	*testing.T
	name     string
	gate     *launchtest.Gate
	endpoint string
	env      []string // for the command
	// answered, if set, is called before a pod gets a reply from S3.
	answered func(*http.Request)
}

// inputKey is text that a shell or Kubernetes would expand.
const inputKey = `it's "$(QUERN_POD_IP)" $$HOME`

func newFixture(t *testing.T) *fixture {
	t.Parallel()
	f := &fixture{T: t, name: strings.ToLower(rand.Text()), gate: launchtest.NewGate(t, node)}
	server, err := url.Parse(os.Getenv("AWS_ENDPOINT_URL"))
	launchtest.Must(t, err)
	proxy := httputil.NewSingleHostReverseProxy(server)
	proxy.ModifyResponse = func(reply *http.Response) error {
		if f.answered != nil {
			f.answered(reply.Request)
		}
		return nil
	}
	f.endpoint = launchtest.Serve(t, node, proxy)
	_, err = store.CreateBucket(t.Context(), &s3.CreateBucketInput{Bucket: &f.name})
	launchtest.Must(t, err)
	_, err = store.PutObject(t.Context(), &s3.PutObjectInput{Bucket: &f.name, Key: new(inputKey), Body: strings.NewReader(f.gate.Input())})
	launchtest.Must(t, err)
	f.kubectl("create", "--filename", f.file(`{"apiVersion": "v1", "kind": "Namespace",
		"metadata": {"name": "`+f.name+`", "labels": {"pod-security.kubernetes.io/enforce": "restricted"}}}`))
	return f
}

func (f *fixture) file(text string) string {
	path := filepath.Join(f.TempDir(), "file")
	launchtest.Must(f.T, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func (f *fixture) kubectl(args ...string) string {
	f.Helper()
	return launchtest.Output(f.T, "kubectl", append([]string{"--namespace", f.name}, args...)...)
}

// small lets many pods fit the one node.
const small = `
spec:
  containers:
  - name: quern
    resources: {requests: {cpu: 10m, memory: 10Mi}}
`

func (f *fixture) start(flags ...string) *launchtest.Process {
	return launchtest.Start(f.T, "env", slices.Concat(f.env, []string{
		"AWS_ENDPOINT_URL=" + f.endpoint, launchtest.Program, "s3://" + f.name + "/" + inputKey, "-o", "s3://" + f.name + "/out",
		"--on=kubernetes", "--workers=2", "--site-option=--namespace=" + f.name, launchtest.SplitSize, "-r3",
		"--pod-env=AWS_*", "--pod-image=localhost/busybox:1", "--pod-patch", f.file(small),
	}, flags)...)
}

// startToGate returns once both workers are in mid-job.
func (f *fixture) startToGate() *launchtest.Process {
	job := f.start()
	job.Until("each worker runs a task", func() bool { return len(f.gate.Waiting()) == 2 })
	return job
}

func (f *fixture) deleteCoordinator(flags ...string) {
	f.kubectl(append([]string{"delete", "pod", "--selector", roleLabel + "=" + coordinatorRole}, flags...)...)
}

// written lists the objects that are not the input.
func (f *fixture) written() (keys []string) {
	page, err := store.ListObjectsV2(f.Context(), &s3.ListObjectsV2Input{Bucket: &f.name})
	launchtest.Must(f.T, err)
	for _, o := range page.Contents {
		if *o.Key != inputKey {
			keys = append(keys, *o.Key)
		}
	}
	return keys
}

func (f *fixture) wantWritten(want string) {
	f.Helper()
	if got := strings.Join(f.written(), " "); got != want {
		f.Fatalf("the bucket holds %q, want %q", got, want)
	}
}

func (f *fixture) wantResult() {
	f.Helper()
	f.wantWritten("out/_SUCCESS out/mr-out-0 out/mr-out-1 out/mr-out-2")
	var result strings.Builder
	for _, key := range f.written() {
		o, err := store.GetObject(f.Context(), &s3.GetObjectInput{Bucket: &f.name, Key: &key})
		launchtest.Must(f.T, err)
		_, err = io.Copy(&result, o.Body)
		launchtest.Must(f.T, err)
		launchtest.Must(f.T, o.Body.Close())
	}
	launchtest.WantCounts(f.T, result.String())
}

// objects lists what is in the namespace, but for what every namespace has.
func (f *fixture) objects() string {
	return f.kubectl("get", "jobs,pods,secrets,configmaps", "--output=name", "--field-selector=metadata.name!=kube-root-ca.crt")
}

func (f *fixture) wantAllRemoved() {
	f.Helper()
	if left := f.objects(); left != "" {
		f.Errorf("left in the cluster:\n%s", left)
	}
}
