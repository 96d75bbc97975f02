// Lists the view options in one table, with the type and the field of each. The command line builds
// its parser and its help from the rows, and both it and the HTTP API store values through
// view_set. Any thread may call that on a view of its own.
#pragma once

#include "profile/view/view.h"

// ROW(name, letter, how help calls the value or NULL, type, field of struct view, help)
// The types are those of enum view_option_type in view_options.c.
#define VIEW_OPTIONS(ROW) \
	ROW("threads", 't', NULL, FLAG, threads, "a root frame for each thread") \
	ROW("pools", 0, NULL, FLAG, pools, "a root frame for each thread pool") \
	ROW("peers", 0, NULL, FLAG, peers, \
	    "a leaf frame for the address or the file that a wait is on") \
	ROW("by", 0, "LABEL|time", GROUPING, by, \
	    "a root frame for each value of this label. With time, or\n" \
	    "time:STEP, a table that shows which second was bad") \
	ROW("classify", 0, NULL, FLAG, classify, \
	    "a root frame for each kind of work: [gc], [jit], [c2_comp]...") \
	ROW("java-only", 0, NULL, FLAG, java_only, \
	    "fold native, stub and kernel frames into their Java caller") \
	ROW("reverse", 0, NULL, FLAG, reverse, "merge stacks from the leaf, to show who calls it") \
	ROW("skip", 0, "FRAMES", COUNT, skip, "leave out this many frames at the root") \
	ROW("include", 'I', "PATTERN", PATTERNS, include, \
	    "only stacks with such a frame; * is the wildcard") \
	ROW("exclude", 'X', "PATTERN", PATTERNS, exclude, "no stacks with such a frame") \
	ROW("where", 0, "KEY=VALUE", CONDITIONS, where, \
	    "only samples with this label (also != and =~REGEX):\n" \
	    "thread, tid, pool, state, process, pid, endpoint,\n" \
	    "request, peer, trace_id...") \
	ROW("state", 0, "A,B", STATES, states, \
	    "only these of running, runnable, throttled, monitor,\n" \
	    "park, wait, sleep, net, disk, safepoint, other") \
	ROW("from", 0, "TIME", TIME, from, \
	    "+30s from the start, -15m from the end, HH:MM[:SS],\nRFC 3339 or @UNIX_SECONDS") \
	ROW("to", 0, "TIME", TIME, to, "likewise") \
	ROW("slower-than", 0, "DURATION|pNN", SLOWNESS, slower_than, \
	    "only the samples of requests that took longer, as in\n" \
	    "200ms; p99 is each endpoint's own") \
	ROW("ttsp", 0, NULL, FLAG, ttsp, \
	    "only what ran while a safepoint waited for threads to stop") \
	ROW("idle", 0, NULL, FLAG, idle, "show the waits of threads that have nothing to do") \
	ROW("idle-frame", 0, "PATTERN", PATTERNS, idle_frames, \
	    "waits under such a frame are idle") \
	ROW("busy-frame", 0, "PATTERN", PATTERNS, busy_frames, \
	    "waits under such a frame are never idle") \
	ROW("total", 0, NULL, FLAG, total, "nanoseconds or events instead of samples") \
	ROW("simple", 's', NULL, FLAG, simple, "class names without their package") \
	ROW("dot", 0, NULL, FLAG, dot, "java.lang.Thread.run instead of java/lang/Thread.run") \
	ROW("sig", 0, NULL, FLAG, signatures, "method signatures") \
	ROW("lines", 0, NULL, FLAG, lines, "line numbers") \
	ROW("lib", 0, NULL, FLAG, libraries, "native frames with their library: libc.so.6`read") \
	ROW("ann", 0, NULL, FLAG, annotate, \
	    "tiers: _[0] interpreted, _[1] C1, _[j] C2, _[i] inlined") \
	ROW("inverted", 0, NULL, FLAG, inverted, "draw the graph upside down") \
	ROW("title", 0, "TEXT", TEXT, title, "the title of the graph") \
	ROW("minwidth", 0, "PERCENT", PERCENT, min_width_percent, \
	    "leave out frames below this share") \
	ROW("top-methods", 0, "N", COUNT, top_methods, "how many methods a text lists") \
	ROW("top-stacks", 0, "N", COUNT, top_stacks, "how many stacks a text lists")
