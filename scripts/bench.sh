#!/bin/bash
# Runs the given benchmarks one at a time, keeps their rows in $BUILD/bench.tsv and prints them as
# one table. Fails if a target was missed or a script failed.
set -euo pipefail

rows=$BUILD/bench.tsv
printf 'WHAT\tMEASURED\tTARGET\tVERDICT\n' >"$rows"
for script; do
	echo "== $script" >&2
	bash "$script" </dev/null >>"$rows" || printf '%s\t-\t-\tFAILED\n' "$script" >>"$rows"
done

echo
awk -F '\t' '
	NR == FNR { for (i = 1; i < 4; i++) if (length($i) > width[i]) width[i] = length($i); next }
	{ printf "%-" width[1] "s  %" width[2] "s  %-" width[3] "s  %s\n", $1, $2, $3, $4 }
	$4 == "MISSED" || $4 == "FAILED" { bad = 1 }
	END { exit bad }
' "$rows" "$rows"
