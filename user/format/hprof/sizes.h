// Works out how large the objects of a heap dump were. A dump gives neither the sizes nor the flags
// that decide them, but its ids are addresses, so the distance between two neighbours is a size.
// The reader of heap dumps calls it, on the thread that runs the import.
#pragma once

#include "format/hprof/classes.h"

struct hprof_object {
	uint64_t address;
	struct hprof_class *class;
	uint32_t length;
};

// What the JVM's flags made of its objects, in bytes.
struct hprof_layout {
	uint8_t header, array_header, reference;
	uint16_t alignment;
};

// Zero-initialised is empty.
struct hprof_sizes {
	VEC(struct hprof_object) sample;
	uint32_t sample_mask; // a page is in the sample if its hash has none of these bits
	struct hprof_object previous;
	uint64_t objects, ascending; // how many there were, and how many above the one before
	struct hprof_layout layout;  // once it is decided
};

// Call it for each instance and array, in the order of the dump.
void hprof_sizes_observe(struct hprof_sizes *sizes, struct hprof_object object);
// Chooses the layout that explains most distances. It returns false if that is only a guess.
bool hprof_sizes_decide(struct hprof_sizes *sizes, unsigned id_size);

// These three need that decision.
uint64_t hprof_size_of_object(const struct hprof_sizes *sizes, const struct hprof_class *class,
			      uint32_t length);
uint64_t hprof_size_of_all(const struct hprof_sizes *sizes, const struct hprof_class *class);
// Of the java.lang.Class of `class`. `mirror_class` is java.lang.Class itself, or NULL.
uint64_t hprof_size_of_mirror(const struct hprof_sizes *sizes,
			      const struct hprof_class *mirror_class,
			      const struct hprof_class *class);
