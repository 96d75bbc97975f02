// Gives samples their context: the trace's ids, and the keys of the logging context that the user
// has named. It tells BPF where a process's threads keep their contexts, and turns what was read
// there into label sets. The dispatcher and the time accounting call it, on the capture thread.
#pragma once

#include "bpf/abi/features.h"
#include "capture/stacks/names.h"

// Without these features of the kernel, BPF reads no context.
#define CONTEXTS_NEED FEATURE_POINTER_ARGUMENTS

// A window keeps this many different contexts, which take about 200 bytes each.
#define CONTEXT_LIMIT 500000
#define LOSS_CONTEXT_UNREADABLE "trace ids that could not be read"
#define LOSS_CONTEXT_UNMOUNTED "trace ids of unmounted virtual threads"
#define LOSS_CONTEXT_LIMIT "trace ids over the limit"

// What is known about a thread's context at one moment.
struct found_context {
	uint32_t labels;  // a label set of `names->profile`, or 0
	const char *loss; // why it is missing, or NULL if the thread had none or `labels` has it
};

// Zero-initialise it, and set `names` and `kernel_lacks`.
struct contexts {
	struct names *names;
	uint32_t kernel_lacks;

	size_t count;	     // of new label sets in this window
	uint32_t found_keys; // since the start: a bit for each key that some thread had
};

// `labels` are the thread's ordinary labels. A context key with the same name does not replace a
// label.
struct found_context contexts_of_sample(struct contexts *contexts, struct process *process,
					const struct sample_message *sample, uint32_t labels);
// Reads the context of a waiting thread from the process's memory.
struct found_context contexts_of_waiting_thread(struct contexts *contexts, struct process *process,
						const union runtime_thread *thread,
						uint32_t labels);
// Returns the label set for `count` samples that are being added, and counts a loss for each if the
// context is missing.
uint32_t contexts_use(struct contexts *contexts, struct found_context context, uint64_t count);

// The last window of a recording gets a warning for each key that no thread had.
void contexts_end_window(struct contexts *contexts, bool last);
