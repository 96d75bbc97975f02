// Asks the kernel for the names of its own addresses, one at a time, on the capture thread. A
// profile needs some hundreds of names, and reading /proc/kallsyms would have the kernel print
// all of them, which takes longer than the rest of Smolder's start. It needs Linux 5.13.
#pragma once

#include "base/intern.h"
#include "base/map.h"

struct programs;

// Zero-initialise it, and set the first member.
struct kernel_symbols {
	const struct programs *programs;
	struct map ids_by_address; // in `names`, plus 1
	struct intern names;
};

// Chooses the program that asks, if this kernel can run it.
void kernel_symbols_choose(struct programs *programs);
bool kernel_symbols_are_available(const struct kernel_symbols *symbols);
// Returns the function that holds the address, or NULL. The name lives as long as `symbols`.
const char *kernel_symbols_find(struct kernel_symbols *symbols, uint64_t address);
void kernel_symbols_clear(struct kernel_symbols *symbols);
