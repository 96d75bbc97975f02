// Divides a process's address space into areas, each of one kind of memory. It starts from the
// mappings, which the kernel merges whatever they hold, and the other files of this folder claim
// what they recognise. One thread at a time may use it.
#pragma once

#include "proc/pages.h"
#include "proc/process.h"
#include "profile/model/memory_kind.h"
#include "symbolizer/memory.h"

struct area {
	uint64_t start, end;
	enum memory_kind kind; // MEMORY_OTHER until it is claimed
	const struct process_mapping *mapping;
};

// How much work one reading may do. Each search takes from it what it uses.
struct effort {
	uint64_t pages;	      // whose residence is looked up
	uint64_t misses;      // pages that may be read in vain, in search of malloc's large blocks
	uint64_t probes;      // reads in that search, in vain or not
	uint64_t free_chunks; // of malloc, that are visited
};

// The process as one reading sees it.
struct areas {
	pid_t pid;
	struct memory memory;
	struct pages pages;
	struct process_maps maps;
	struct effort effort;
	VEC(struct area) list; // by address
};

// `areas` must be cleared after a failure too.
MUST_CHECK struct error *areas_read(pid_t pid, struct effort effort, struct areas *areas);
void areas_clear(struct areas *areas);
#define cleanup_areas_clear areas_clear

// Returns the area that holds an address, or NULL. The pointer lasts until the next claim.
struct area *areas_find(const struct areas *areas, uint64_t address);
// Gives a kind to whatever is still unclaimed in the pages that this range touches.
void areas_claim(struct areas *areas, uint64_t start, uint64_t end, enum memory_kind kind);

// Returns whether the area is private memory without a file, which nobody has claimed. It accepts
// NULL.
bool area_is_unclaimed(const struct area *area);
