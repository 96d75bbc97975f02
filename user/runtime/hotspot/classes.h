// Finds a JVM's classes by name, so that their static fields can be read through heap.h. The lists
// of classes are read without their locks, so a class that is being loaded may be missed. Only the
// thread that owns the JVM's handle may call this.
#pragma once

#include "runtime/hotspot/heap.h"

// Names are spelled as in the JVM: "java/lang/String". Each function returns a Klass, or 0.

// Finds one of the classes that the JVM itself knows and loads at its start. It takes a few dozen
// reads.
uint64_t class_find_well_known(const struct heap *heap, const char *name);

// What a search for one name has learned so far. Zero-initialise it.
struct class_search {
	uint64_t found, newest_seen;
};

// Finds a class of the boot loader, which is never unloaded. It takes three reads for each class
// that has been loaded since the last call with the same search.
uint64_t class_find_in_boot_loader(const struct heap *heap, const char *name,
				   struct class_search *search);
