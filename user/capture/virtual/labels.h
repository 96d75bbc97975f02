// Makes the labels of a virtual thread's samples. A server may start a thread for each request, so
// only a limited number in each window get their own name and id, and the rest have their pool's
// name. The time accounting calls this on the capture thread.
#pragma once

#include "base/map.h"
#include "runtime/runtime.h"

// Zero-initialise it, and set the first member.
struct virtual_labels {
	size_t limit;

	struct map named; // the threads of this window that have their own labels
};

// `site` names the thread. With the id 0 it stands for any of its pool.
uint32_t virtual_labels_make(struct virtual_labels *labels, struct profile *profile,
			     uint32_t process_labels, const struct wait_site *site,
			     enum thread_state state, bool is_mounted);
// Call it between two windows, and in the end.
void virtual_labels_forget(struct virtual_labels *labels);
