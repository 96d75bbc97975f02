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

// The sizes in bytes that the JVM's flags decide.
struct hprof_layout {
	uint8_t header, array_header, reference;
	uint16_t alignment;
};

// A zero-initialised struct is empty.
struct hprof_sizes {
	VEC(struct hprof_object) sample;
	uint32_t sample_mask; // a page is in the sample if its hash has none of these bits
	struct hprof_object previous;
	// All objects, and those at a higher address than the object before.
	uint64_t objects, ascending;
	struct hprof_layout layout; // once it is decided
};

// Call it for each instance and array, in the order of the dump.
void hprof_sizes_observe(struct hprof_sizes *sizes, struct hprof_object object);
// Chooses the layout that explains most distances. It returns false if that is only a guess.
bool hprof_sizes_decide(struct hprof_sizes *sizes, unsigned id_size);

// Call the next three only after hprof_sizes_decide.
uint64_t hprof_size_of_object(const struct hprof_sizes *sizes, const struct hprof_class *class,
			      uint32_t length);
uint64_t hprof_size_of_all(const struct hprof_sizes *sizes, const struct hprof_class *class);
// Returns the size of the java.lang.Class object of `class`. `mirror_class` is the class
// java.lang.Class itself, or NULL.
uint64_t hprof_size_of_mirror(const struct hprof_sizes *sizes,
			      const struct hprof_class *mirror_class,
			      const struct hprof_class *class);
