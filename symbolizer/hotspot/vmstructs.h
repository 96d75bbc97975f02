// Reads what a HotSpot JVM says about its own C++ types and its -XX flags: the VMStructs tables.
// hotspot.c reads them once for each JVM, and the layout files look names up in them, on the thread
// that owns the JVM's handle.
//
// Fields move between classes from one JDK to the next, so every `names` below is a list of
// aliases, of which the first that exists counts: "JavaThread::_osthread|Thread::_osthread".
#pragma once

#include "base/vec.h"
#include "symbolizer/memory.h"

struct vmstructs;

// `libjvm` is where the library's first byte is mapped. While it is being loaded, the tables can
// be absent (EAGAIN) or incomplete.
MUST_CHECK struct error *vmstructs_read(const struct memory *memory, uint64_t libjvm,
					struct vmstructs **ret);
void vmstructs_destroy(struct vmstructs *tables);
DEFINE_CLEANUP(vmstructs_destroy, struct vmstructs *)

struct vm_field {
	uint64_t offset; // of a static field: its address
	uint32_t size;	 // in bytes; 0 if the tables do not give it
	bool exists;
};

struct vm_field vmstructs_field(const struct vmstructs *tables, const char *names);
// Returns 0 for an unknown type.
uint64_t vmstructs_type_size(const struct vmstructs *tables, const char *names);
// Finds an int or a long constant. It leaves `*ret` alone if there is none.
bool vmstructs_constant(const struct vmstructs *tables, const char *names, int64_t *ret);
// Returns the address of a flag's value, or 0.
uint64_t vmstructs_flag(const struct vmstructs *tables, const char *names);

// A row of a table that fills the `struct vm_field` members of some struct.
struct vm_field_spec {
	size_t member; // its offsetof
	const char *names;
	unsigned accepts; // the sizes that the reader can handle, or'ed (2 | 4), and the bits below
	// With a `loss`, the field is optional. If the field is missing, this text ends the
	// warning, and says what the user loses.
	const char *loss;
	int since, until; // the JDKs that are expected to have it; 0 is no limit
};

#define VM_ANY_SIZE 0	// an embedded struct, or a field without a type
#define VM_OPTIONAL 256 // not in every JDK

// The error names the first field that is missing or has another size.
MUST_CHECK struct error *vmstructs_resolve(const struct vmstructs *tables,
					   const struct vm_field_spec *specs, size_t count,
					   void *ret);

// Adds a warning for each field with a `loss` that this version should have, but that is missing or
// unusable.
void vmstructs_warn_of_missing(const struct vmstructs *tables, const struct vm_field_spec *specs,
			       size_t count, int version);

// Notes that Smolder cannot read something in this JVM. A warning is not repeated. Readers share
// the tables as const, and this list is the one part that they add to.
PRINTF_LIKE(2, 3) void vmstructs_warn(const struct vmstructs *tables, const char *format, ...);
const struct string_vec *vmstructs_warnings(const struct vmstructs *tables);

// Returns the value of an integer or pointer field of the object at an address, zero-extended, or 0
// if the field is missing or cannot be read. For a static field, `object` is 0.
static inline uint64_t vm_field_read(const struct memory *memory, uint64_t object,
				     struct vm_field field)
{
	return memory_integer(memory, object + field.offset, field.size);
}
