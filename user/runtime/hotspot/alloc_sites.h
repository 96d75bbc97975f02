// Finds the functions of a libjvm that allocations go through when they miss their thread's buffer.
// The capture calls it through the alloc probe (probes.c), on the capture thread.
#pragma once

#include "runtime/probe.h"
#include "symbolizer/hotspot/hotspot.h"

// This is the `find` of a runtime_probe, with cookies for bpf/allocation.bpf.c.
MUST_CHECK struct error *alloc_sites_find(const struct probed_file *file,
					  struct probe_site_vec *sites, bool *incomplete);

// Appends AllocTracer's two functions, if libjvm has symbols: first the function for an object that
// has got a new buffer, and then the function for an object outside any buffer.
void alloc_sites_find_tracers(struct elf_file *elf, struct probe_site_vec *sites);

// Warns if the JVM is one whose C1 code refills its buffers without passing any of these functions.
void alloc_sites_warn_of_fast_refill(const struct hotspot *jvm, struct profile *notes);
