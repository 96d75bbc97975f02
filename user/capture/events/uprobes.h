// Puts uprobes into the targets' files, for the events that need them, on the capture thread. A
// uprobe is a breakpoint that the kernel writes into one process's copy of the code, and takes out
// again when Smolder detaches or dies. There are no return probes, because a return probe replaces
// a return address, which crashes a runtime as soon as its collector walks that stack.
#pragma once

#include "capture/events/trigger.h"
#include "runtime/probe.h"

struct uprobe_plan {
	struct programs *programs;
	struct bpf_program *program; // one of `programs`
	// The files to search: "libc", "c", "libc.so.6" or a path, which need not be mapped yet.
	// NULL for all.
	const char *library;
	// Appends the sites in a file. It is called once for each file of each process, or again
	// soon for as long as it sets `*incomplete`; a site is probed once however often it is
	// given.
	struct error *(*find)(const struct trigger *trigger, const struct probed_file *file,
			      struct probe_site_vec *sites, bool *incomplete);
};

// A source's `choose` calls this. It checks the interval, and that the kernel has the `kind` of
// probe: "uprobe", "kprobe", or NULL for no check.
MUST_CHECK struct error *probe_choose(const struct trigger *trigger, const char *kind,
				      struct bpf_program *program);
// Returns why the kernel cannot make that kind of probe, or NULL.
const char *probe_obstacle(const char *kind);
uint64_t probe_cookie_bits(const struct trigger *trigger, union probe_cookie cookie);

// A source's `visit` and `release` call these functions, which use the trigger's `state`.
MUST_CHECK struct error *uprobes_visit(struct trigger *trigger, const struct uprobe_plan *plan,
				       struct processes *all, struct process *process);
void uprobes_release(struct trigger *trigger);
// Returns whether any site has been probed.
bool uprobes_placed(const struct trigger *trigger);
