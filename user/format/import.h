// Reads profiles in any format that Smolder knows, plain or gzipped, and recognises the format by
// the content. The convert and diff commands and the recorder for Flight Recorder call it. Any
// thread may call it, as long as no other thread uses the same profile.
#pragma once

#include "base/error.h"
#include "profile/model/profile.h"

// Zeroed options are the defaults. A NULL pointer to options also means the defaults.
struct import_options {
	// Names an address that `perf script` left unknown, or gives NULL.
	const char *(*name_address)(void *context, uint64_t address);
	void *context;
	// The JDK has no wall-clock event. Make one from its Java and native samples, which are
	// otherwise the events "cpu" and "native".
	bool make_wall;
	// The list that import_select_events will be given, or NULL. A reader may drop the samples
	// of other events.
	const char *wanted_events;
	// Smolder chose the settings of this JFR recording. So -j limited its stack depth, and the
	// reader does not warn about the other events that it holds.
	bool is_own_recording;
	// Keep only the nativemem allocations that were not freed. An input without frees is an
	// error.
	bool leak;
	// Refuse (EFBIG) more bytes than this, packed or unpacked.
	uint64_t max_size;
};

// Both functions add to `profile` at its resolution, so several inputs merge. An input without
// samples is an error. An input that is cut off gives the samples before the cut, and a warning in
// the profile. After an error the profile may hold a part of the input. The path "-" is standard
// input.
MUST_CHECK struct error *import_file(const char *path, const struct import_options *options,
				     struct profile *profile);
// `name` is for messages.
MUST_CHECK struct error *import_memory(const char *name, const void *data, size_t size,
				       const struct import_options *options,
				       struct profile *profile);

// Returns how much memory the reading of an input may take, given the input's size as it is stored.
uint64_t import_memory_limit(uint64_t stored_size);

// Keeps only the events in this comma-separated list, in the list's order. If the profile lacks one
// of them, the error lists the profile's events.
MUST_CHECK struct error *import_select_events(struct profile *profile, const char *names);
