// Finds what holds objects from outside the heap of a running JVM: classes, threads and their
// stacks, and JNI's global references. The reader of references calls it, on the thread that owns
// the JVM's handle.
#pragma once

#include "runtime/hotspot/objects/slots.h"

// Returns the addresses of the references that each class has to its constants. They stay the same
// while the class lives, and take several reads to find.
void roots_find_constants(const struct klasses *klasses, struct u64_vec *ret);

// Replaces the graph's roots. Call it when the graph has all objects, because any word on a stack
// that is the address of one counts as a reference.
void roots_read(const struct klasses *klasses, const struct u64_vec *constants,
		struct slot_reader *slots, struct graph *graph);
