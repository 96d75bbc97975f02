// Lays out a profile's requests, distributions and pauses as rows that have the shape of pprof's
// samples: a stack, labels and a list of numbers. The pprof writer and reader call it, on the
// thread that they run on. docs/formats.md lists the numbers.
#pragma once

#include "format/pprof/message.h"

// The ids are the profile's.
struct pprof_row {
	uint32_t stack, labels;
	uint32_t second_labels; // a request's context, or the labels of a pause's late thread
	struct u64_vec *values;
};

size_t pprof_row_count(const struct profile *profile);
// Fills `row` with the profile's row of this index. The strings that its values refer to are added
// to `strings`.
void pprof_row_from(const struct profile *profile, size_t index, struct intern *strings,
		    struct pprof_row *row);
// Adds the row to the message's profile, or marks the message as malformed.
void pprof_row_add(struct pprof_message *message, const struct pprof_row *row);
