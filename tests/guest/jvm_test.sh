#!/bin/bash
# Tests JVMs with no special flag, on and off the CPU.
. tests/guest/check.sh

# javac is real code, and in its first round interpreted, C1 and C2 frames take turns.
start java --show-version -cp "$EXAMPLES/java" Compile 600 "$CHECKOUT/examples/java/Burn.java"
record javac -F 99 -d 45 "$pid"
kill "$pid"
view javac --where thread=main
expect_share 99.9 ';JavaMain;.*;call_stub;(Compile\.main|sun/launcher/LauncherHelper\.[a-zA-Z]*)[; ]'
# Brackets mark a frame without a name or a gap; only native libraries and the kernel may have them.
expect_share 99 '^([^[]|\[(lib|ld-|vdso|k\]))*$'

start java -cp "$EXAMPLES/java" Handover 600
record waits -e wall,offcpu,lock --wakers -d 3 "$pid"
view waits -e offcpu --where thread=report-writer
expect_share 99 ';java/lang/Thread\.run;.*;Handover\.writeReports[; ]'
# On a busy host the thread also waits long for a CPU, wherever it happens to be.
view waits -e offcpu --where thread=report-writer --state sleep,park
expect_share 50 ';Handover\.writeReports;java/lang/Thread\.sleep;.*;schedule_\[k\]'
view waits -e wall --where 'thread=Reference Handler'
expect_share 99 'ReferenceHandler\.run;.*waitForReferencePendingList;'
view waits -e wall -t --idle
expect_each_thread_lasts 3 '^\[(main|report-writer|Reference Handler|VM Thread) tid'
view waits -e lock --where thread=main
expect_share 90 ';Handover\.checkOut;.*ReentrantLock.FairSync'
expect_share 90 'Handover\.finishReport'
view waits -e lock --where holder=report-writer
expect_share 90 ';Handover\.checkOut;'
expect_lines 0 waits.log 'came online'

smolder threads "$pid" >dump
expect_lines 1 dump 'Handover\.writeReports'
