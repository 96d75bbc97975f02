#!/bin/bash
# Fetches the CPython versions that the tests use beside Debian's from conda-forge, into
# ~/.cache/smolder/pythons. It fetches the newest version, or with ACCEPT=1 every supported version.
set -euo pipefail

cache=${XDG_CACHE_HOME:-$HOME/.cache}/smolder/pythons
versions=(3.14)
[[ ${ACCEPT-} == 1 ]] && versions+=(3.10 3.11 3.12 3.13)

for version in "${versions[@]}"; do
	[[ -x $cache/$version/bin/python$version ]] && continue
	if ! command -v micromamba >/dev/null; then
		echo "error: Python $version is missing, and so is micromamba, which would fetch it" >&2
		echo " hint: install micromamba, or put that Python in $cache/$version" >&2
		exit 1
	fi
	echo "Installing Python $version from conda-forge into $cache/$version"
	rm -rf "${cache:?}/$version"
	# The tests import no module that needs another package.
	micromamba create --yes --quiet --no-deps --prefix "$cache/$version" --channel conda-forge \
		"python=$version"
done
