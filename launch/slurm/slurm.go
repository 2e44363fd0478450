// Package slurm lets a job start its workers with --on slurm. Import it for its effect:
//
//	import _ "github.com/quern/quern/launch/slurm"
//
// The command that the user ran is the coordinator, and the workers are the
// tasks of one srun.
package slurm

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/quern/quern/internal/remote"
	"github.com/quern/quern/launch"
)

func init() { launch.Register(launch.Slurm, platform{}) }

type platform struct{}

func (platform) Run(_ context.Context, job launch.Job, coordinate func(launch.Plan) error) error {
	if _, err := exec.LookPath("srun"); err != nil {
		return fmt.Errorf("--on slurm runs on a login node or in an allocation: %w", err)
	}
	s := &step{Job: job, name: "quern-" + strings.ToLower(rand.Text()[:8]), nested: os.Getenv("SLURM_JOB_ID") != ""}
	secret := string(remote.NewSecret())
	return coordinate(launch.Plan{
		Secret: secret,
		Resume: job.Resume,
		Start: func(_ context.Context, address *net.TCPAddr, fail func(error)) (launch.Crew, error) {
			return s, s.start(address, secret, fail)
		},
	})
}

// arguments are srun's. It takes the last of two options, so the site's come
// after those that they may replace and before those that they may not.
func (s *step) arguments(address *net.TCPAddr) []string {
	defaults := []string{"--bcast=/tmp/", "--export=ALL", "--mpi=none"}
	if s.Slots > 0 {
		defaults = append(defaults, fmt.Sprint("--cpus-per-task=", s.Slots))
	}
	if s.nested {
		defaults = append(defaults, "--overlap") // with the step that this process may be in
	}
	fixed := []string{
		fmt.Sprint("--ntasks=", s.Workers), "--job-name=" + s.name, "--input=all", "--output=all",
		"--no-kill", "--kill-on-bad-exit=0", "--wait=0", // or one lost task ends them all
	}
	join := address.String()
	if address.IP.IsUnspecified() {
		join = fmt.Sprint(":", address.Port)
	}
	// The file may be rebuilt while the job waits in the queue; this stays as it was.
	program := fmt.Sprintf("/proc/%d/exe", os.Getpid())
	return slices.Concat(defaults, s.SiteOptions, fixed, []string{"--", program}, s.WorkerArgs(join), []string{"--leashed"})
}
