#!/bin/sh
# Puts an archive for each OS/ARCH in dist/, and their checksums. "make dist" runs it once bin/ is built.
set -eu
export GOWORK=off
version=$(bin/reel --version | sed 's/^reel //; s/[()]//g')
rm -rf dist
for platform; do
	name=reel-$version-${platform%/*}-${platform#*/}
	mkdir -p "dist/$name"
	CGO_ENABLED=0 GOOS=${platform%/*} GOARCH=${platform#*/} "$GO" build -trimpath -ldflags=-s -o "dist/$name/" ./cmd/reel ./cmd/reel-hook
	# reel-sql needs the platform's own C++ compiler.
	if [ "$platform" = "$("$GO" env GOHOSTOS)/$("$GO" env GOHOSTARCH)" ] && [ -x bin/reel-sql ]; then
		cp bin/reel-sql "dist/$name"
	else
		echo "$name has no reel-sql, so \"reel query\" will not work from it. Build it on $platform to include that." >&2
	fi
	if [ "${platform%/*}" = darwin ]; then
		cp packaging/MACOS.txt "dist/$name"
	fi
	cp -R README.md CHANGELOG.md LICENSE docs "dist/$name"
	tar -C dist -czf "dist/$name.tar.gz" "$name"
	rm -r "dist/$name"
done
cd dist
if command -v sha256sum >/dev/null; then sha256sum -- *.tar.gz; else shasum -a 256 -- *.tar.gz; fi >SHA256SUMS
cat SHA256SUMS
