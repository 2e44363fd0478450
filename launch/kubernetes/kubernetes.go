// Package kubernetes lets a job run in a cluster with --on kubernetes. Import it for its effect:
//
//	import _ "github.com/quern/quern/launch/kubernetes"
//
// The command that the user ran creates two Jobs through kubectl, and watches
// them. The coordinator's pod runs the same command line again. Nothing in the
// cluster depends on the watcher, or talks to the API server: pods get the
// binary from ConfigMaps, and find each other through the job's storage.
package kubernetes

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/quern/quern/launch"
	"github.com/quern/quern/storage"
)

func init() { launch.Register(launch.Kubernetes, platform{}) }

type platform struct{}

const (
	// defaultImage is small, and has the certificates that S3 needs.
	defaultImage        = "alpine:3.22"
	defaultStartTimeout = 10 * time.Minute
	removeTimeout       = 2 * time.Minute
)

// A run is one command's objects in the cluster.
type run struct {
	launch.Job
	name string // unique; begins the name of each object
}

func (platform) Run(ctx context.Context, job launch.Job, coordinate func(launch.Plan) error) error {
	if name := os.Getenv(launch.RunVariable); name != "" {
		return run{job, name}.coordinateInPod(ctx, coordinate)
	}
	job.StartTimeout = cmp.Or(job.StartTimeout, defaultStartTimeout)
	r := run{job, "quern-" + strings.ToLower(rand.Text()[:10])}
	if err := r.check(); err != nil {
		return err
	}
	objects, err := r.manifests(ctx)
	if err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	if r.Pods.Print {
		out := json.NewEncoder(r.Stdout)
		out.SetIndent("", "  ")
		out.SetEscapeHTML(false)
		return out.Encode(list(objects))
	}
	uid, err := r.createOwner(ctx, objects[0])
	if err != nil {
		return err
	}
	defer r.remove(ctx, objects)
	if err := r.createRest(ctx, uid, objects[1:]); err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	r.Log.Info("created the Jobs", "selector", r.selector())
	return newWatcher(r).watch(ctx)
}

func (r run) check() error {
	switch {
	case r.Output == "":
		return errors.New("--on kubernetes needs --output, such as s3://bucket/out: the results cannot be printed here")
	case slices.Contains(r.Paths, "-"):
		return errors.New("pods cannot read this command's standard input; put the data in a store, such as s3://bucket/in")
	}
	for _, argument := range r.Args {
		if !utf8.ValidString(argument) {
			return fmt.Errorf("a manifest cannot hold the argument %q, which is not UTF-8", argument)
		}
	}
	if _, err := exec.LookPath("kubectl"); err != nil && (!r.Pods.Print || r.Pods.Patch != "") {
		return fmt.Errorf("--on kubernetes needs kubectl: %w", err)
	}
	return nil
}

// checkPaths refuses a path that pods would not find, or would write to a disk of their own.
func (r run) checkPaths(mounts []string) error {
	for _, p := range append([]string{r.Output}, r.Paths...) {
		if _, err := storage.For(p); err != nil {
			return err
		}
		mounted := func(dir string) bool { return strings.HasPrefix(path.Clean(p)+"/", path.Clean(dir)+"/") }
		if _, isURL := storage.Scheme(p); !isURL && !slices.ContainsFunc(mounts, mounted) {
			return fmt.Errorf("pods cannot reach %s; use an s3:// or hdfs:// URL, or an absolute path in a shared volume that --pod-patch mounts", p)
		}
	}
	return nil
}

// createOwner creates the coordinator's Job, suspended until all else is there.
// It is not interrupted, so that we know whether there is anything to remove.
func (r run) createOwner(ctx context.Context, job manifest) (uid string, err error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), callTimeout)
	defer cancel()
	job.Spec["suspend"] = true
	out, err := r.create(ctx, job, "--output=jsonpath={.metadata.uid}")
	return string(out), err
}

// createRest makes the other objects belong to the coordinator's Job, so that
// the cluster removes them with it even if this process is gone by then.
func (r run) createRest(ctx context.Context, uid string, objects []manifest) error {
	for _, o := range objects {
		o.Metadata["ownerReferences"] = []object{{"apiVersion": "batch/v1", "kind": "Job", "name": r.jobName(coordinatorRole), "uid": uid}}
	}
	if _, err := r.create(ctx, list(objects), "--output=name"); err != nil {
		return err
	}
	_, err := r.kubectl(ctx, nil, "patch", "job", r.jobName(coordinatorRole), `--patch={"spec":{"suspend":false}}`)
	return err
}

func (r run) remove(ctx context.Context, objects []manifest) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), removeTimeout)
	defer cancel()
	args := []string{"delete", "--ignore-not-found", "--wait=false"}
	for _, o := range objects {
		args = append(args, fmt.Sprintf("%s/%s", o.Kind, o.Metadata["name"]))
	}
	_, err := r.kubectl(ctx, nil, args...)
	if err == nil { // this waits until they have stopped
		_, err = r.kubectl(ctx, nil, "delete", "pods", "--ignore-not-found", "--selector="+r.selector())
	}
	if err != nil {
		r.Log.Warn("objects may be left in the cluster", "selector", r.selector(), "error", err)
	}
}
