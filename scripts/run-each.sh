#!/bin/bash
# Runs each of the given test scripts and fails if any does. Status 77 means that one was skipped.
set -u

passed=0 skipped=0 failed=()
for script; do
	echo "== $script"
	bash "$script" </dev/null
	case $? in
	0) passed=$((passed + 1)) ;;
	77) skipped=$((skipped + 1)) ;;
	*) failed+=("$script") ;;
	esac
done
echo "$passed passed, $skipped skipped, ${#failed[@]} failed${failed[*]:+: ${failed[*]}}"
((${#failed[@]} == 0))
