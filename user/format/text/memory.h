// Writes the report of `smolder memory`, which first says what grew or what stands out, and then
// shows the tables with the figures. The command calls it, on the main thread.
#pragma once

#include "profile/analysis/memory.h"

struct memory_screen {
	int pid;
	char *title;
	struct profile *facts; // the properties and warnings of all readings
	struct memory_readings readings;
	uint64_t elapsed_ns; // between the first reading and the last
	bool has_exited;     // if so, the last reading has only `rss`
	// The figures of the process's cgroup. The limit is 0 if the cgroup has none.
	uint64_t limit_bytes, charged_bytes, reclaimable_bytes;
};

void text_write_memory(const struct memory_screen *screen, FILE *out);
