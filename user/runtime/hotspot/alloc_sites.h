// Finds the functions of a libjvm that allocations go through when they miss their thread's buffer.
// The capture calls it through the alloc probe (probes.c), on the capture thread.
#pragma once

#include "runtime/probe.h"

// The `find` of a runtime_probe, with cookies for bpf/allocation.bpf.c.
MUST_CHECK struct error *alloc_sites_find(const struct probed_file *file,
					  struct probe_site_vec *sites, bool *incomplete);
