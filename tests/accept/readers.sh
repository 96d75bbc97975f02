#!/bin/bash
# Smolder reads what other tools wrote.
set -uo pipefail
# shellcheck source=tests/accept/formats.bash
. "$(dirname "$0")/formats.bash"

if have PERF_SCRIPT_SAMPLES "the folder of FlameGraph's perf script samples"; then
	while read -r name event count; do
		same "$name, $event" "$(collapse -e "$event" "$PERF_SCRIPT_SAMPLES/perf-$name.txt" | total)" "$count"
	done <<-END
		cycles-instructions-01 instructions 333
		cycles-instructions-01 cycles 111
		dd-stacks-01 cpu 11
		funcab-pid-01 cpu 228
		java-faults-01 page-faults 23
		java-stacks-01 cycles 46
		java-stacks-02 cycles 2
		js-stacks-01 cpu 2
	END
fi

perf record -q -e cpu-clock -F 499 -g -o perf.data -- "$EXAMPLES/burn" 1 >/dev/null
count=$(perf script -G -F tid | wc -l)
same "perf.data" "$(collapse perf.data | total)" "$count"
for options in "" --header -G "-F +pid" "-F +srcline" "-F ip,sym" "-F comm,tid,ip,sym" "-F comm,tid,period,event,ip,sym,dso" --ns; do
	# shellcheck disable=SC2086
	same "perf script $options" "$(perf script $options 2>/dev/null | collapse - | total)" "$count"
done

cat >spin.go <<'END'
package main

import ("os"; "runtime/pprof"; "time")

var kept [][]byte

func main() {
	cpu, _ := os.Create("cpu.pprof")
	pprof.StartCPUProfile(cpu)
	for start := time.Now(); time.Since(start) < time.Second; {
		kept = append(kept[:len(kept)%100], make([]byte, 1<<16))
	}
	pprof.StopCPUProfile()
	heap, _ := os.Create("heap.pprof")
	pprof.Lookup("allocs").WriteTo(heap, 0)
}
END
GOPROXY=off go run spin.go
go_total() {
	go tool pprof -top "$@" 2>/dev/null | sed -nE 's/^Showing nodes .* of ([0-9]+)[a-zA-Z]* total/\1/p'
}
same "Go's CPU profile" "$(collapse --total cpu.pprof | total)" "$(go_total -unit=ns cpu.pprof)"
same "Go's heap profile" "$(collapse --alloc heap.pprof | total)" "$(go_total -unit=B heap.pprof)"

if have JFRCONV "async-profiler's jfrconv"; then
	library=$(dirname "$JFRCONV")/../lib/libasyncProfiler.so
	java -agentpath:"$library"=start,event=cpu,wall=20ms,alloc,lock=1ms,chunktime=5s,file=profiler.jfr \
		-cp "$EXAMPLES/java" Shop 6 >/dev/null 2>&1
	same "async-profiler's cpu" "$(collapse --cpu profiler.jfr | total)" "$(jfrconv_collapse --cpu profiler.jfr | total)"
	same "async-profiler's wall" "$(($(collapse --wall profiler.jfr | total) / 20000000))" \
		"$(jfrconv_collapse --wall profiler.jfr | total)"
	same "async-profiler's alloc" "$(collapse --alloc profiler.jfr | total)" \
		"$(jfrconv_collapse --alloc --total profiler.jfr | total)"
	# Smolder and jfrconv round ticks to nanoseconds at different steps.
	ours=$(collapse --lock profiler.jfr | total)
	theirs=$(jfrconv_collapse --lock --total profiler.jfr | total)
	same "async-profiler's lock, to 10 us" $((theirs > 0 && (ours - theirs) / 10000 == 0)) 1
	jfrconv_collapse --cpu profiler.jfr >profiler.folded
	same "async-profiler's folded stacks" "$(collapse -I '*Shop*' profiler.folded | total)" \
		"$(collapse -I '*Shop*' profiler.jfr | total)"

	java -agentpath:"$library"=start,nativemem,alloc=16k,live,file=memory.jfr \
		-cp "$EXAMPLES/java" Shop 1 >/dev/null 2>&1
	same "async-profiler's nativemem" "$(collapse --nativemem memory.jfr | total)" \
		"$(jfrconv_collapse --nativemem --total memory.jfr | total)"
	same "async-profiler's leaks" "$(collapse --leak memory.jfr | total)" \
		"$(jfrconv_collapse --nativemem --leak --tail 0 --total memory.jfr | total)"
	same "async-profiler's live" "$(collapse --live memory.jfr | total)" \
		"$(jfrconv_collapse --live --total memory.jfr | total)"
fi
finish
