// What a recording's samples measure, from its jdk.ActiveSetting events.
#pragma once

#include "format/jfr/chunk.h"
#include "profile/model/profile.h"

// Zero-initialise. A setting holds in later chunks too.
struct jfr_settings {
	struct event execution; // of jdk.ExecutionSample
	const char *wall_name;
	uint64_t wall_ns, native_ns;
	uint64_t additions_version; // 0 unless Smolder wrote the chunk
	bool has_tlab_events, interval_is_wall, from_profiler;
};

// The names are the profile's.
void jfr_settings_read(struct jfr_settings *settings, struct jfr_chunk *chunk, bool from_profiler,
		       struct profile *profile);
