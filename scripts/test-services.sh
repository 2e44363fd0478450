#!/bin/bash
# Runs the tests that need more than Go: S3 servers, HDFS, Slurm, Kubernetes,
# network namespaces, Chromium and DuckDB. Needs root on Debian; see .ci/run
# for the packages. The servers install themselves, and listen on loopback only.
set -euo pipefail
cd "$(dirname "$0")/.."
dir=$(mktemp -d)
trap 'scripts/services/s3.sh down "$dir/s3"; scripts/services/hdfs.sh down "$dir/hdfs"; rm -rf "$dir"' EXIT

# One package at a time, since each starts a small cluster.
run() { go test -tags services -count=1 -p 1 "$@"; }

# against SERVICE PACKAGE
against() {
	"scripts/services/$1.sh" up "$dir/$1"
	(. "$dir/$1/env" && run "$2")
	"scripts/services/$1.sh" down "$dir/$1"
}

S3_SERVER=seaweedfs against s3 ./storage/s3
S3_SERVER=minio against s3 ./storage/s3
against hdfs ./storage/hdfs
# These start what they need.
run -parallel 4 ./examples ./internal/clustertest ./internal/status/watchtest ./launch/slurm ./launch/kubernetes
