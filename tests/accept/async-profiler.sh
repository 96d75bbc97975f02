#!/bin/bash
# On one warm H2, each of async-profiler's twenty heaviest Java methods must have a total share
# within 3 points of Smolder's. Only stacks that reach `main` count, and the two profilers take
# turns.
set -euo pipefail
# shellcheck source=tests/bench/report.sh
. "$(dirname "$0")/../bench/report.sh"
# shellcheck source=tests/bench/cost.sh
. "$ROOT/tests/bench/cost.sh"

[[ -x ${ASPROF-} ]] || { echo "skipped: set ASPROF to async-profiler's asprof" && exit 77; }

java -XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints \
	-cp "$EXAMPLES/java:/usr/share/java/h2.jar" Orders 900 >"$SCRATCH/progress" &
jvm=$!
until grep -q warm "$SCRATCH/progress"; do
	kill -0 "$jvm"
	sleep 1
done

samples() {
	awk '/;Orders.main|^Orders.main/ { sum += $NF } END { print sum + 0 }' "$SCRATCH/$1"
}

touch "$SCRATCH/ours" "$SCRATCH/theirs"
for ((round = 0; $(samples ours) < 20000 || $(samples theirs) < 20000; round++)); do
	((round < 100)) || { echo "too few samples reach main" && exit 1; }
	smolder -i 500us -d 2 --ann -o collapsed "$jvm" >>"$SCRATCH/ours" 2>/dev/null
	"$ASPROF" -e cpu -i 500us -d 2 -a --norm -o collapsed "$jvm" >>"$SCRATCH/theirs" 2>/dev/null
done

# Prints lines of "METHOD PERCENT", sorted by name.
total_shares() {
	awk '/;Orders.main|^Orders.main/ {
		count = $NF; whole += count
		sub(/ [0-9]+$/, "")
		split("", seen)
		for (i = split($0, frames, ";"); i; i--)
			if (sub(/_\[[ij01]\]$/, "", frames[i]) && !seen[frames[i]]++)
				total[frames[i]] += count
	} END { for (method in total) printf "%s %.2f\n", method, 100 * total[method] / whole }' \
		"$SCRATCH/$1" | sort
}

export LC_ALL=C
join -a 1 -e 0 -o 0,1.2,2.2 <(total_shares theirs) <(total_shares ours) | sort -k 2,2rn | awk '
	NR <= 20 { gap = $3 - $2; far += gap > 3 || gap < -3; printf "%6.2f %6.2f  %s\n", $2, $3, $1 }
	END { exit far || NR < 20 }'
