// Decides how much memory the analysis of one heap may take, and whether a heap fits. The reader of
// a running JVM and the reader of heap dumps ask it before they allocate, on any thread.
#pragma once

#include "base/error.h"

#include <stdint.h>

#define BUDGET_DEFAULT_CAP (8ULL << 30)
#define BUDGET_VARIABLE "SMOLDER_HEAP_MEMORY"

struct budget {
	uint64_t bytes;
	bool is_short_of_memory; // the free memory set the budget, and not the cap
};

// Sets the budget to half of the memory that the host and Smolder's cgroups have to spare, and at
// most `cap`. If `cap` is 0, the cap is the value of BUDGET_VARIABLE, or else the default. It fails
// only if that variable's value is not a size.
MUST_CHECK struct error *budget_find(uint64_t cap, struct budget *ret);

struct graph_size {
	uint64_t objects;
	uint64_t slots; // fields and elements that can hold a reference
	uint64_t bytes; // of the objects
};

// Returns how much memory the graph of such a heap and its analysis take, unless the graph is
// unusually tangled.
uint64_t budget_estimate(struct graph_size size);
bool budget_allows(const struct budget *budget, struct graph_size size);
// Says that `retained` is left out, and what to do about it. Its errnum is EFBIG.
ERROR_MAKER struct error *budget_refuse(const struct budget *budget, struct graph_size size);
