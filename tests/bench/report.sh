# shellcheck shell=bash
# Sourced by each benchmark. Rows go to standard output as WHAT, MEASURED, TARGET and a verdict,
# separated by tabs; `make bench` lays them out as one table.

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
BUILD=${BUILD:-$ROOT/build}
export EXAMPLES=$BUILD/examples PATH=$BUILD:$PATH:/usr/sbin

# A scratch folder, removed at exit together with the script's background jobs.
SCRATCH=$(mktemp -d)
clean_up() {
	jobs -p | xargs -r kill 2>/dev/null || :
	wait
	rm -rf "$SCRATCH"
}
trap clean_up EXIT

# report WHAT NUMBER UNIT [<=|>= LIMIT]
report() {
	awk -v what="$1" -v value="$2" -v unit="$3" -v relation="${4-}" -v limit="${5-}" 'BEGIN {
		met = value ~ /^-?[0-9.]/ && (relation == "<=" ? value <= limit : value >= limit)
		printf "%s\t" (value >= 1000 ? "%.0f" : "%.3g") " %s\t", what, value, unit
		print relation ? relation " " limit " " unit "\t" (met ? "ok" : "MISSED") : "-\t-"
	}'
}

# report_skipped WHAT REASON
report_skipped() {
	printf '%s\t-\t-\tskipped: %s\n' "$1" "$2"
}

# calculate EXPRESSION
calculate() {
	awk "BEGIN { printf \"%.6f\n\", ($1) }"
}

# The median of the numbers on standard input, one a line.
median() {
	sort -g | awk '{ v[NR] = $1 } END { if (NR) print (v[int((NR + 1) / 2)] + v[int(NR / 2) + 1]) / 2 }'
}
