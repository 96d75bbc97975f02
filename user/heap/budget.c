#include "heap/budget.h"

#include "base/spare_memory.h"
#include "base/units.h"

#include <errno.h>

// A node takes 12 bytes in the graph and 24 in the search for dominators. The rest allows every
// second node one reference that goes against the order of that search.
#define BYTES_PER_OBJECT 40
#define BYTES_PER_SLOT 4
// The set of addresses has a bit for every 8 bytes, and half as much again for their ranks.
#define HEAP_BYTES_PER_BYTE 42
#define FIXED_BYTES (8 << 20)
// Nodes and slots are numbered with 32 bits.
#define MAX_ITEMS 4000000000ULL

struct error *budget_find(uint64_t cap, struct budget *ret)
{
	const char *asked = getenv(BUDGET_VARIABLE);
	if (!cap && asked) {
		struct error *err = size_parse(asked, &cap);
		if (err)
			return error_wrap(err, BUDGET_VARIABLE);
	} else if (!cap) {
		cap = BUDGET_DEFAULT_CAP;
	}
	uint64_t share = spare_memory_read("") / 2;
	*ret = (struct budget){MIN(cap, share), share < cap};
	return NULL;
}

uint64_t budget_estimate(struct graph_size size)
{
	return FIXED_BYTES + BYTES_PER_OBJECT * size.objects + BYTES_PER_SLOT * size.slots +
	       size.bytes / HEAP_BYTES_PER_BYTE;
}

static bool is_countable(struct graph_size size)
{
	return size.objects <= MAX_ITEMS && size.slots <= MAX_ITEMS;
}

bool budget_allows(const struct budget *budget, struct graph_size size)
{
	return is_countable(size) && budget_estimate(size) <= budget->bytes;
}

struct error *budget_refuse(const struct budget *budget, struct graph_size size)
{
	const char *start = "`retained` is left out, and only the classes are counted";
	struct error *err;
	if (!is_countable(size)) {
		err = error_create("%s: the heap has more than %s objects or references", start,
				   count_format(MAX_ITEMS).text);
	} else if (budget_allows(budget, size)) {
		err = error_create("%s: the references of %s objects do not fit the limit of %s",
				   start, count_format(size.objects).text,
				   size_format(budget->bytes).text);
	} else {
		err = error_create("%s: %s objects need about %s of memory, and the limit is %s",
				   start, count_format(size.objects).text,
				   size_format(budget_estimate(size)).text,
				   size_format(budget->bytes).text);
	}
	err->errnum = EFBIG;
	if (!is_countable(size))
		return err;
	if (budget->is_short_of_memory)
		return error_hint(
			err,
			"the limit is half of the memory that is free here; free some memory, or "
			"convert a heap dump on a larger machine");
	return error_hint(err, "set " BUDGET_VARIABLE " to a larger size; Smolder still takes no "
			       "more than half of the free memory");
}
