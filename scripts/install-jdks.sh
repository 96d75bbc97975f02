#!/bin/bash
# Prints a value for JDKS with which the tests find every supported JDK. A JDK that is neither in
# JDKS already nor under /usr/lib/jvm is fetched from conda-forge, into ~/.cache/smolder/jdks.
set -euo pipefail

cache=${XDG_CACHE_HOME:-$HOME/.cache}/smolder/jdks
IFS=': ' read -ra homes <<<"${JDKS-}"

# is_jdk HOME VERSION. JDK 8 calls itself 1.8.
is_jdk() {
	[[ -x $1/bin/javac ]] && "$1/bin/java" -fullversion 2>&1 | grep -qE "\"(1\.)?$2[.+\"-]"
}

# find_jdk VERSION HOME...
find_jdk() {
	local home
	for home in "${@:2}"; do
		is_jdk "$home" "$1" && echo "$home" && return
	done
	return 1
}

download() {
	if ! command -v micromamba >/dev/null; then
		echo "error: JDK $1 is missing, and so is micromamba, which would fetch it" >&2
		echo " hint: install micromamba, or add the JDK's home folder to JDKS" >&2
		exit 1
	fi
	echo "Installing JDK $1 from conda-forge into $cache/$1"
	rm -rf "${cache:?}/$1"
	micromamba create --yes --quiet --prefix "$cache/$1" --channel conda-forge "openjdk=$1"
}

for version in 8 11 17 21 25; do
	find_jdk $version "${homes[@]}" /usr/lib/jvm/* >/dev/null && continue
	cached=("$cache/$version/lib/jvm" "$cache/$version")
	find_jdk $version "${cached[@]}" >/dev/null || download $version >&2
	homes+=("$(find_jdk $version "${cached[@]}")")
done
(IFS=: && echo "${homes[*]}")
