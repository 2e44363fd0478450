package kubernetes

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path"
	"strings"

	"github.com/quern/quern/internal/remote"
	"github.com/quern/quern/internal/worker"
	"github.com/quern/quern/launch"
)

const (
	runLabel  = "app.kubernetes.io/instance"
	roleLabel = "app.kubernetes.io/component"

	coordinatorRole = "coordinator"
	workerRole      = "worker"
	containerName   = "quern"

	// What a pod is told about itself.
	ipVariable     = "QUERN_POD_IP"
	nodeVariable   = "QUERN_POD_NODE"
	cpusVariable   = "QUERN_POD_CPUS"
	memoryVariable = "QUERN_POD_MEMORY"

	// statusTerminated is how a pod exits that was deleted, which is no failure.
	statusTerminated = 143
	// coordinatorCrashes is how often a coordinator may be killed, as for memory.
	coordinatorCrashes = 6
	// keepSeconds is how long an ended Job stays if no command removes it.
	keepSeconds = 3600
	nobody      = 65534
)

// finalStatuses are those of a coordinator whose job has failed for good.
var finalStatuses = []int{1, 2, statusAlreadyPublished, 126, 127, 130}

// script unpacks the program and becomes it. The user's arguments pass through
// as its own. A container's first process ignores signals that it does not trap.
const script = `set -e
trap 'exit 143' TERM
trap 'exit 130' INT
echo $$ >/quern/run/pid
cat /quern/pieces/* | gunzip >/quern/run/quern
chmod +x /quern/run/quern
exec /quern/run/quern "$@"`

// interruptScript does to a pod what Ctrl-C does to a command.
const interruptScript = `kill -INT "$(cat /quern/run/pid)"`

type object = map[string]any

type manifest struct {
	APIVersion string            `json:"apiVersion"`
	Kind       string            `json:"kind"`
	Metadata   object            `json:"metadata"`
	Spec       object            `json:"spec,omitempty"`
	Immutable  bool              `json:"immutable,omitempty"` // which spares each node a watch
	Data       map[string][]byte `json:"data,omitempty"`
	BinaryData map[string][]byte `json:"binaryData,omitempty"`
}

func list(items []manifest) object { return object{"apiVersion": "v1", "kind": "List", "items": items} }

func (r run) selector() string           { return runLabel + "=" + r.name }
func (r run) jobName(role string) string { return r.name + "-" + role }
func (r run) pieceName(i int) string     { return fmt.Sprintf("%s-program-%02d", r.name, i) }

func (r run) metadata(name, role string) object {
	return object{"name": name, "labels": object{"app.kubernetes.io/name": "quern", runLabel: r.name, roleLabel: role}}
}

// manifests returns every object of the run, the coordinator's Job first.
func (r run) manifests(ctx context.Context) ([]manifest, error) {
	secret, err := r.secret()
	if err != nil {
		return nil, err
	}
	p, err := loadProgram(r.Pods.Program)
	if err != nil {
		return nil, err
	}
	coordinator, err := r.coordinatorJob(ctx, p)
	if err != nil {
		return nil, err
	}
	workers, err := r.workerJob(ctx, p)
	if err != nil {
		return nil, err
	}
	objects := []manifest{coordinator, secret}
	for i, piece := range p.pieces {
		objects = append(objects, manifest{
			APIVersion: "v1", Kind: "ConfigMap", Metadata: r.metadata(r.pieceName(i), "program"),
			Immutable: true, BinaryData: map[string][]byte{fmt.Sprintf("%02d", i): piece},
		})
	}
	return append(objects, workers), nil
}

// secret holds the pods' environment.
func (r run) secret() (manifest, error) {
	data := map[string][]byte{}
	for _, pattern := range r.Pods.Env {
		found := false
		for _, variable := range os.Environ() {
			name, value, _ := strings.Cut(variable, "=")
			if ok, _ := path.Match(pattern, name); ok {
				data[name], found = []byte(value), true
			}
		}
		if name, _, _ := strings.Cut(pattern, "="); !found { // what follows = may be a key
			return manifest{}, fmt.Errorf("--pod-env takes the names of variables that are set here, without values; check %s", name)
		}
	}
	data[remote.SecretVariable] = []byte(string(remote.NewSecret()))
	return manifest{APIVersion: "v1", Kind: "Secret", Metadata: r.metadata(r.name, "environment"), Immutable: true, Data: data}, nil
}

func (r run) coordinatorJob(ctx context.Context, p program) (manifest, error) {
	resources := object{"requests": object{"cpu": "250m", "memory": "256Mi"}}
	rules := []object{onExit("FailJob", finalStatuses...)}
	return r.job(ctx, coordinatorRole, r.pod(p, r.Args, resources), rules, object{"backoffLimit": coordinatorCrashes})
}

func (r run) workerJob(ctx context.Context, p program) (manifest, error) {
	slots := max(r.Slots, 1)
	memory := worker.MemoryFor(slots)
	if r.Memory > 0 {
		memory = r.Memory + r.Memory/4 + 256<<20 // for what lies outside the budget, such as the user's own
	}
	resources := object{"requests": object{"cpu": slots, "memory": memory}, "limits": object{"memory": memory}}
	// Workers outwait a coordinator's pod that is slow to start or to be replaced.
	args := append(r.WorkerArgs(r.Output), fmt.Sprint("--wait=", r.StartTimeout+lingerTime))
	return r.job(ctx, workerRole, r.pod(p, args, resources), nil, object{"parallelism": r.Workers, "backoffLimit": 2 * r.Workers})
}

func onExit(action string, statuses ...int) object {
	return object{"action": action, "onExitCodes": object{"containerName": containerName, "operator": "In", "values": statuses}}
}

// job completes spec. A pod that is deleted or evicted is replaced, however often.
func (r run) job(ctx context.Context, role string, podSpec object, rules []object, spec object) (manifest, error) {
	pod := manifest{APIVersion: "v1", Kind: "Pod", Metadata: r.metadata(r.name, role), Spec: podSpec}
	if err := r.adapt(ctx, &pod); err != nil {
		return manifest{}, err
	}
	delete(pod.Metadata, "name")
	spec["template"] = object{"metadata": pod.Metadata, "spec": pod.Spec}
	spec["ttlSecondsAfterFinished"] = keepSeconds
	spec["podFailurePolicy"] = object{"rules": append(rules,
		onExit("Ignore", statusTerminated),
		object{"action": "Ignore", "onPodConditions": []object{{"type": "DisruptionTarget", "status": "True"}}},
	)}
	return manifest{APIVersion: "batch/v1", Kind: "Job", Metadata: r.metadata(r.jobName(role), role), Spec: spec}, nil
}

// adapt applies the user's patch, and checks that the pod then reaches the job's files.
func (r run) adapt(ctx context.Context, pod *manifest) error {
	if r.Pods.Patch == "" {
		return r.checkPaths(nil)
	}
	patched, err := r.kubectl(ctx, pod, "patch", "--local", "--filename=-", "--patch-file="+r.Pods.Patch, "--output=json")
	if err != nil {
		return fmt.Errorf("--pod-patch %s: %w", r.Pods.Patch, err)
	}
	var parsed struct {
		Spec struct {
			Containers []struct {
				Name         string
				VolumeMounts []struct{ Name, MountPath string }
			}
		}
	}
	*pod = manifest{}
	if err := cmp.Or(json.Unmarshal(patched, pod), json.Unmarshal(patched, &parsed)); err != nil {
		return fmt.Errorf("--pod-patch %s: %w", r.Pods.Patch, err)
	}
	var mounts []string
	for _, c := range parsed.Spec.Containers {
		for _, m := range c.VolumeMounts {
			if c.Name == containerName && !strings.HasPrefix(m.Name, "quern-") {
				mounts = append(mounts, m.MountPath)
			}
		}
	}
	return r.checkPaths(mounts)
}

// pod meets the "restricted" Pod Security Standard.
func (r run) pod(p program, args []string, resources object) object {
	var pieces []object
	for i := range p.pieces {
		pieces = append(pieces, object{"configMap": object{"name": r.pieceName(i)}})
	}
	return object{
		"restartPolicy":                "Never",
		"automountServiceAccountToken": false,
		"enableServiceLinks":           false,
		"nodeSelector":                 object{"kubernetes.io/os": "linux", "kubernetes.io/arch": p.architecture},
		"securityContext": object{
			"runAsNonRoot": true, "runAsUser": nobody, "runAsGroup": nobody, "seccompProfile": object{"type": "RuntimeDefault"},
		},
		"volumes": []object{
			{"name": "quern-pieces", "projected": object{"sources": pieces}},
			{"name": "quern-run", "emptyDir": object{}},
			{"name": "quern-scratch", "emptyDir": object{}},
		},
		"containers": []object{r.container(args, resources)},
	}
}

func (r run) container(args []string, resources object) object {
	return object{
		"name":       containerName,
		"image":      cmp.Or(r.Pods.Image, defaultImage),
		"command":    literal([]string{"sh", "-c", script, "sh"}),
		"args":       literal(args),
		"workingDir": "/tmp",
		"resources":  resources,
		"envFrom":    []object{{"secretRef": object{"name": r.name}}},
		"env": []object{
			{"name": launch.RunVariable, "value": r.name},
			{"name": ipVariable, "valueFrom": object{"fieldRef": object{"fieldPath": "status.podIP"}}},
			{"name": nodeVariable, "valueFrom": object{"fieldRef": object{"fieldPath": "spec.nodeName"}}},
			{"name": cpusVariable, "valueFrom": object{"resourceFieldRef": object{"resource": "requests.cpu"}}},
			{"name": memoryVariable, "valueFrom": object{"resourceFieldRef": object{"resource": "limits.memory"}}},
		},
		"volumeMounts": []object{
			{"name": "quern-pieces", "mountPath": "/quern/pieces"},
			{"name": "quern-run", "mountPath": "/quern/run"},
			{"name": "quern-scratch", "mountPath": "/tmp"},
		},
		"securityContext": object{
			"allowPrivilegeEscalation": false, "readOnlyRootFilesystem": true, "capabilities": object{"drop": []string{"ALL"}},
		},
		"terminationMessagePolicy": "FallbackToLogsOnError",
	}
}

// literal keeps Kubernetes from expanding $(NAME) in words, or making $ of $$.
func literal(words []string) (escaped []string) {
	for _, word := range words {
		escaped = append(escaped, strings.ReplaceAll(word, "$", "$$"))
	}
	return escaped
}
