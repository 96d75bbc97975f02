# shellcheck shell=bash
# Sourced by each guest test. It moves to a scratch folder, and ends the examples at exit.
# Emulation is slow and loses timer ticks, so assert on presence and shares, never on counts.
set -euo pipefail

cd "$(mktemp -d)"
started=()
trap 'kill "${started[@]}" 2>/dev/null || :' EXIT

fail() {
	echo "FAIL: $*"
	exit 1
}

# start COMMAND...: runs an example until it prints "ready", and sets $pid.
start() {
	local output
	exec {output}< <(exec "$@")
	pid=$!
	started+=("$pid")
	read -r -u "$output" _ || fail "$* did not start"
}

# record FILE ARGUMENT...: writes a collapsed profile, and its messages to FILE.log.
record() {
	echo "smolder ${*:2}"
	smolder -o collapsed -f "$@" 2>"$1.log" || fail "$(tail -n 40 "$1.log")"
}

# expect_share FILE PERCENT REGEX [WHOLE_REGEX]: at least that share of the whole matches.
expect_share() {
	local share
	share=$(part=$3 whole=${4-} awk '
		$0 ~ ENVIRON["whole"] { whole += $NF; if ($0 ~ ENVIRON["part"]) part += $NF }
		END { printf "%d", whole ? 100 * part / whole : 0 }' "$1")
	if ((share < $2)); then
		awk '{ print $NF, $0 }' "$1" | sort -rn | head -n 8 | cut -c 1-1000 || :
		fail "$1: $share% of '${4-all}' match '$3', not $2%"
	fi
	echo "ok: $share% match $3"
}
