#!/bin/bash
# Builds static release archives of quern, and their checksums, in dist/.
#   scripts/release.sh VERSION [OS/ARCH...]
set -euo pipefail
[ $# -ge 1 ] || { echo "usage: $0 VERSION [OS/ARCH...]" >&2; exit 2; }
cd "$(dirname "$0")/.."
version=$1
shift
[ $# -gt 0 ] || set -- linux/amd64 linux/arm64 darwin/amd64 darwin/arm64

for platform; do
	name=quern-$version-${platform/\//-}
	mkdir -p "dist/$name"
	CGO_ENABLED=0 GOOS=${platform%/*} GOARCH=${platform#*/} go build -trimpath -o "dist/$name/" \
		-ldflags "-s -w -X $(go list -m)/internal/cli.Version=$version" ./cmd/quern
	cp -R LICENSE README.md docs "dist/$name"
	tar -C dist -czf "dist/$name.tar.gz" "$name"
	rm -r "dist/$name"
done
cd dist
shasum -a 256 "quern-$version"-*.tar.gz | tee "quern-$version.sha256"
