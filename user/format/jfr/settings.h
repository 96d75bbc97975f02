// Finds out from a recording's jdk.ActiveSetting events what its samples measure. recording.c calls
// it for each chunk, on the thread that runs the import.
#pragma once

#include "format/jfr/chunk.h"
#include "profile/model/profile.h"

// Start with a zeroed struct. A setting stays in force in later chunks.
struct jfr_settings {
	struct event execution; // of jdk.ExecutionSample
	const char *wall_name;
	uint64_t wall_ns, native_ns;
	uint64_t nativemem_interval; // in bytes; 0 if every call was recorded
	uint64_t additions_version;  // 0 unless Smolder wrote the chunk
	bool has_period;	     // a JDK has given the period of `execution`
	bool has_tlab_events, interval_is_wall, from_profiler;
};

// The profile owns the names that the settings get.
void jfr_settings_read(struct jfr_settings *settings, struct jfr_chunk *chunk, bool from_profiler,
		       struct profile *profile);
