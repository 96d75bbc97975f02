#!/bin/bash
# Every guide of the manual, followed as written, finds what it promises.
set -euo pipefail
cd "$(dirname "$0")/../.."

if ((EUID != 0)); then
	echo "skipped: it needs root"
	exit 77
fi

status=0
for guide in docs/guides/*.md; do
	if output=$(scripts/follow-guide.sh "$guide" 2>&1); then
		echo "ok: $guide"
	else
		printf '%s\nFAILED: %s\n' "$output" "$guide"
		status=1
	fi
done
exit $status
