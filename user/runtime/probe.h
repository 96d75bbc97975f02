// Describes the places in a runtime's library where an event such as alloc sets its breakpoints. A
// runtime only finds the places, and the capture attaches to them, on the capture thread.
#pragma once

#include "bpf/abi/probe.h"
#include "runtime/runtime.h"
#include "symbolizer/elf/elf.h"

struct probe_site {
	uint64_t address, semaphore; // in the file's terms
	union probe_cookie cookie;   // the capture fills in its event and interval
};

DEFINE_VEC(probe_site_vec, struct probe_site)

// One file of one process.
struct probed_file {
	pid_t pid;
	struct runtime *runtime; // or NULL
	bool forked;		 // the process has not called exec since its fork
	struct elf_file *elf;
	const char *path;
	uint64_t bias;	       // the process's address minus the file's; 0 if it is not mapped yet
	struct profile *notes; // takes warnings
};

struct runtime_probe {
	const char *program; // the name of the BPF program that the breakpoints run
	const char *library; // the name of the file that holds the sites
	// Appends the sites in the library. If it sets `*incomplete`, it is called again soon.
	struct error *(*find)(const struct probed_file *file, struct probe_site_vec *sites,
			      bool *incomplete);
	// These are optional. `map` names a BPF map whose keys are pids, and `describe` makes the
	// process's value for it. It is called once `find` is complete, before the breakpoints are
	// set. The caller frees the value.
	const char *map;
	struct error *(*describe)(const struct probed_file *file, void **ret_value);
	// Explains that no target has the library.
	struct error *(*explain_absence)(const char *event);
};

// Returns NULL for an event that no runtime serves with breakpoints.
const struct runtime_probe *runtime_probe_for(enum event_id event);
