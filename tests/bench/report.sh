# shellcheck shell=bash
# Sourced by each benchmark. Rows go to standard output as WHAT, MEASURED, TARGET and a verdict,
# separated by tabs; `make bench` lays them out as one table.

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
BUILD=${BUILD:-$ROOT/build}
export EXAMPLES=$BUILD/examples PATH=$BUILD:$PATH:/usr/sbin
# Every server that a benchmark talks to is on loopback.
export no_proxy='*'

# A scratch folder, removed at exit together with the script's background jobs.
SCRATCH=$(mktemp -d)
clean_up() {
	jobs -p | xargs -r kill 2>/dev/null || :
	wait
	rm -rf "$SCRATCH"
}
trap clean_up EXIT

NUMBER='^-?[0-9]+([.][0-9]+)?(e[-+]?[0-9]+)?$'

# report WHAT NUMBER UNIT [<=|>= LIMIT]. No cost, size or count is below zero, so a negative number
# means that noise drowned the measurement, and it meets no target.
report() {
	print_row 0 "$@"
}

# The same for a difference, which may rightly be negative.
report_difference() {
	print_row 1 "$@"
}

# report_rounds WHAT UNIT [<=|>= LIMIT] judges the median of the numbers on standard input, and
# shows the lowest and the highest beside it.
report_rounds() {
	local values
	values=$(sort -g)
	SPREAD=$(awk 'NR == 1 { low = $1 } END { printf " (%.3g to %.3g)", low, $1 }' <<<"$values") \
		report "$1" "$(median <<<"$values")" "${@:2}"
}

print_row() {
	awk -v spread="${SPREAD-}" -v signed="$1" -v what="$2" -v value="$3" -v unit="$4" -v relation="${5-}" \
		-v limit="${6-}" -v number="$NUMBER" 'BEGIN {
		if (value !~ number || (relation && limit !~ number))
			verdict = "FAILED"
		else if (!relation)
			verdict = "-"
		else if (value < 0 && !signed)
			verdict = "FAILED"
		else
			verdict = (relation == "<=" ? value <= limit : value >= limit) ? "ok" : "MISSED"
		shown = sprintf((value >= 1000 ? "%.0f" : "%.3g") " %s%s", value, unit, spread)
		printf "%s\t%s\t%s\t%s\n", what, (value ~ number ? shown : "no result"),
			(relation ? relation " " limit " " unit : "-"), verdict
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

# ratio A B is "nan" unless both are positive, because two negative costs would give a fair ratio.
ratio() {
	awk -v a="$1" -v b="$2" -v number="$NUMBER" 'BEGIN {
		print (a ~ number && b ~ number && a > 0 && b > 0 ? a / b : "nan")
	}'
}

# The median of the numbers on standard input, one a line. It is "nan" if a line is no number.
median() {
	sort -g | awk -v number="$NUMBER" '
		{ v[NR] = $1; spoilt += $0 !~ number }
		END { print (NR && !spoilt ? (v[int((NR + 1) / 2)] + v[int(NR / 2) + 1]) / 2 : "nan") }'
}
