// Keeps the executable mappings of one process, and the tables that the unwinder gets for them. The
// process table and the walks in user space call this, on the capture thread.
#pragma once

#include "capture/process/process.h"

// Replaces whatever the region overlaps.
void mappings_add(struct processes *all, struct process *process, const struct code_region *region);
// Adds the mappings that /proc/PID/maps lists and that are not known yet.
void mappings_scan(struct processes *all, struct process *process);
void mappings_inherit(struct processes *all, struct process *child, const struct process *parent);
void mappings_clear(struct processes *all, struct process *process);

// Returns NULL if nothing is mapped there. The pointer lasts until the mappings change.
struct mapping *mappings_find(const struct process *process, uint64_t address);
// Opens the mapping's file if that has not been tried. Returns NULL for generated code, or on
// failure.
struct binary *mapping_binary(struct processes *all, struct process *process,
			      struct mapping *mapping);
// Returns whether the mapping holds code that was generated at run time.
bool mapping_is_generated(const struct mapping *mapping);

// Waits for the table of the code at `pc`. It returns false if that gives a walk nothing new.
bool mappings_load_at(struct processes *all, struct process *process, uint64_t pc);
// Marks the mappings that walks are likely to meet, so that BPF need not leave those walks to user
// space.
void mappings_want_likely(struct process *process);
// Asks for the tables of the marked mappings, and takes those that have come. It never waits.
void mappings_load_wanted(struct processes *all, struct process *process);
// Brings `process->tables` and BPF's copy up to date.
void mappings_publish(struct processes *all, struct process *process);
