#!/bin/bash
# Runs the tests of Go programs on other releases than Debian's: the oldest that Smolder supports,
# the first whose stack switches have frames, and the latest. They come from conda-forge, into
# ~/.cache/smolder/go.
set -euo pipefail

build=${BUILD:-build}
cache=${GO_RELEASES_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/smolder/go}
for release in ${GO_RELEASES:-1.18 1.21 1.26}; do
	home=$cache/$release
	[[ -x $home/bin/go ]] ||
		micromamba create --yes --quiet --no-deps --prefix "$home" --channel conda-forge \
			"go=$release"
	export GOROOT=$home/go
	"$home/bin/go" version
	for suite in toolchain e2e; do
		PATH=$home/bin:$PATH env -u ACCEPT "$build/$suite-tests" --filter 'go/*'
	done
done
