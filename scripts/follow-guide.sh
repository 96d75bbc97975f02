#!/bin/bash
# Runs a guide of the manual as its reader would, and fails unless it finds what the guide promises.
# Usage: follow-guide.sh GUIDE, as root. BUILD is the build folder.
#
# The `sh` blocks run in one shell, in an empty folder, and in namespaces of their own for processes
# and ports. Two kinds of comment in a guide are about the block before them:
#
#   <!-- finds: REGEX -->       The block's output must have a matching line, and so must the guide.
#   <!-- picture: FILE PAGE --> With PICTURES=1, docs/images/FILE becomes a screenshot of PAGE.
set -euo pipefail

root=$(realpath "$(dirname "$0")/..")
guide=$(realpath "$1")
BUILD=$(realpath "${BUILD:-$root/build}")
if [[ ${2-} != inside ]]; then
	scratch=$(mktemp -d)
	trap 'rm -rf "$scratch"' EXIT
	BUILD=$BUILD unshare -pfn --mount-proc --kill-child --wd "$scratch" \
		"$root/scripts/follow-guide.sh" "$guide" inside
	exit
fi

ip link set lo up
ln -s "$BUILD" build
PATH=$BUILD:$PATH
unset SUDO_UID SUDO_GID SUDO_USER
exec 3>&1
blocks=0 findings=0

sudo() {
	"$@"
}

begin_block() {
	((blocks == 0)) || cat "output.$blocks" >&3
	blocks=$((blocks + 1))
	exec >"output.$blocks" 2>&1
}

finds() {
	grep -v '^<!--' "$guide" | grep -E -- "$1" >/dev/null ||
		{ echo "FAILED: the guide shows nothing like /$1/" && exit 1; }
	grep -Eq -- "$1" "output.$blocks" || { echo "FAILED: nothing matches /$1/" && exit 1; }
	findings=$((findings + 1))
}

picture() {
	[[ ${PICTURES-} ]] || return 0
	local page=$2
	[[ $page == http* ]] || page=file://$PWD/$page
	chromium --headless --no-sandbox --hide-scrollbars --window-size=1280,720 \
		--virtual-time-budget=4000 --user-data-dir="$PWD/chromium" \
		--screenshot="$root/docs/images/$1" "$page" >/dev/null 2>&1
}

awk -v quote="'" '
	/^```sh$/ { print "begin_block"; in_block = 1; next }
	/^```/ { in_block = 0 }
	in_block { print }
	sub(/^<!-- finds: /, "") && sub(/ -->$/, "") { print "finds " quote $0 quote }
	/^<!-- picture: / { print "picture", $3, quote $4 quote }
' "$guide" >commands
trap 'cat "output.$blocks" >&3' EXIT
set +o pipefail
# shellcheck source=/dev/null
. ./commands
((findings > 0)) || { echo "FAILED: the guide promises nothing" && exit 1; }
