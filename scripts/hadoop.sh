#!/bin/bash
# Fetches Hadoop and its Streaming jar with Maven, once, and prints their class path.
#   java -cp "$(scripts/hadoop.sh)" org.apache.hadoop.streaming.HadoopStreaming -input ...
# With no configuration, Hadoop runs a job in local mode, inside that JVM.
set -euo pipefail
here=$(dirname "$(realpath "$0")")
. "$here/common.sh"
fetch_jars "$here/hadoop/pom.xml" "$cache/hadoop"
echo "$jars/*"
