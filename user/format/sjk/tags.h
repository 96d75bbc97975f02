// Keeps the sets of tags and of counters that the events of SJK's newest format refer to. Each set
// is written as changes to an earlier one. read.c calls it, on the thread that runs the import.
#pragma once

#include "format/sjk/strings.h"

// What an event stores after the id of its tags, in this order.
enum sjk_part {
	SJK_TIMESTAMP = 1,
	SJK_COUNTERS = 2,
	SJK_STACK = 4,
};

// Only the tags that Smolder reads. The texts may be NULL.
struct sjk_tags {
	unsigned parts; // enum sjk_part
	const char *thread_name, *thread_state;
};

struct sjk_counters {
	struct string_vec names; // their values come in this order
};

// Zero-initialise. The set with the id 0 is empty.
struct sjk_sets {
	VEC(struct sjk_tags) tags;
	VEC(struct sjk_counters) counters;
	size_t counter_memory;
};

// Each reads a record from after its kind, and sets the reader's `failed` on failure.
void sjk_sets_read_tags(struct sjk_sets *sets, const struct sjk_strings *strings,
			struct reader *reader);
void sjk_sets_read_counters(struct sjk_sets *sets, const struct sjk_strings *strings,
			    struct reader *reader);
// Each reads an id, and returns that set.
struct sjk_tags sjk_sets_find_tags(const struct sjk_sets *sets, struct reader *reader);
struct sjk_counters sjk_sets_find_counters(const struct sjk_sets *sets, struct reader *reader);

size_t sjk_sets_memory(const struct sjk_sets *sets);
void sjk_sets_clear(struct sjk_sets *sets);
