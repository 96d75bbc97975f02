// Finds the functions of libjvm on which the event live sets its breakpoints: those that are told
// of an allocation, and those that the JVM's collector calls at the moments of bpf/abi/collector.h.
// The capture calls it through runtime/probe.h, on its thread.
#pragma once

#include "runtime/probe.h"

MUST_CHECK struct error *live_sites_find(const struct probed_file *file,
					 struct probe_site_vec *sites, bool *incomplete);
