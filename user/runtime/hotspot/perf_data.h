// Reads a JVM's performance counters, unless -XX:-UsePerfData has turned them off. identity.c reads
// the file /tmp/hsperfdata_USER/PID, which the JVM's owner can do even where Yama closes its
// memory, and safepoint_places.c finds them in memory. It keeps no state, so any thread may call
// it.
#pragma once

#include "symbolizer/hotspot/hotspot.h"

// A copy of the counters.
struct perf_data {
	char *bytes;
	size_t size;
	uint64_t address; // in the JVM, if they were read from there
};

MUST_CHECK struct error *perf_data_read(pid_t pid, struct perf_data *ret);
// This also works under -XX:+PerfDisableSharedMem. It returns false if there are none.
bool perf_data_read_memory(const struct hotspot *jvm, struct perf_data *ret);

static inline void cleanup_perf_data_clear(struct perf_data *data)
{
	free(TAKE(data->bytes));
}

// A counter that is missing or of the other type gives "" or 0. The text lives as long as `data`.
const char *perf_data_text(const struct perf_data *data, const char *name);
uint64_t perf_data_number(const struct perf_data *data, const char *name);

#define PERF_DATA_TEXT 'B'
#define PERF_DATA_NUMBER 'J'

// Returns where the JVM keeps a counter of this type, or 0.
uint64_t perf_data_address(const struct perf_data *data, const char *name, char type);
