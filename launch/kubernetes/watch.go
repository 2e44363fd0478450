package kubernetes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/quern/quern/launch"
)

const (
	// The watcher asks less often the longer a job has run.
	fastestPoll, slowestPoll = time.Second, 10 * time.Second
	// explainAfter is how long a pod may take to start before events are asked why.
	explainAfter = 5 * time.Second
	// pullPatience gives a registry time for a retry or two.
	pullPatience = 30 * time.Second
	// discardTimeout covers the replacement of a coordinator, and its cleaning up.
	discardTimeout = 2 * time.Minute
)

// hopeless are the reasons for a waiting container that waiting does not cure,
// and how long each is given all the same.
var hopeless = map[string]time.Duration{
	"InvalidImageName": 0, "ErrImageNeverPull": 0, "CreateContainerConfigError": explainAfter,
	"ErrImagePull": pullPatience, "ImagePullBackOff": pullPatience,
}

// errNotReplaced is no fault of the job, whose state is therefore kept.
var errNotReplaced = errors.New("pods were lost and not replaced")

// A watcher follows a run from outside the cluster.
type watcher struct {
	run
	logs    *logs
	started time.Time
	items   []item               // the Jobs and pods, as last seen
	absent  map[string]time.Time // since when no pod of a role has been running
	ran     map[string]bool      // the roles of which a pod has ever run
	told    map[string]bool
	// workerFailure is the latest reason for which a worker's pod failed.
	workerFailure string
}

func newWatcher(r run) *watcher {
	return &watcher{run: r, logs: newLogs(r), started: time.Now(), absent: map[string]time.Time{}, ran: map[string]bool{}, told: map[string]bool{}}
}

// watch returns when the job has ended. If it cannot go on, or the user
// interrupts, the job is discarded. SIGTERM leaves that out, so that deleting
// the pods suspends it.
func (w *watcher) watch(ctx context.Context) (err error) {
	defer w.logs.close()
	for seen := time.Now(); err == nil; err = cmp.Or(err, w.pause(ctx)) {
		if failure := w.look(ctx); failure != nil {
			if ctx.Err() == nil && time.Since(seen) > w.StartTimeout {
				return failure
			}
			continue
		}
		seen = time.Now()
		if ended, result := w.result(); ended {
			return result
		}
		err = cmp.Or(w.checkWorkers(), w.checkStart(ctx, coordinatorRole), w.checkStart(ctx, workerRole))
	}
	if errors.Is(err, launch.ErrSuspended) || errors.Is(err, errNotReplaced) {
		return fmt.Errorf("%w; --resume continues the job", err)
	}
	if w.discard(ctx) {
		return nil
	}
	return err
}

func (w *watcher) pause(ctx context.Context) error {
	select {
	case <-time.After(min(fastestPoll+time.Since(w.started)/60, slowestPoll)):
	case <-w.logs.ended:
	case <-ctx.Done():
	}
	return context.Cause(ctx)
}

func (w *watcher) look(ctx context.Context) error {
	items, err := w.get(ctx, "jobs,pods", "--selector="+w.selector())
	if err != nil {
		if ctx.Err() == nil {
			w.tell("cannot see the job", err.Error())
		}
		return err
	}
	w.items = items
	for _, pod := range w.find("Pod", coordinatorRole) {
		if state := pod.state(); state.Running != nil || state.Terminated != nil {
			w.logs.follow(pod.Metadata.Name, state.Terminated != nil)
		}
	}
	return nil
}

func (w *watcher) find(kind, role string) []item {
	return slices.DeleteFunc(slices.Clone(w.items), func(i item) bool { return i.Kind != kind || i.role() != role })
}

// tell logs each thing once.
func (w *watcher) tell(message, reason string) {
	if !w.told[message+reason] {
		w.told[message+reason] = true
		w.Log.Warn(message, "reason", reason)
	}
}

// result says how the job has ended, if it has.
func (w *watcher) result() (ended bool, err error) {
	for _, pod := range w.find("Pod", coordinatorRole) {
		switch end := pod.state().Terminated; {
		case end == nil:
		case end.ExitCode == 0:
			return true, nil
		case end.ExitCode == statusAlreadyPublished && w.logs.tasksEnded.Load():
			w.Log.Info("the output is this job's: its coordinator was lost just after publishing it")
			return true, nil
		case end.ExitCode == statusAlreadyPublished:
			return true, fmt.Errorf("the job failed in pod %s", pod.Metadata.Name)
		case slices.Contains(finalStatuses, end.ExitCode):
			return true, launch.ExitError{Status: end.ExitCode, Err: fmt.Errorf("the job failed in pod %s", pod.Metadata.Name)}
		case end.Reason == "StartError":
			return true, fmt.Errorf("the coordinator's pod cannot start: %v", end.cause)
		case end.ExitCode != statusTerminated:
			w.tell("the coordinator was killed", fmt.Sprintf("%s: %s, status %d", pod.Metadata.Name, end.Reason, end.ExitCode))
		}
	}
	// A deleted pod may have come and gone unseen.
	jobs := w.find("Job", coordinatorRole)
	if len(jobs) == 0 {
		return true, errors.New("the coordinator's Job was deleted before its end was seen; look for _SUCCESS, or else use --resume")
	}
	if why, failed := jobs[0].condition("Failed", "True"); failed {
		return true, fmt.Errorf("the coordinator's Job failed: %v; --resume continues what it had done", why)
	}
	_, complete := jobs[0].condition("Complete", "True")
	return complete, nil
}

func (w *watcher) checkWorkers() error {
	for _, pod := range w.find("Pod", workerRole) {
		if end := pod.state().Terminated; end != nil && end.ExitCode != 0 && end.ExitCode != statusTerminated {
			w.workerFailure = end.String()
			w.tell("a worker failed", w.workerFailure)
		}
	}
	for _, job := range w.find("Job", workerRole) {
		if why, failed := job.condition("Failed", "True"); failed {
			return fmt.Errorf("too many workers have failed: %s", cmp.Or(w.workerFailure, why.String()))
		}
	}
	return nil
}

// checkStart says why no pod of a role is running, and fails if none ever will.
func (w *watcher) checkStart(ctx context.Context, role string) error {
	pods := w.find("Pod", role)
	if slices.ContainsFunc(pods, func(pod item) bool { return pod.state().Running != nil }) {
		delete(w.absent, role)
		w.ran[role] = true
		return nil
	}
	if w.absent[role].IsZero() {
		w.absent[role] = time.Now()
	}
	waited := time.Since(w.absent[role])
	why := obstacle(pods)
	if why.Reason == "" && waited > min(explainAfter, w.StartTimeout) {
		why = w.lastWarning(ctx, role)
	}
	var err error
	if patience, ok := hopeless[why.Reason]; ok && waited >= patience {
		err = fmt.Errorf("no %s pod can start: %v", role, why)
	} else if waited > w.StartTimeout {
		err = fmt.Errorf("no %s pod started within %v: %s", role, w.StartTimeout, cmp.Or(why.String(), "the cluster gives no reason"))
	} else if why.Reason != "" {
		w.tell("waiting for a "+role+" pod", why.String())
	}
	if err != nil && w.ran[role] {
		return fmt.Errorf("%w: %w", errNotReplaced, err)
	}
	return err
}

// obstacle returns what keeps one of pods from starting, if its status says.
func obstacle(pods []item) cause {
	for _, pod := range pods {
		if why, ok := pod.condition("PodScheduled", "False"); ok {
			return why
		}
		if why := pod.state().Waiting; why != nil && why.Message != "" {
			return *why
		}
	}
	return cause{}
}

// lastWarning finds what only events tell: a quota, a policy, a volume that does not mount.
func (w *watcher) lastWarning(ctx context.Context, role string) (why cause) {
	events, _ := w.get(ctx, "events", "--field-selector=type=Warning", "--sort-by=.metadata.creationTimestamp") // a user may not be allowed them
	for _, event := range events {
		if strings.HasPrefix(event.InvolvedObject.Name, w.jobName(role)) && strings.HasPrefix(event.Reason, "Failed") {
			why = event.cause
		}
	}
	return why
}

// discard interrupts the coordinator and waits while it cleans up. It reports
// whether the job was so near its end that it succeeded instead.
func (w *watcher) discard(ctx context.Context) (succeeded bool) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), discardTimeout)
	defer cancel()
	var trouble error
	for interrupted := ""; ctx.Err() == nil; _ = w.pause(ctx) {
		if trouble = w.look(ctx); trouble != nil {
			break
		}
		if ended, result := w.result(); ended {
			return result == nil
		}
		pods := w.find("Pod", coordinatorRole)
		i := slices.IndexFunc(pods, func(pod item) bool { return pod.state().Running != nil })
		begun := w.logs.claimant() != ""
		if i < 0 && !begun {
			return false
		}
		// A replacement can discard the job only once it has claimed it.
		if i >= 0 && pods[i].Metadata.Name != interrupted && (!begun || w.logs.claimant() == pods[i].Metadata.Name) {
			if _, trouble = w.kubectl(ctx, nil, "exec", pods[i].Metadata.Name, "--container="+containerName, "--", "sh", "-c", interruptScript); trouble == nil {
				interrupted = pods[i].Metadata.Name
			} else if strings.Contains(trouble.Error(), "Forbidden") {
				break
			}
		}
	}
	w.Log.Warn("the job's temporary files may be left, until the next run on this output", "error", cmp.Or(trouble, ctx.Err()))
	return false
}
