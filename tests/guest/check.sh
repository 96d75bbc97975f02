# shellcheck shell=bash
# Sourced by each guest test. It moves to a scratch folder, and ends the examples at exit.
# Emulation is slow and loses timer ticks, so assert on shares of timed samples, not on counts.
set -euo pipefail

export CHECKOUT=$PWD
cd "$(mktemp -d)"
started=()
as=() # a command through which `record` runs Smolder
# unshare ignores SIGTERM while its child runs.
trap 'kill -KILL "${started[@]}" 2>/dev/null || :' EXIT

fail() {
	echo "FAIL: $*"
	exit 1
}

# The examples' standard input: `echo >&3` tells one to go on.
mkfifo input
exec 3<>input

# start COMMAND...: runs an example until it prints a line, and sets $pid and $output.
start() {
	exec {output}< <(exec "$@" <&3)
	pid=$!
	started+=("$pid")
	read -r -u "$output" _ || fail "$* did not start"
}

# record NAME ARGUMENT...: writes the profile to NAME.pb.gz, and the messages to NAME.log.
record() {
	echo "[${SECONDS} s] smolder ${*:2}"
	"${as[@]}" smolder -f "$1.pb.gz" "${@:2}" 2>"$1.log" || fail "$(tail -n 40 "$1.log")"
	view "$1"
}

# agent_metrics PORT: prints an agent's metrics. It asks again after a 503, because in the emulator
# one turn of the recording loop can take longer than the five seconds for which the agent waits.
agent_metrics() {
	curl -sSf --retry 10 --retry-delay 1 "http://127.0.0.1:$1/metrics"
}

# view NAME [OPTION...]: chooses the stacks that the next checks look at.
view() {
	smolder convert -o collapsed -f stacks "$1.pb.gz" "${@:2}" 2>view.log || fail "$(<view.log)"
}

# expect_share PERCENT REGEX [WHOLE_REGEX]: at least that share of the whole matches.
expect_share() {
	part=$2 whole=${3-} awk -v least="$1" '
		$0 ~ ENVIRON["whole"] { whole += $NF; if ($0 ~ ENVIRON["part"]) part += $NF }
		END {
			share = whole ? 100 * part / whole : 0
			printf "%.2f%% of %.0f match %s\n", share, whole, ENVIRON["part"]
			exit share < least
		}' stacks && return
	grep -E "${3-}" stacks | grep -vE "$2" | awk '{ print $NF, $0 }' | sort -rn | head -n 12 |
		cut -c 1-600 || :
	fail "not $1%; above are the heaviest stacks that do not match"
}

# expect_count N REGEX: the stacks that match add up to exactly that.
expect_count() {
	local count
	count=$(part=$2 awk '$0 ~ ENVIRON["part"] { sum += $NF } END { print sum + 0 }' stacks)
	echo "$count match $2"
	((count == $1)) || fail "not $1, in: $(cut -c 1-600 stacks | head -n 12)"
}

# expect_each_thread_lasts SECONDS REGEX: in a view with -t, the time of each thread that has a
# matching stack adds up to that, within 1%.
expect_each_thread_lasts() {
	part=$2 awk -v wanted="$1" '
		match($0, /tid=[0-9]+/) {
			thread = substr($0, RSTART, RLENGTH)
			seconds[thread] += $NF / 1e9
			if ($0 ~ ENVIRON["part"]) chosen[thread]
		}
		END {
			for (thread in chosen) {
				printf "%.3f s of %s\n", seconds[thread], thread
				right += seconds[thread] > 0.99 * wanted && seconds[thread] < 1.01 * wanted
			}
			exit !right || right < length(chosen)
		}' stacks || fail "not $1 s each"
}

# refused REGEX COMMAND...: it fails with one error, which matches.
refused() {
	"${@:2}" 2>refusal && fail "${*:2} worked"
	cat refusal
	expect_lines 1 refusal '^error:'
	grep -qE "$1" refusal || fail "no '$1' in that"
}

is_linux_5_10() {
	[[ $(uname -r) == 5.10.* ]]
}

# expect_lines N FILE REGEX
expect_lines() {
	(($(grep -cE "$3" "$2") == $1)) || fail "not $1 lines with '$3' in: $(<"$2")"
}
