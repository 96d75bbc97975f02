#!/bin/bash
# What reading a trace id, and a key of the logging context, adds to the time in BPF of a CPU sample.
set -euo pipefail
# shellcheck source=tests/bench/report.sh
. "$(dirname "$0")/report.sh"
# shellcheck source=tests/bench/cost.sh
. "$ROOT/tests/bench/cost.sh"

# sample_us MODE OPTION...: sets $us to the time in BPF for each sample of the example in that mode.
sample_us() {
	workload_start java -Xmx256m -XX:+DisableExplicitGC -cp "$(<"$EXAMPLES/traces.path")" \
		Traced 60 "$1"
	profiler_start Recording bpf_stats smolder -F 999 -f "$SCRATCH/out.pprof" "${@:2}" \
		"$WORKLOAD"
	sleep 2
	local before_ns after_ns from=$EPOCHREALTIME to
	before_ns=$(bpf_total "$PROFILER" prog run_time_ns)
	sleep 4
	after_ns=$(bpf_total "$PROFILER" prog run_time_ns) to=$EPOCHREALTIME
	profiler_stop
	workload_stop
	us=$(calculate "($after_ns - $before_ns) / 1e3 / $(smolder convert -o collapsed -f - \
		--from "@$from" --to "@$to" "$SCRATCH/out.pprof" | awk '{ n += $NF } END { print n }')")
}

sample_us plain
plain=$us
report 'Trace ids: BPF time of a sample without OpenTelemetry' "$plain" us
sample_us logback
report 'Trace ids: with them / without' "$(ratio "$us" "$plain")" x
sample_us logback --context tenant
report 'Trace ids: with them and one --context key / without' "$(ratio "$us" "$plain")" x
