#!/bin/bash
# Runs a command, and fails if a sanitizer reported in any process below it. The exit status is not
# enough: leaks are found after a test has passed, and many tests expect a program to fail.
set -u

reports=$(mktemp -d)
trap 'rm -rf "$reports"' EXIT
chmod 1777 "$reports" # some tests run programs as another user

export ASAN_OPTIONS=log_path=$reports/asan:${ASAN_OPTIONS-}
export UBSAN_OPTIONS=log_path=$reports/ubsan:print_stacktrace=1:abort_on_error=1:${UBSAN_OPTIONS-}
export TSAN_OPTIONS=log_path=$reports/tsan:ignore_noninstrumented_modules=1:${TSAN_OPTIONS-}
"$@"
status=$?

for report in "$reports"/*; do
	grep -qs SUMMARY "$report" || continue
	cat "$report" >&2
	status=1
done
exit $status
