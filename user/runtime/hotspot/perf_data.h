// Reads the counters that a JVM shares in /tmp/hsperfdata_USER/PID, unless -XX:-UsePerfData or
// -XX:+PerfDisableSharedMem has turned them off. identity.c uses them, because the JVM's owner can
// read them even where Yama closes its memory. It keeps no state, so any thread may call it.
#pragma once

#include "base/error.h"

#include <stdint.h>
#include <sys/types.h>

// A copy of the file.
struct perf_data {
	char *bytes;
	size_t size;
};

MUST_CHECK struct error *perf_data_read(pid_t pid, struct perf_data *ret);

static inline void cleanup_perf_data_clear(struct perf_data *data)
{
	free(TAKE(data->bytes));
}

// A counter that is missing or of the other type gives "" or 0. The text lives as long as `data`.
const char *perf_data_text(const struct perf_data *data, const char *name);
uint64_t perf_data_number(const struct perf_data *data, const char *name);
