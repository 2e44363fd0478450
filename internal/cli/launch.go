package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/pflag"

	"github.com/quern/quern/internal/worker"
	"github.com/quern/quern/launch"
)

func addLaunchFlags(flags *pflag.FlagSet, o *launch.Options) {
	flags.StringVar(&o.On, "on", "", "start the workers on `PLATFORM`: slurm or kubernetes")
	flags.Func("site-option", "give srun or kubectl an `OPTION`, such as --partition=big or --namespace=data (repeatable)", func(option string) error {
		if !strings.HasPrefix(option, "-") {
			return errors.New("write an option and its value as one, such as --site-option=--partition=big")
		}
		o.SiteOptions = append(o.SiteOptions, option)
		return nil
	})
	flags.DurationVar(&o.StartTimeout, "start-timeout", 0, "give up if no worker has started after `DURATION` (default: never on Slurm, 10m on Kubernetes)")
	flags.StringSliceVar(&o.Pods.Env, "pod-env", nil, "copy the environment variables `NAMES`, such as 'AWS_*', to the pods")
	flags.StringVar(&o.Pods.Image, "pod-image", "", "run the pods in `IMAGE`, which needs sh, cat, gunzip and chmod (default: Alpine)")
	flags.StringVar(&o.Pods.Patch, "pod-patch", "", "merge the YAML in `FILE` into every pod")
	flags.StringVar(&o.Pods.Program, "pod-program", "", "ship `FILE`, a static Linux build of this program (default: this one)")
	flags.BoolVar(&o.Pods.Print, "print-manifests", false, "print what --on kubernetes would create, and stop")
}

// checkLaunchFlags refuses a flag that would do nothing where the job is to run.
func checkLaunchFlags(flags *pflag.FlagSet, o launch.Options) error {
	for _, name := range []string{"pod-env", "pod-image", "pod-patch", "pod-program", "print-manifests"} {
		if flags.Changed(name) && o.On != launch.Kubernetes {
			return usageError{fmt.Errorf("--%s needs --on kubernetes", name)}
		}
	}
	switch {
	case o.On == "" && (o.SiteOptions != nil || o.StartTimeout != 0):
		return usageError{errors.New("--site-option and --start-timeout need --on")}
	case o.StartTimeout < 0:
		return usageError{errors.New("--start-timeout cannot be negative")}
	case o.On == launch.Kubernetes && slices.ContainsFunc([]string{"report", "ui", "cpuprofile", "memprofile"}, flags.Changed):
		return usageError{errors.New("--report, --ui and profiles would stay in a pod, so they cannot go with --on kubernetes")}
	}
	return nil
}

// serveOn is the life of a worker. If a cluster manager started it, that knows
// where its coordinator is and what it may use.
func serveOn(ctx context.Context, name string, m worker.Membership) error {
	if name == "" {
		return m.Serve(ctx)
	}
	platform, err := launch.For(name)
	if err != nil {
		return err
	}
	return platform.Work(ctx, m.Coordinator, func(p launch.Placement) (err error) {
		if p.Memory > 0 && m.Resources.Memory > p.Memory {
			return fmt.Errorf("--memory is %s, but a worker's allocation has %s; ask for more or use less",
				humanize.IBytes(uint64(m.Resources.Memory)), humanize.IBytes(uint64(p.Memory)))
		}
		cpus, memory := worker.MachineShare(p.Workers)
		if m.Resources, err = m.Resources.FillWithin(cmp.Or(p.CPUs, cpus), cmp.Or(p.Memory, memory)); err != nil {
			return err
		}
		m.Coordinator, m.Listen, m.Host = p.Coordinator, p.Listen, p.Host
		return m.Serve(ctx)
	})
}
