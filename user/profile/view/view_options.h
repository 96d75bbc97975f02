// Lists the view options in one table, with the type and the field of each. The command line builds
// its parser and its help from the rows, and both it and the HTTP API store values through
// view_set. Any thread may call that on a view of its own.
#pragma once

#include "profile/view/view.h"

// ROW(name, letter, how help calls the value or NULL, type, field of struct view, help)
// The types are those of enum view_option_type in view_options.c.
#define VIEW_OPTIONS(ROW) \
	ROW("threads", 't', NULL, FLAG, threads, \
	    "put each stack under a root frame for its thread") \
	ROW("pools", 0, NULL, FLAG, pools, \
	    "put each stack under a root frame for its thread pool") \
	ROW("peers", 0, NULL, FLAG, peers, \
	    "end each wait with a frame for the address or the file that\n" \
	    "it waited on") \
	ROW("by", 0, "LABEL|time", GROUPING, by, \
	    "put each stack under a root frame for its value of this\n" \
	    "label. --by time, or time:STEP, prints a table over time\n" \
	    "instead, which shows when something was unusual") \
	ROW("classify", 0, NULL, FLAG, classify, \
	    "put each stack under a root frame for its kind of work, such\n" \
	    "as [gc], [jit] or [c2_comp]") \
	ROW("java-only", 0, NULL, FLAG, java_only, \
	    "fold native, stub and kernel frames into their Java caller") \
	ROW("reverse", 0, NULL, FLAG, reverse, \
	    "merge stacks from the leaf, to show the callers of each leaf") \
	ROW("skip", 0, "FRAMES", COUNT, skip, "leave out this many frames at the root") \
	ROW("include", 'I', "PATTERN", PATTERNS, include, \
	    "keep only the stacks that have a frame with this name; * is\n" \
	    "the wildcard") \
	ROW("exclude", 'X', "PATTERN", PATTERNS, exclude, \
	    "leave out the stacks that have a frame with this name") \
	ROW("where", 0, "KEY=VALUE", CONDITIONS, where, \
	    "keep only the samples with this label; KEY!=VALUE and\n" \
	    "KEY=~REGEX work too. Keys include thread, tid, pool, state,\n" \
	    "process, pid, endpoint, request, peer and trace_id") \
	ROW("state", 0, "A,B", STATES, states, \
	    "keep only the samples in these states: running, runnable,\n" \
	    "throttled, monitor, park, wait, sleep, net, disk, safepoint\n" \
	    "or other") \
	ROW("from", 0, "TIME", TIME, from, \
	    "keep only the samples from this time on: +30s after the\n" \
	    "start, -15m before the end, HH:MM[:SS], RFC 3339 or\n" \
	    "@UNIX_SECONDS") \
	ROW("to", 0, "TIME", TIME, to, \
	    "keep only the samples up to this time, written as for --from") \
	ROW("slower-than", 0, "DURATION|pNN", SLOWNESS, slower_than, \
	    "keep only the samples of requests that took longer than\n" \
	    "this: a duration such as 200ms, or a percentile of the\n" \
	    "request's own endpoint such as p99") \
	ROW("ttsp", 0, NULL, FLAG, ttsp, \
	    "keep only what ran while a safepoint waited for threads to\n" \
	    "stop (the time to safepoint)") \
	ROW("idle", 0, NULL, FLAG, idle, "also show the waits of threads that have nothing to do") \
	ROW("idle-frame", 0, "PATTERN", PATTERNS, idle_frames, \
	    "count a wait as idle if its stack has such a frame") \
	ROW("busy-frame", 0, "PATTERN", PATTERNS, busy_frames, \
	    "never count a wait as idle if its stack has such a frame") \
	ROW("total", 0, NULL, FLAG, total, \
	    "show nanoseconds or events instead of numbers of samples") \
	ROW("simple", 's', NULL, FLAG, simple, "show class names without their package") \
	ROW("dot", 0, NULL, FLAG, dot, \
	    "write java.lang.Thread.run instead of java/lang/Thread.run") \
	ROW("sig", 0, NULL, FLAG, signatures, "show method signatures") \
	ROW("lines", 0, NULL, FLAG, lines, "show line numbers") \
	ROW("lib", 0, NULL, FLAG, libraries, \
	    "show native frames with their library: libc.so.6`read") \
	ROW("ann", 0, NULL, FLAG, annotate, \
	    "mark how each Java frame ran: _[0] interpreted, _[1]\n" \
	    "compiled by C1, _[j] compiled by C2, _[i] inlined") \
	ROW("inverted", 0, NULL, FLAG, inverted, "draw the graph upside down") \
	ROW("title", 0, "TEXT", TEXT, title, "the title of the graph") \
	ROW("minwidth", 0, "PERCENT", PERCENT, min_width_percent, \
	    "leave out frames below this share") \
	ROW("top-methods", 0, "N", COUNT, top_methods, "how many methods the text formats list") \
	ROW("top-stacks", 0, "N", COUNT, top_stacks, "how many stacks the text formats list")
