#!/bin/bash
# The viewer against async-profiler's page of the same folded file, which has 200,000 distinct
# stacks. JFRCONV is the path of async-profiler's converter.
set -euo pipefail
# shellcheck source=tests/bench/report.sh
. "$(dirname "$0")/report.sh"

if [[ ! -x ${JFRCONV-} ]]; then
	report_skipped "viewer against async-profiler's page" "set JFRCONV to its jfrconv"
	exit
fi

cd "$SCRATCH"
node "$ROOT/tests/bench/many_stacks.js" 200000 >stacks.collapsed
smolder convert stacks.collapsed -f ours.html >&2
"$JFRCONV" stacks.collapsed theirs.html >&2
node "$ROOT/tests/bench/time_pages.js" "$PWD/ours.html" "$PWD/theirs.html" >times.txt

# compare WHAT OURS THEIRS UNIT LIMIT
compare() {
	report "viewer, 200,000 stacks: $1" "$2" "$4"
	report "viewer, 200,000 stacks: $1, against async-profiler's" "$(ratio "$2" "$3")" x '<=' "$5"
}
milliseconds() {
	awk -v page="$1" -v step="$2" '$1 == page && $2 == step { print $3 }' times.txt | median
}
megabytes() {
	calculate "$(stat -c %s "$1") / 1e6"
}

compare "opening" "$(milliseconds ours open)" "$(milliseconds theirs open)" ms 1
compare "zooming in" "$(milliseconds ours in)" "$(milliseconds theirs in)" ms 1
compare "zooming out" "$(milliseconds ours out)" "$(milliseconds theirs out)" ms 1
compare "file size" "$(megabytes ours.html)" "$(megabytes theirs.html)" MB 1.5
