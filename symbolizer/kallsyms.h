// Names kernel addresses by the table in /proc/kallsyms. The capture uses it for kernel frames and
// kprobes, and `smolder doctor` checks that it can be read. One thread at a time may use a table.
#pragma once

#include "base/error.h"

#include <stdint.h>

struct kallsyms;

// `path` is normally /proc/kallsyms. Hidden addresses (kptr_restrict) are an error with a remedy.
MUST_CHECK struct error *kallsyms_load(const char *path, struct kallsyms **ret);
// Gives the same errors, and reads only the first lines.
MUST_CHECK struct error *kallsyms_check(const char *path);
void kallsyms_destroy(struct kallsyms *symbols);
DEFINE_CLEANUP(kallsyms_destroy, struct kallsyms *)

// Returns the function that holds the address, or NULL. The name is valid until the next call.
const char *kallsyms_find(struct kallsyms *symbols, uint64_t address);
// Returns the whole name of the first function that starts with `prefix` and is not padding or a
// cold part, or NULL. The name is valid until the next call. Compilers add suffixes:
// finish_task_switch.isra.0.
const char *kallsyms_complete(struct kallsyms *symbols, const char *prefix);
