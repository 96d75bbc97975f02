#!/bin/bash
# Records the whole machine: processes that already ran, a process in a pid namespace, a process
# that comes and goes, and the kernel's own threads.
. tests/guest/check.sh

start java -cp "$EXAMPLES/java" Handover 600
start java -cp "$EXAMPLES/java" Burn 600
burning_jvm=$pid
start unshare --pid --fork --kill-child --mount-proc "$EXAMPLES/burn" 600
record host -e cpu,offcpu -F 99 -ag -- sh -c "sleep 3; $EXAMPLES/frames aligned 1"
view host -e cpu
expect_share 99 '^burn;_start;.*;main[; ]' '^burn;'
expect_share 99 '^frames;_start;.*;main;run_aligned' run_aligned
# Under emulation the JVM's own threads take a large and changing share of its time.
view host -e cpu --where "pid=$burning_jvm" --where thread=main
expect_share 99 ';Burn\.main[; ]'
view host -e offcpu --where thread=report-writer
expect_share 99 ';java/lang/Thread\.run;.*;Handover\.writeReports[; ]'
view host -e offcpu
expect_share 99 '^kthreadd;.*kthreadd_\[k\]' '^kthreadd;'
