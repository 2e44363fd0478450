//go:build services

package kubernetes

import (
	"net/http"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/quern/quern/launch/internal/launchtest"
)

func TestSurvivesDeletedPods(t *testing.T) {
	f := newFixture(t)
	job := f.startToGate()
	pods := f.gate.Waiting()
	f.kubectl("delete", "pod", pods[0])
	job.Until("another worker has come", func() bool { return len(f.gate.Waiting()) == 2 && !slices.Contains(f.gate.Waiting(), pods[0]) })
	pods = f.gate.Waiting()
	f.deleteCoordinator()
	job.Until("another coordinator has come", func() bool { return strings.Contains(job.Said(), "resuming the job") })
	job.Until("the same workers work for it", func() bool { return slices.Equal(f.gate.Waiting(), pods) })
	f.gate.Open()
	job.Want(0)
	f.wantResult()
	f.wantAllRemoved()
}

func TestCoordinatorLostJustAfterPublishing(t *testing.T) {
	f := newFixture(t)
	var published atomic.Bool
	f.answered = func(r *http.Request) {
		if r.Method == http.MethodDelete && strings.HasSuffix(r.URL.Path, "/state") && !published.Swap(true) {
			<-r.Context().Done() // the job's last trace has gone, and its coordinator never hears so
		}
	}
	f.gate.Open()
	job := f.start("--workers=1")
	job.Until("the job is published", published.Load)
	f.deleteCoordinator("--grace-period=1")
	job.Want(0, "lost just after publishing")
	f.wantResult()

	f.start("--workers=1").Want(1, "add --overwrite")
	f.wantResult()
	f.wantAllRemoved()
}

func TestLeavesALiveJobAloneAndDiscardsItsOwn(t *testing.T) {
	f := newFixture(t)
	job := f.startToGate()
	f.start("--workers=1").Want(1, "another job is writing")
	job.Signal(os.Interrupt)
	job.Want(130)
	f.wantWritten("")
	f.wantAllRemoved()
}

func TestTerminatedJobResumesFromPrintedManifests(t *testing.T) {
	f := newFixture(t)
	job := f.startToGate()
	job.Signal(syscall.SIGTERM)
	job.Want(143, "--resume continues")
	manifests := f.start("--resume", "--print-manifests").Want(0)
	f.wantAllRemoved()

	f.gate.Open()
	f.kubectl("create", "--filename", f.file(manifests))
	coordinator := "--selector=" + roleLabel + "=" + coordinatorRole
	f.kubectl("wait", "job", coordinator, "--for=condition=Complete", "--timeout=2m")
	if log := f.kubectl("logs", coordinator, "--tail=-1"); !strings.Contains(log, "resuming the job") {
		t.Errorf("the job began afresh:\n%s", log)
	}
	f.wantResult()
	f.kubectl("delete", "jobs,secrets,configmaps", "--selector=app.kubernetes.io/name=quern", "--wait=false")
	launchtest.Eventually(t, "the pods have gone", func() bool { return f.objects() == "" })
}

func TestSharedVolumeAsNonRoot(t *testing.T) {
	f := newFixture(t)
	f.gate.Open()
	f.kubectl("label", "namespace", f.name, "pod-security.kubernetes.io/enforce-") // which forbids hostPath
	dir := t.TempDir()
	launchtest.Must(t, os.Chmod(dir, 0o777))
	patch := f.file(small + "    volumeMounts: [{name: data, mountPath: /data}]\n  volumes: [{name: data, hostPath: {path: " + dir + "}}]")
	f.start("--pod-patch", patch, "-o", "/tmp/out").Want(1, "pods cannot reach /tmp/out")
	f.start("--pod-patch", patch, "-o", "/data/out", "--quiet").Want(0)
	launchtest.WantCounts(t, launchtest.Output(t, "sh", "-c", `cat "$0"/out/*`, dir)+"\n")
	if owner := launchtest.Output(t, "stat", "--format=%u", dir+"/out/mr-out-0"); owner != "65534" {
		t.Errorf("the workers ran as user %s", owner)
	}
	f.wantAllRemoved()
}

func TestPodsThatNeverStart(t *testing.T) {
	for name, c := range map[string]struct{ patch, timeout, cause string }{
		"NoImage":   {small + "    imagePullPolicy: Never\n    image: localhost/absent:1", "2m", "ErrImageNeverPull"},
		"NoNode":    {"spec: {nodeSelector: {pool: absent}}", "5s", "didn't match Pod's node affinity/selector"},
		"Forbidden": {"spec: {hostPID: true}", "5s", "violates PodSecurity"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.start("--pod-patch", f.file(c.patch), "--start-timeout", c.timeout).Want(1, c.cause)
			f.wantWritten("")
			f.wantAllRemoved()
		})
	}
}

func TestWrongStorageCredentials(t *testing.T) {
	f := newFixture(t)
	f.env = []string{"AWS_SECRET_ACCESS_KEY=wrong"}
	f.start("--workers=1").Want(1, "rejects the AWS credentials")
	f.wantAllRemoved()
}

func TestRefusedByTheCluster(t *testing.T) {
	f := newFixture(t)
	f.start("--site-option=--namespace=absent").Want(1, `namespaces "absent" not found`)
	f.start("--site-option=--token=wrong").Want(1, "Unauthorized")
	f.wantAllRemoved()
}
