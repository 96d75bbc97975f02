// Collects the times of the damaged windows that a query or a check of the store has met, and
// words the warning about them. The back ends fill it in, on whichever thread called the store.
#pragma once

#include "base/vec.h"

#include <stdbool.h>

struct damaged_range {
	uint64_t start_ns, end_ns;
};

// A zero-initialised struct holds no damage.
struct damage {
	VEC(struct damaged_range) windows;
	bool is_partial; // the result holds what is left of them
};

// An end that cannot be right, because it is damaged too or unknown, is ignored.
void damage_add(struct damage *damage, uint64_t start_ns, uint64_t end_ns);
// A sentence with the word "damaged", the number of windows and their first few ranges of time.
// There must be at least one window. The caller frees the text.
char *damage_describe(struct damage *damage);
void damage_clear(struct damage *damage);
#define cleanup_damage_clear damage_clear

struct damage_time {
	char text[64];
};

// The local date and time, with its zone.
struct damage_time damage_format_time(uint64_t ns);

// Whether damage_describe made this warning.
bool damage_is_warning(const char *warning);
