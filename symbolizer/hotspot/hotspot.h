// Opens one live HotSpot JVM for reading from outside, without stopping it, signalling it or
// writing into it. Every other reader of a JVM starts from this handle. The thread that opens a
// handle owns it, which in a recording is the capture thread.
#pragma once

#include "symbolizer/hotspot/layout.h"

struct hotspot;

// `libjvm` is where the first byte of libjvm.so is mapped. An error with errnum EAGAIN means that
// the JVM may still be starting: try again. Any other says why it cannot be read.
MUST_CHECK struct error *hotspot_open(struct memory memory, uint64_t libjvm, struct hotspot **ret);
void hotspot_destroy(struct hotspot *jvm);
DEFINE_CLEANUP(hotspot_destroy, struct hotspot *)

// Returns another handle of the same JVM, which reads through `memory`. Release it with free(), and
// before the first handle.
struct hotspot *hotspot_borrow(const struct hotspot *jvm, struct memory memory);

// These results live as long as the JVM's handle.
const struct memory *hotspot_memory(const struct hotspot *jvm);
const struct vmstructs *hotspot_tables(const struct hotspot *jvm);
const struct layout *hotspot_layout(const struct hotspot *jvm);
const char *hotspot_release(const struct hotspot *jvm); // "17.0.15+6", or "25.472-b08" on JDK 8

// Returns the feature release, such as 8, 11 or 17.
static inline int hotspot_version(const struct hotspot *jvm)
{
	return hotspot_layout(jvm)->version;
}

static inline uint64_t hotspot_read(const struct hotspot *jvm, uint64_t object,
				    struct vm_field field)
{
	return vm_field_read(hotspot_memory(jvm), object, field);
}

// Returns the current value of a boolean -XX flag, or false if this JVM has no such flag.
bool hotspot_flag(const struct hotspot *jvm, const char *name);

// Returns the low 32 bits of a numeric flag, or 0 if this JVM has no such flag.
uint32_t hotspot_number_flag(const struct hotspot *jvm, const char *name);

// These two return UTF-8, which the caller frees, or NULL if the address holds nothing of the kind.
char *hotspot_symbol(const struct hotspot *jvm, uint64_t symbol);
// The name is spelled as in the JVM, such as java/lang/String or [B.
char *hotspot_class_name(const struct hotspot *jvm, uint64_t klass);
