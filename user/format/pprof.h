// Encodes and decodes pprof in memory. With Smolder's additions (docs/formats.md), pprof holds
// everything in a profile, so pushes, ingest and the stores use it too. Any thread may call it on a
// profile that the thread owns.
#pragma once

#include "base/error.h"
#include "profile/model/profile.h"

// This is the version of Smolder's additions. It changes only when an older reader would misread
// them.
#define PPROF_VERSION 2

// Whether the profile has contexts, requests, distributions or pauses, which version 2 added. A
// profile without them is written as version 1, which older readers still take.
bool pprof_needs_version_2(const struct profile *profile);

// Appends the message to `out`, not gzipped (see base/gzip.h).
void pprof_encode(const struct profile *profile, struct byte_vec *out);

struct pprof_type {
	const char *name, *unit;
};

// Returns "count", "nanoseconds" or "bytes".
const char *pprof_unit_name(enum unit unit);

// The types that a receiver expects. A type without a name is left out.
struct pprof_types {
	struct pprof_type count, weight, period;
};

// Encodes a profile of one event without Smolder's additions and without times. The count comes
// before the weight.
void pprof_encode_plain(const struct profile *profile, const struct pprof_types *types,
			struct byte_vec *out);

// Adds a pprof message, gzipped or not, to `profile` at its resolution. It is safe for untrusted
// data: more than `max_size` unpacked bytes is an error (EFBIG), and so is more memory than
// import_memory_limit allows. A message that is cut off is an error too, but a message without
// samples is not. After an error the profile may hold a part of the message.
MUST_CHECK struct error *pprof_decode(const void *data, size_t size, uint64_t max_size,
				      struct profile *profile);
// Does the same, but `max_memory` limits the growth of the profile together with the message's
// index.
MUST_CHECK struct error *pprof_decode_within(const void *data, size_t size, uint64_t max_size,
					     uint64_t max_memory, struct profile *profile);
