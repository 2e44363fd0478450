#!/bin/bash
# Fetches Hadoop and its Streaming jar with Maven, once, and prints their class path.
#   java -cp "$(scripts/hadoop.sh)" org.apache.hadoop.streaming.HadoopStreaming -input ...
# With no configuration, Hadoop runs a job in local mode, inside that JVM.
set -euo pipefail
pom=$(dirname "$(realpath "$0")")/hadoop/pom.xml
tools=${TOOLS:-$HOME/.cache/test-services}/hadoop
jars=$tools/jars-$(cksum <"$pom" | cut -d' ' -f1)

if [ ! -d "$jars" ]; then
	mvn -q -B -f "$pom" dependency:copy-dependencies \
		-DoutputDirectory="$jars.new" -DmarkersDirectory="$tools/markers" >&2
	mv "$jars.new" "$jars"
fi
echo "$jars/*"
