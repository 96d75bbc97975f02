// The fuzzers of all readers share this code, which reads the data and then puts the resulting
// profile through a writer.
#pragma once

#include "format/import/importer.h"
#include "format/pprof.h"

// Keeps a few gzipped bytes from taking seconds.
#define FUZZ_MAX_SIZE (1 << 20)

// Whatever was read has to survive being saved.
static inline void fuzz_check_profile(const struct profile *profile)
{
	CLEANUP(vec_free) struct byte_vec saved = {0};
	pprof_encode(profile, &saved);
	CLEANUP(profile_destroy) struct profile *again = profile_create(RESOLUTION_EXACT);
	CLEANUP(error_destroy)
	struct error *err = pprof_decode(saved.items, saved.count, UINT64_MAX, again);
	if (err)
		error_print(err, "error", stderr);
	if (err || again->samples.count != profile->samples.count)
		abort();
}

static inline int fuzz_importer(const struct importer *importer, const uint8_t *data, size_t size)
{
	static const uint64_t resolutions_ns[] = {RESOLUTION_NONE, RESOLUTION_EXACT, 1000000};
	CLEANUP(profile_destroy) struct profile *profile = profile_create(resolutions_ns[size % 3]);
	CLEANUP(input_destroy)
	struct input *input = input_create_from_memory(data, size, FUZZ_MAX_SIZE);
	struct import_options options = {.make_wall = size % 2, .leak = size % 5 < 2};
	struct import import = {"fuzz", NULL, input, &options, profile};
	if (!error_discard(importer->read(&import)))
		fuzz_check_profile(profile);
	return 0;
}
