#!/bin/bash
# Other tools read what Smolder recorded, and find the same totals.
set -uo pipefail
# shellcheck source=tests/accept/formats.bash
. "$(dirname "$0")/formats.bash"

smolder -e cpu,wall,alloc,lock -f p.pb.gz -f p.jfr -f p.speedscope.json -f p.otlp -f p.folded \
	-- java -cp "$EXAMPLES/java" Shop 2 >/dev/null || exit
declare -A truth
for event in cpu wall alloc lock; do
	truth[$event]=$(collapse -e $event p.pb.gz | total)
done
same "collapsed and pprof" "$(total <p.folded)" "${truth[cpu]}"

# Removes the suffixes of the frames' kinds, and merges equal stacks into one line.
plain() {
	sed -E 's/_\[[kji01]\]//g' | awk '{ n = $NF; sub(/ [0-9]+$/, ""); sum[$0] += n }
		END { for (stack in sum) printf "%s %.0f\n", stack, sum[stack] }' | sort
}

for check in "cpu samples minimum" "wall wall ns" "alloc alloc B" "lock lock ns"; do
	read -r event type unit <<<"$check"
	same "go tool pprof, $event" "$(go tool pprof -top -sample_index="$type" -unit="$unit" p.pb.gz 2>/dev/null |
		sed -nE 's/^Showing nodes .* of ([0-9]+)[a-zA-Z]* total/\1/p')" "${truth[$event]}"
done

# jfr_sum JFR FILE TYPES FILTER
jfr_sum() {
	"$1" print --json --stack-depth 1 --events "$3" "$2" | jq ".recording.events[].values | $4" | total
}
NANOSECONDS='(.[2:-1] | capture("((?<m>.*)M)?(?<s>.*)") | (.m // 0 | tonumber) * 6e10 + (.s | tonumber) * 1e9 | round)'
echo 'other;stack 2' | smolder convert - -f other.jfr
cat p.jfr other.jfr >joined.jfr
versions=
IFS=': ' read -ra homes <<<"${JDKS-}"
for home in "${homes[@]}" /usr/lib/jvm/*; do
	version=$(sed -nE 's/^JAVA_VERSION="(17|25)\b.*/\1/p' "$home/release" 2>/dev/null)
	[[ -n $version && $versions != *$version* ]] || continue
	versions+="$version "
	jfr=$home/bin/jfr
	same "jfr $version, cpu" "$(jfr_sum "$jfr" p.jfr jdk.ExecutionSample 1)" "${truth[cpu]}"
	same "jfr $version, alloc" "$(jfr_sum "$jfr" p.jfr jdk.ObjectAllocationSample .weight)" "${truth[alloc]}"
	same "jfr $version, lock" "$(jfr_sum "$jfr" p.jfr jdk.JavaMonitorEnter,jdk.ThreadPark ".duration | $NANOSECONDS")" "${truth[lock]}"
	same "jfr $version, every event prints" "$("$jfr" print p.jfr >/dev/null && "$jfr" metadata p.jfr >/dev/null && echo yes)" yes
	same "jfr $version, after cat" "$("$jfr" print --events jdk.ExecutionSample joined.jfr | grep -c '\.stack()')" 2
done
for version in 17 25; do
	[[ $versions == *$version* ]] || skip "no JDK $version: name its home in JDKS"
done

if have JFRCONV "async-profiler's jfrconv"; then
	same "jfrconv, cpu stacks" "$(jfrconv_collapse --cpu p.jfr | plain)" "$(sed 's/^\[truncated\];//' p.folded | plain)"
	same "jfrconv, wall" "$(jfrconv_collapse --wall p.jfr | total)" $(((truth[wall] + 5000000) / 10000000))
	same "jfrconv, alloc" "$(jfrconv_collapse --alloc --total p.jfr | total)" "${truth[alloc]}"
	same "jfrconv, lock" "$(jfrconv_collapse --lock --total p.jfr | total)" "${truth[lock]}"
fi

if have SPEEDSCOPE_SCHEMA "speedscope's file-format-schema.json"; then
	smolder convert -t p.pb.gz -f threads.speedscope.json 2>/dev/null
	for file in p threads; do
		same "speedscope's schema, $file" "$(/usr/bin/python3 -m jsonschema -i $file.speedscope.json "$SPEEDSCOPE_SCHEMA" 2>&1 && echo valid)" valid
		for event in cpu wall alloc lock; do
			same "speedscope, $file, $event" "$(jq ".profiles[] | select(.name | startswith(\"$event\")) | .weights[]" $file.speedscope.json | total)" "${truth[$event]}"
		done
	done
fi

if have FLAMEGRAPH "FlameGraph's folder"; then
	same "flamegraph.pl" "$(perl "$FLAMEGRAPH/flamegraph.pl" p.folded 2>&1 |
		sed -nE 's/.*<title>all \(([0-9,]+) samples.*/\1/p; /^Ignored/p' | tr -d ,)" "${truth[cpu]}"
fi

if have OTLP_PROTO "a checkout of opentelemetry-proto"; then
	decode() {
		protoc -I "$OTLP_PROTO" --decode="opentelemetry.proto.$1" \
			opentelemetry/proto/collector/profiles/v1development/profiles_service.proto |
			awk -f "$ROOT/tests/accept/otlp_fold.awk" | plain
	}
	same "OTLP as a request, cpu" "$(decode collector.profiles.v1development.ExportProfilesServiceRequest <p.otlp)" "$(plain <p.folded)"
	for event in wall alloc lock; do
		same "OTLP as a file, $event" "$(smolder convert -e $event -o otlp p.pb.gz 2>/dev/null | decode profiles.v1development.ProfilesData)" \
			"$(collapse -e $event p.pb.gz | plain)"
	done
fi
finish
