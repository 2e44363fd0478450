#!/bin/bash
# A three-node Slurm cluster (n1..n3, two CPUs each) on one machine, for tests.
#   slurm.sh up DIR; . DIR/env; srun -N3 hostname; slurm.sh down DIR
#   slurm.sh crash DIR n2   # kills every process of one node, unannounced
# Needs root on Debian. Slurm listens on every address, so the cluster lives in
# its own network namespace with only loopback; DIR/env puts wrappers for srun
# and friends on PATH, and DIR/bin/enter runs any other command in there.
set -euo pipefail
. "$(dirname "$0")/../common.sh"
[ $# -ge 2 ] || { echo "usage: $0 up|down DIR, or $0 crash DIR NODE" >&2; exit 2; }
dir=$(realpath -m "$2")

up() {
	refuse_if_up
	if ! dpkg -s slurmctld slurmd slurm-client munge iproute2 >/dev/null 2>&1; then
		apt-get update -qq
		DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
			slurmctld slurmd slurm-client munge iproute2 >/dev/null
	fi
	mkdir -p "$dir"/{bin,state,spool/n{1,2,3}}
	cd "$dir"
	(umask 077 && head -c 128 /dev/urandom >munge.key)
	cat >slurm.conf <<-END
		ClusterName=test
		SlurmctldHost=$(hostname -s)(127.0.0.1)
		SlurmUser=root
		AuthType=auth/munge
		AuthInfo=socket=$dir/munge.sock
		StateSaveLocation=$dir/state
		SlurmctldPidFile=$dir/slurmctld.pid
		SlurmdPidFile=$dir/slurmd-%n.pid
		SlurmdSpoolDir=$dir/spool/%n
		SlurmdLogFile=$dir/slurmd-%n.log
		ProctrackType=proctrack/linuxproc
		TaskPlugin=task/none
		MpiDefault=none
		MailProg=/bin/true
		SelectType=select/cons_tres
		SelectTypeParameters=CR_CPU_Memory
		DefMemPerCPU=512
		SlurmdParameters=config_overrides
		ReturnToService=2
		NodeName=n[1-3] NodeHostname=$(hostname -s) NodeAddr=127.0.0.1 Port=[17001-17003] CPUs=2 RealMemory=4096
		PartitionName=main Nodes=ALL Default=YES State=UP
	END
	cat >init <<-END
		set -e
		ip link set lo up
		# getaddrinfo fails in Slurm unless there is an address besides 127.0.0.1.
		ip addr add 127.0.0.2/8 dev lo
		export SLURM_CONF=$dir/slurm.conf
		munged --force --key-file=$dir/munge.key --socket=$dir/munge.sock --pid-file=$dir/munged.pid \
			--log-file=$dir/munged.log --seed-file=$dir/munged.seed
		slurmctld -D -c >slurmctld.log 2>&1 &
		for n in n1 n2 n3; do slurmd -N \$n; done
		touch started
		wait
	END
	# With a PID namespace, ending its first process ends every daemon and job.
	rm -f started
	setsid unshare --net --pid --mount-proc --kill-child bash init </dev/null >log 2>&1 &
	echo $! >pid
	cat >bin/enter <<-END
		#!/bin/sh
		[ -z "\$SLURMD_NODENAME" ] || exec "\$@" # a job is already inside
		SLURM_CONF=$dir/slurm.conf exec nsenter --net=/proc/$!/ns/net "\$@"
	END
	for c in srun sbatch salloc squeue sinfo scancel scontrol sbcast; do
		printf '#!/bin/sh\nexec %s /usr/bin/%s "$@"\n' "$dir/bin/enter" $c >bin/$c
	done
	chmod +x bin/*
	echo "export PATH=$dir/bin:\$PATH" >env
	for _ in $(seq 150); do
		kill -0 "$(cat pid)" 2>/dev/null || break
		[ -e started ] && [ "$(bin/sinfo -h -o '%t %D' 2>/dev/null)" = "idle 3" ] && return
		sleep 0.2
	done
	tail log ./*.log >&2
	down
	exit 1
}

# A node is its slurmd, its tasks, and the slurmstepd that started them.
crash() {
	nsenter --target "$(ps -o pid= --ppid "$(cat "$dir/pid")" | tr -d ' ')" --pid --mount bash -s "$dir" "$1" <<-'END'
		tasks=$(grep -lsxz "SLURMD_NODENAME=$2" /proc/[0-9]*/environ | cut -d/ -f3 | paste -sd,)
		kill -KILL $(cat "$1/slurmd-$2.pid") $(ps -o ppid=,pid= -p "$tasks")
	END
}

down() { stop namespace "$dir"/{bin,state,spool,munge.sock*}; }

case $1 in
up | down) "$1" ;;
crash) crash "$3" ;;
*) echo "unknown command: $1" >&2; exit 2 ;;
esac
