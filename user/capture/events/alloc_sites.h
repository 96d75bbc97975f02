// The functions of a libjvm that allocations go through when they miss their thread's buffer.
#pragma once

#include "capture/events/uprobes.h"

// The `find` of a uprobe_plan, with cookies for bpf/allocation.bpf.c.
MUST_CHECK struct error *alloc_sites_find(const struct trigger *trigger,
					  const struct probed_file *file,
					  struct probe_site_vec *sites, bool *incomplete);
