// Finds the places in a JVM that tell of its safepoints: its performance counters, which need no
// symbols, and the variables of libjvm.so that name the VM operation. The HotSpot runtime calls
// this once for each JVM, on the capture thread.
#pragma once

#include "bpf/abi/pause.h"
#include "runtime/hotspot/safepoints.h"
#include "runtime/probe.h"
#include "symbolizer/hotspot/hotspot.h"

// Fills both results. The caller clears `ret_safepoints` whatever the outcome. The error says why
// this JVM's safepoints cannot be seen, and what would help.
MUST_CHECK struct error *safepoint_places_find(const struct hotspot *jvm,
					       const struct probed_file *libjvm,
					       struct pause_config *ret_config,
					       struct safepoints *ret_safepoints);

// Takes the same reading as BPF does, but without the operation and the cause of a collection.
// It returns false if the JVM has exited.
bool safepoint_places_read(const struct hotspot *jvm, const struct pause_config *config,
			   struct pause_reading *ret);
