// Counts what a JFR recording lost, and what it holds that does not reach the profile, and writes
// the warnings about both. recording.c calls it after each chunk and at the end, on the thread that
// runs the import.
#pragma once

#include "format/jfr/chunk.h"

// A zero-initialised struct is empty.
struct jfr_omissions {
	struct intern types;   // the names of types whose events had stacks, and were not read
	struct u64_vec counts; // by the id in `types`
	uint64_t other_count;  // events whose type did not fit into `types`
	uint64_t allocation_samples; // that were left out because TLAB events were on
	uint64_t lost_bytes;	     // by jdk.DataLoss
	uint64_t assumed_period_ns;  // or 0 if the recording gave its period
};

void jfr_omissions_clear(struct jfr_omissions *omissions);
// Takes over the `unread_count` of each of the chunk's types.
void jfr_omissions_add_chunk(struct jfr_omissions *omissions, struct jfr_chunk *chunk);
void jfr_omissions_warn(const struct jfr_omissions *omissions, struct import *import);
