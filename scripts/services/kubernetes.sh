#!/bin/bash
# A real single-node Kubernetes cluster that needs no Docker and pulls no image.
#   kubernetes.sh up DIR; . DIR/env
#   kubectl ...; kubernetes.sh down DIR
# Needs root on Debian, and micromamba. The cluster lives in its own network,
# mount and PID namespaces; DIR/env puts a kubectl wrapper on PATH, and
# DIR/bin/enter runs any other command in the cluster's network.
# Its one image, localhost/busybox:1, is made of Debian's busybox-static.
# Pods get their own addresses and can reach the API server and the node
# (10.200.0.1). There is no DNS or kube-proxy, and resource limits are not enforced.
set -euo pipefail
. "$(dirname "$0")/../common.sh"
[ $# = 2 ] || { echo "usage: $0 up|down DIR" >&2; exit 2; }
self=$(realpath "$0")
dir=$(realpath -m "$2")
tools=$cache/kubernetes

retry() {
	local end=$((SECONDS + 180))
	until "$@" >/dev/null 2>&1; do
		[ $SECONDS -lt $end ] || { echo "timed out: $*" >&2; return 1; }
		sleep 0.3
	done
}

# Packs busybox as an image and imports it. Run as it is, it holds a pod open.
image() {
	local t sum
	t=$(mktemp -d)
	install -D /bin/busybox "$t/root/bin/busybox"
	for c in $(/bin/busybox --list); do [ "$c" = busybox ] || ln -s busybox "$t/root/bin/$c"; done
	install -d -m 1777 "$t/root/tmp"
	tar -C "$t/root" -cf "$t/layer.tar" bin tmp
	sum=$(sha256sum "$t/layer.tar" | cut -d' ' -f1)
	printf '{"architecture":"%s","os":"linux","config":{"Entrypoint":["/bin/sleep","999999"],"Env":["PATH=/bin"]},"rootfs":{"type":"layers","diff_ids":["sha256:%s"]}}' \
		"$(dpkg --print-architecture)" "$sum" >"$t/config.json"
	printf '[{"Config":"config.json","RepoTags":["%s"],"Layers":["layer.tar"]}]' "$1" >"$t/manifest.json"
	tar -C "$t" -c manifest.json config.json layer.tar | ctr -a "$dir/containerd.sock" -n k8s.io images import - >/dev/null
	rm -r "$t"
}

up() {
	refuse_if_up
	debs="containerd runc containernetworking-plugins iproute2 openssl busybox-static"
	if ! dpkg -s $debs >/dev/null 2>&1; then
		apt-get update -qq
		DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $debs >/dev/null
	fi
	[ -x "$tools/bin/kubelet" ] ||
		micromamba create -y -q -p "$tools" -c conda-forge kubernetes-server=1.34 kubernetes-client=1.34 etcd
	mkdir -p "$dir"/{bin,cni,state/{lib,log,sysctl}}
	cd "$dir"
	token=$(openssl rand -hex 16)
	echo "$token,admin,admin,system:masters" >tokens.csv
	openssl genrsa -out sa.key 2048 2>/dev/null
	cat >kubeconfig <<-END
		apiVersion: v1
		kind: Config
		clusters: [{name: test, cluster: {server: "https://10.200.0.1", certificate-authority: $dir/state/apiserver.crt}}]
		users: [{name: test, user: {token: "$token"}}]
		contexts: [{name: test, context: {cluster: test, user: test}}]
		current-context: test
	END
	cat >containerd.toml <<-END
		version = 2
		root = "$dir/state/containerd"
		disabled_plugins = ["io.containerd.internal.v1.opt", "io.containerd.snapshotter.v1.aufs"]
		grpc.address = "$dir/containerd.sock"
		[plugins."io.containerd.grpc.v1.cri"]
		sandbox_image = "localhost/busybox:1"
		disable_cgroup = true
		disable_apparmor = true
		restrict_oom_score_adj = true
		cni = {bin_dir = "/usr/lib/cni", conf_dir = "$dir/cni"}
		[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
		runtime_type = "io.containerd.runc.v2"
		options.BinaryName = "$dir/runc"
	END
	# In rootless mode runc carries on without cgroups.
	printf '#!/bin/sh\nexec /usr/sbin/runc --rootless=true "$@"\n' >runc
	cat >cni/pods.conflist <<-END
		{"cniVersion": "0.4.0", "name": "pods", "plugins": [{"type": "bridge", "isDefaultGateway": true,
		  "ipam": {"type": "host-local", "subnet": "10.201.0.0/24"}}]}
	END
	cat >kubelet.yaml <<-END
		apiVersion: kubelet.config.k8s.io/v1beta1
		kind: KubeletConfiguration
		containerRuntimeEndpoint: unix://$dir/containerd.sock
		authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
		authorization: {mode: AlwaysAllow}
		cgroupsPerQOS: false
		enforceNodeAllocatable: []
		oomScoreAdj: 0
		failSwapOn: false
		makeIPTablesUtilChains: false
		resolvConf: ""
		volumePluginDir: /var/lib/kubelet/volume-plugins
		imageGCHighThresholdPercent: 100
		evictionHard: {nodefs.available: 100Mi}
	END
	# With a PID namespace, ending its first process ends every daemon and pod.
	setsid unshare --net --pid --mount-proc --kill-child bash "$self" node "$dir" </dev/null >log 2>&1 &
	echo $! >pid
	trap 'tail -n 5 log ./*.log >&2; down' EXIT
	printf '#!/bin/sh\nKUBECONFIG=%s exec nsenter --net=/proc/%s/ns/net "$@"\n' "$dir/kubeconfig" $! >bin/enter
	printf '#!/bin/sh\nexec %s %s --cache-dir=%s "$@"\n' "$dir/bin/enter" "$tools/bin/kubectl" "$dir/state/cache" >bin/kubectl
	chmod +x bin/*
	echo "export PATH=$dir/bin:\$PATH" >env
	retry test -S containerd.sock
	image localhost/busybox:1
	retry bin/kubectl get serviceaccount default
	retry bin/kubectl wait --for=condition=Ready node/node1 --timeout=5s
	trap - EXIT
}

# The first process inside the namespaces.
node() {
	[ $$ = 1 ] || exit 2
	cd "$dir"
	export PATH=$tools/bin:$PATH
	chmod +x runc
	ip link set lo up
	ip addr add 10.200.0.1/32 dev lo
	ip addr add 10.96.0.1/32 dev lo # the "kubernetes" Service, without kube-proxy
	# Keep the host as it is: cgroups are read-only, state goes to DIR, and the
	# machine-wide sysctls that kubelet sets are plain files.
	for m in $(findmnt -n -l -t cgroup,cgroup2 -o TARGET); do mount -o remount,bind,ro "$m"; done
	for s in vm/overcommit_memory vm/panic_on_oom kernel/panic kernel/panic_on_oops kernel/keys/root_max{keys,bytes}; do
		cat "/proc/sys/$s" >"state/sysctl/${s##*/}"
		mount --bind "state/sysctl/${s##*/}" "/proc/sys/$s"
	done
	mount -t tmpfs tmpfs /run
	mount --bind state/lib /var/lib
	mount --bind state/log /var/log
	mount --make-rshared /

	containerd -c containerd.toml >containerd.log 2>&1 &
	etcd --data-dir=state/etcd --listen-client-urls=http://127.0.0.1:2379 \
		--advertise-client-urls=http://127.0.0.1:2379 >etcd.log 2>&1 &
	kube-apiserver --etcd-servers=http://127.0.0.1:2379 --cert-dir=state --secure-port=443 \
		--advertise-address=10.200.0.1 --service-cluster-ip-range=10.96.0.0/24 \
		--token-auth-file=tokens.csv --authorization-mode=RBAC --kubelet-preferred-address-types=InternalIP \
		--service-account-issuer=test --service-account-key-file=sa.key \
		--service-account-signing-key-file=sa.key >apiserver.log 2>&1 &
	retry test -s state/apiserver.crt
	retry kubectl --kubeconfig=kubeconfig --cache-dir=state/cache get --raw /readyz
	kube-controller-manager --kubeconfig=kubeconfig --leader-elect=false --secure-port=0 \
		--root-ca-file=state/apiserver.crt --flex-volume-plugin-dir=state/flex >controller-manager.log 2>&1 &
	kube-scheduler --kubeconfig=kubeconfig --leader-elect=false --secure-port=0 >scheduler.log 2>&1 &
	kubelet --kubeconfig=kubeconfig --config=kubelet.yaml --hostname-override=node1 \
		--node-ip=10.200.0.1 >kubelet.log 2>&1 &
	wait
}

down() { stop namespace "$dir"/{bin,state,containerd.sock*}; }

case $1 in
up | down | node) "$1" ;;
*) echo "unknown command: $1" >&2; exit 2 ;;
esac
