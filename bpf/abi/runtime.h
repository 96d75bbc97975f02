// SPDX-License-Identifier: MIT OR GPL-2.0-only
// The parts of a walk that belong to a language runtime. Each runtime whose frames BPF can walk
// has one member in each union. The capture only carries these unions between BPF and
// user/runtime/, and never looks inside them.
#pragma once

#include "bpf/abi/context.h"
#include "bpf/abi/hotspot.h"

// How to walk the frames of one process. It is all zeros where no runtime's frames are walked.
union runtime_config {
	struct hotspot_config hotspot;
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
