# What the scripts that fetch and run servers share. They source this file.

cache=${TOOLS:-$HOME/.cache/test-services}

# fetch_jars POM DIR: fetches a POM's dependencies below DIR, once, and sets jars to their directory.
fetch_jars() {
	jars=$2/jars-$(cksum <"$1" | cut -d' ' -f1)
	[ ! -d "$jars" ] || return 0
	mvn -q -B -f "$1" dependency:copy-dependencies -DoutputDirectory="$jars.new" -DmarkersDirectory="$2/markers" >&2
	mv "$jars.new" "$jars"
}

# The rest are for a server whose process id is in $dir/pid.

refuse_if_up() {
	[ ! -e "$dir/pid" ] || { echo "already up: $dir" >&2; exit 1; }
}

# stop server|namespace LEFTOVER...: the data is disposable, so this skips the slow
# graceful stop. A PID namespace ends with its first process, the child of unshare.
stop() {
	[ -e "$dir/pid" ] || return 0
	local pid victim
	pid=$(cat "$dir/pid")
	victim=$pid
	[ "$1" = server ] || victim=$(ps -o pid= --ppid "$pid" || true)
	kill -KILL $victim 2>/dev/null || true
	timeout 20 tail -s 0.1 --pid="$pid" -f /dev/null || true
	rm -rf "$dir/pid" "${@:2}"
}
