// Reads the table of the fields that a Java class declares. heap.c finds fields by name in it, and
// the walker of the heap takes all that hold references. Only the thread that owns the JVM's handle
// may call it.
#pragma once

#include "symbolizer/hotspot/hotspot.h"
#include "symbolizer/hotspot/object_layout.h"

struct declared_field {
	// The addresses of the pointers to two Symbols, or 0.
	uint64_t name_slot, signature_slot;
	uint32_t offset;
	bool is_static;
	bool is_injected; // the JVM has added it, and its name is among the JVM's own symbols
};

DEFINE_VEC(declared_field_vec, struct declared_field)

// Appends none if the table cannot be read.
void fields_read(const struct hotspot *jvm, const struct object_fields *layout, uint64_t klass,
		 struct declared_field_vec *ret);
// Returns the field's name, which the caller frees, or NULL if it cannot be read.
char *field_name(const struct hotspot *jvm, const struct declared_field *field);
// Returns the first letter of the field's signature, such as 'I', 'L' or '[', or 0 if it has none.
char field_type(const struct hotspot *jvm, const struct declared_field *field);
