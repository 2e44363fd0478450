#!/bin/bash
# HDFS on 127.0.0.1, for tests: the name service "test", with an active and a
# standby name node, and three data nodes that call themselves dn1, dn2 and dn3.
#   hdfs.sh up DIR; . DIR/env; ...; hdfs.sh down DIR
#   hdfs.sh stop-node DIR dn2; ...; hdfs.sh start-node DIR dn2
# Needs a JDK and Maven, or else micromamba to install them.
set -euo pipefail
. "$(dirname "$0")/../common.sh"
usage() { echo "usage: $0 up|down DIR, or $0 stop-node|start-node DIR HOST" >&2; exit 2; }
[ $# -ge 2 ] || usage
dir=$(realpath -m "$2")
here=$(dirname "$(realpath "$0")")
tools=$cache/hdfs

install() {
	if ! command -v javac >/dev/null || ! command -v mvn >/dev/null; then
		[ -x "$tools/jdk/bin/mvn" ] || micromamba create -y -q -p "$tools/jdk" -c conda-forge openjdk=17 maven
		export PATH=$tools/jdk/bin:$PATH JAVA_HOME=$tools/jdk/lib/jvm
	fi
	fetch_jars "$here/hdfs/pom.xml" "$tools"
}

# await TEST...: waits for a condition on files, as long as the cluster lives.
await() {
	for _ in $(seq 2400); do
		test "$@" && return
		kill -0 "$(cat "$dir/pid")" 2>/dev/null || break
		sleep 0.1
	done
	tail -n 30 "$dir/log" >&2
	return 1
}

up() {
	refuse_if_up
	install
	mkdir -p "$dir/conf" "$dir/tmp"
	cd "$dir"
	echo "<configuration/>" >conf/core-site.xml # Hadoop's own tools insist on one
	printf 'export HADOOP_CONF_DIR=%q HADOOP_USER_NAME=%q QUERN_TEST_HDFS=%q\n' "$dir/conf" "$(id -un)" "$dir" >env
	setsid java -Xmx1g -XX:+UseSerialGC -XX:TieredStopAtLevel=1 --add-opens java.base/java.lang=ALL-UNNAMED \
		-Djava.io.tmpdir=tmp -Djava.net.preferIPv4Stack=true -Dorg.slf4j.simpleLogger.defaultLogLevel=warn \
		-cp "$jars/*" "$here/hdfs/Cluster.java" </dev/null >log 2>&1 &
	echo $! >pid
	await -e ready || { down; exit 1; }
}

down() { stop server "$dir"/{ready,data,tmp} "$dir"/dn?.{running,stop}; }

case $1:$# in
up:2 | down:2) "$1" ;;
stop-node:3) touch "$dir/$3.stop" && await ! -e "$dir/$3.running" ;;
start-node:3) rm -f "$dir/$3.stop" && await -e "$dir/$3.running" ;;
*) usage ;;
esac
