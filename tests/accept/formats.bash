# shellcheck shell=bash
# The checks of the formats against other tools source this file. They run in a scratch folder.

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
BUILD=${BUILD:-$ROOT/build}
export EXAMPLES=$BUILD/examples PATH=$BUILD:$PATH LC_ALL=C
SCRATCH=$(mktemp -d)
trap 'rm -rf "$SCRATCH"' EXIT
cd "$SCRATCH" || exit

failures=0 skips=0

# same WHAT VALUE EXPECTED: the two must be equal. An empty value or 0 always fails.
same() {
	if [[ $2 == "$3" && -n $2 && $2 != 0 ]]; then
		echo "ok: $1: ${2%%$'\n'*}" | cut -c 1-100
	else
		echo "FAILED: $1"
		diff <(echo "$2") <(echo "$3") | head -n 6
		failures=$((failures + 1))
	fi
}

skip() {
	echo "skipped: $1"
	skips=$((skips + 1))
}

# have VARIABLE WHAT
have() {
	[[ -n ${!1-} ]] && return
	skip "$1 does not name $2"
	return 1
}

finish() {
	exit $((failures ? 1 : skips ? 77 : 0))
}

# Prints the sum of the last column.
total() {
	awk '{ sum += $NF } END { printf "%.0f\n", sum }'
}

collapse() {
	smolder convert -o collapsed "$@" 2>/dev/null
}

# Converts with async-profiler's $JFRCONV, and prints the folded stacks.
jfrconv_collapse() {
	"$JFRCONV" -o collapsed "$@" jfrconv.out >/dev/null && cat jfrconv.out
}
