#include "cli/output.h"

static const struct option_spec options[] = {
	{"threads", 't', NULL, "a root frame for each thread"},
	{"pools", 0, NULL, "a root frame for each thread pool"},
	{"classify", 0, NULL, "a root frame for each kind of work: [gc], [jit], [c2_comp]..."},
	{"java-only", 0, NULL, "fold native, stub and kernel frames into their Java caller"},
	{"reverse", 0, NULL, "merge stacks from the leaf, to show who calls it"},
	{"include", 'I', "PATTERN", "only stacks with such a frame; * is the wildcard"},
	{"exclude", 'X', "PATTERN", "no stacks with such a frame"},
	{"where", 0, "KEY=VALUE",
	 "only samples with this label (also != and =~REGEX):\nthread, tid, pool, state, process, "
	 "pid..."},
	{"state", 0, "A,B",
	 "only these of running, runnable, monitor, park, wait,\nsleep, net, disk, safepoint, "
	 "other"},
	{"from", 0, "TIME",
	 "+30s from the start, -15m from the end, HH:MM[:SS],\nRFC 3339 or @UNIX_SECONDS"},
	{"to", 0, "TIME", "likewise"},
	{"idle", 0, NULL, "show the waits of threads that have nothing to do"},
	{"idle-frame", 0, "PATTERN", "waits under such a frame are idle"},
	{"busy-frame", 0, "PATTERN", "waits under such a frame are never idle"},
	{"total", 0, NULL, "nanoseconds or events instead of samples"},
	{"simple", 's', NULL, "class names without their package"},
	{"dot", 0, NULL, "java.lang.Thread.run instead of java/lang/Thread.run"},
	{"sig", 0, NULL, "method signatures"},
	{"lines", 0, NULL, "line numbers"},
	{"ann", 0, NULL, "tiers: _[0] interpreted, _[1] C1, _[j] C2, _[i] inlined"},
	{"inverted", 0, NULL, "draw the graph upside down"},
	{"title", 0, "TEXT", "the title of the graph"},
	{"minwidth", 0, "PERCENT", "leave out frames below this share"},
	{0},
};

static struct error *set(void *view, const char *name, const char *value)
{
	return view_set(view, name, value);
}

const struct option_group view_options = {"View", options, set};
