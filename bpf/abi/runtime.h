// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Collects the parts of a walk that belong to a language runtime. Each runtime whose frames BPF can
// walk has its members here. The capture only carries these types between BPF and user/runtime/,
// and never looks inside them.
#pragma once

#include "bpf/abi/context.h"
#include "bpf/abi/hotspot.h"
#include "bpf/abi/python.h"

// How to walk the frames of one process. A member is all zeros unless the process has that runtime.
struct runtime_config {
	struct hotspot_config hotspot;
	struct python_config python;
};

// What the runtime said about a thread at the moment of a sample.
union runtime_thread {
	struct hotspot_thread hotspot;
};

// Where the threads of one process keep their contexts, such as the current trace.
union runtime_context_config {
	struct hotspot_context_config hotspot;
};

// A thread's context, as it was read.
union runtime_context {
	struct hotspot_context hotspot;
};
