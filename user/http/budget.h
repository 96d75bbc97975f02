// Counts the memory that concurrent requests hold against a limit, so that a request can be refused
// before its memory is allocated. The HTTP server calls it, from any thread.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

// Set the limit, and leave the rest zero.
struct budget {
	size_t limit;
	atomic_size_t used;
};

// One request's part of a budget. Set the budget, and leave the rest zero.
struct reservation {
	struct budget *budget;
	size_t bytes;
};

// Changes the reservation's size. Growing fails, and changes nothing, if there is no room. A
// reservation of over a sixteenth of the limit must leave an eighth of it free, so that a few large
// requests cannot shut out the many small ones.
bool reservation_resize(struct reservation *reservation, size_t bytes);
void reservation_release(struct reservation *reservation);
#define cleanup_reservation_release reservation_release

// The largest reservation that an unused budget grants.
static inline size_t budget_largest(const struct budget *budget)
{
	return budget->limit - budget->limit / 8;
}
