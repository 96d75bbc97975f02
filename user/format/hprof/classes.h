// Keeps what a heap dump says about its classes: their names, their fields and how many objects
// each has. The reader of heap dumps calls it, on the thread that runs the import.
#pragma once

#include "base/map.h"
#include "heap/shapes.h"

enum hprof_type {
	HPROF_OBJECT = 2,
	HPROF_BOOLEAN = 4, // the other primitive types follow, up to HPROF_LONG
	HPROF_INT = 10,
	HPROF_LONG = 11,
};

// Arrays are counted by their length modulo this number, because that remainder decides their
// padding.
#define HPROF_LENGTH_CLASSES 256

struct hprof_field {
	uint64_t name; // the id of a string
	uint8_t type;
};

struct hprof_class {
	uint64_t id, super_id;
	const char *name; // as the JVM spells it
	bool is_dumped;	  // its record in the heap has been read
	VEC(struct hprof_field) fields;
	uint32_t static_bytes, static_references;
	uint8_t element_type; // 0 unless it is an array

	// These include the superclasses, and are known after hprof_classes_complete.
	bool is_complete;
	uint64_t primitive_bytes, references;
	// One field of a StackChunk gives the object's length. This is that field's offset plus 1.
	uint64_t length_field;

	uint32_t shape;		 // in the graph, or 0
	uint64_t objects;	 // how many
	uint64_t elements;	 // of all its arrays
	uint64_t *length_counts; // by remainder, or NULL
	// The least distance from an instance of this class to the next object, and how often that
	// distance was seen.
	uint32_t least_gap, least_gap_count;
};

// Set `id_size`, and leave the rest zero.
struct hprof_classes {
	unsigned id_size;
	struct map strings; // by id, into `texts`
	struct intern texts;
	struct map by_id;
	VEC(struct hprof_class *) list;
	struct hprof_class *primitive_arrays[HPROF_LONG + 1];
	struct hprof_class *recent[256];
	size_t other_bytes;
};

void hprof_classes_clear(struct hprof_classes *classes);
size_t hprof_classes_memory(const struct hprof_classes *classes);

// Returns the size of a value in the dump, or 0 for an unknown type.
unsigned hprof_type_size(uint8_t type, unsigned id_size);

// The strings of a dump are the JVM's symbols. Only the names of classes and fields are used.
void hprof_classes_add_string(struct hprof_classes *classes, uint64_t id, const void *text,
			      size_t size);
const char *hprof_classes_string(const struct hprof_classes *classes, uint64_t id);

// These two add the class if it is new. The second gives NULL for an unknown type.
struct hprof_class *hprof_classes_get(struct hprof_classes *classes, uint64_t id);
struct hprof_class *hprof_classes_primitive_array(struct hprof_classes *classes, uint8_t type);

// Returns false if the class or one of its superclasses has not been dumped.
bool hprof_classes_complete(const struct hprof_classes *classes, struct hprof_class *class);
void hprof_classes_count(struct hprof_classes *classes, struct hprof_class *class, uint32_t length);

// Adds the shape of a class that is complete or an array. Offsets are into an instance's record.
uint32_t hprof_classes_add_shape(const struct hprof_classes *classes,
				 const struct hprof_class *class, struct shapes *shapes);
