#include "format/jfr/leaks.h"

// If two calls have the same time, the free is assumed to come before the allocation.
static int compare_calls(const void *left, const void *right)
{
	const struct native_call *a = left, *b = right;
	return COMPARE(a->address, b->address) ?: COMPARE(a->sample.time_ns, b->sample.time_ns)
	       ?: COMPARE(a->sample.count, b->sample.count);
}

void jfr_leaks_drop_freed(struct jfr_leaks *leaks)
{
	VEC_SORT(&leaks->calls, compare_calls);
	struct native_call *calls = leaks->calls.items;
	size_t kept = 0;
	for (size_t i = 0; i < leaks->calls.count; i++) {
		bool is_last =
			i + 1 == leaks->calls.count || calls[i + 1].address != calls[i].address;
		leaks->saw_free |= !calls[i].sample.count;
		if (is_last && calls[i].sample.count)
			calls[kept++] = calls[i];
	}
	leaks->calls.count = leaks->earlier_count = kept;
}

void jfr_leaks_end_chunk(struct jfr_leaks *leaks)
{
	// Sorting all of them after each of many small chunks would take quadratic time.
	if (leaks->calls.count > 2 * leaks->earlier_count)
		jfr_leaks_drop_freed(leaks);
}
