// Reads profiles in any format that Smolder knows, which it tells by their content, plain or
// gzipped. The convert and diff commands and the recorder for Flight Recorder call it. Any thread
// may, as long as no other uses the same profile.
#pragma once

#include "base/error.h"
#include "profile/model/profile.h"

// Zero-initialised is the default, and so is NULL in its place.
struct import_options {
	// Names an address that `perf script` left unknown, or gives NULL.
	const char *(*name_address)(void *context, uint64_t address);
	void *context;
	// The JDK has no wall-clock event. Make one from its Java and native samples, which are
	// otherwise the events "cpu" and "native".
	bool make_wall;
	// What import_select_events will be given, or NULL. A reader may drop the samples of
	// others.
	const char *wanted_events;
	// Smolder chose the settings of this JFR recording, so its depth was that of -j, and no
	// warning is due about what else it holds.
	bool is_own_recording;
	// Of nativemem, keep only what was not freed. An input that cannot tell is an error.
	bool leak;
	// Refuse (EFBIG) more bytes than this, packed or unpacked.
	uint64_t max_size;
};

// Both add to `profile` at its resolution, so several inputs merge. An input without samples is an
// error. One that is cut off gives what was whole, and a warning in the profile. After an error
// the profile may hold a part of the input.
// The path "-" is standard input.
MUST_CHECK struct error *import_file(const char *path, const struct import_options *options,
				     struct profile *profile);
// `name` is for messages.
MUST_CHECK struct error *import_memory(const char *name, const void *data, size_t size,
				       const struct import_options *options,
				       struct profile *profile);

// The memory that reading an input may take, by the size of the input as it is stored.
uint64_t import_memory_limit(uint64_t stored_size);

// Keeps only the events in this comma-separated list, in its order. A name that the profile lacks
// is an error that lists those it has.
MUST_CHECK struct error *import_select_events(struct profile *profile, const char *names);
