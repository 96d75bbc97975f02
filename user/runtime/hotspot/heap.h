// Reads Java objects from outside, for thread names, locks and thread dumps. Only the thread that
// owns the JVM's handle may call it.
//
// A reference is followed to where the collector has moved its object. But the object can move
// again at any moment, so every field is reached through the class that the object claims to have,
// whatever fails gives 0 or NULL, and an object's address must not be kept.
#pragma once

#include "bpf/abi/heap.h"
#include "symbolizer/hotspot/hotspot.h"
#include "symbolizer/hotspot/object_layout.h"

struct heap;

// The error names what this JVM's tables lack; EAGAIN while it has not loaded its first classes.
// The JVM must outlive the heap.
MUST_CHECK struct error *heap_open(const struct hotspot *jvm, struct heap **ret);
void heap_destroy(struct heap *heap);
DEFINE_CLEANUP(heap_destroy, struct heap *)

const struct hotspot *heap_jvm(const struct heap *heap);
const struct heap_layout *heap_layout(const struct heap *heap);
const struct object_fields *heap_fields(const struct heap *heap);

// If the epoch is the same before and after some reads, and is not in a pause, no new collection
// has disturbed those reads.
struct heap_epoch {
	uint64_t number;
	bool in_pause; // a collection has stopped the world, and references can lead anywhere
};

struct heap_epoch heap_epoch(const struct heap *heap);

static inline bool heap_is_undisturbed(const struct heap *heap, struct heap_epoch since)
{
	struct heap_epoch now = heap_epoch(heap);
	return !since.in_pause && !now.in_pause && now.number == since.number;
}

// Returns the object that a struct of the JVM refers to at this address: JavaThread::_threadObj,
// say.
uint64_t heap_root(const struct heap *heap, uint64_t address);
// Returns the object behind a reference of `size` bytes that the caller has read.
uint64_t heap_follow(const struct heap *heap, uint64_t reference, size_t size);
// Returns whether a reference in a JavaThread's own structures, such as its lock stack, is to this
// object. The concurrent collectors leave those stale while the thread sleeps.
bool heap_thread_refers_to(const struct heap *heap, uint64_t reference, uint64_t object);
// Gives the addresses at which the object behind such a reference can be, and returns how many.
#define MAX_REFERENCE_CANDIDATES 3
size_t heap_thread_reference(const struct heap *heap, uint64_t reference,
			     uint64_t ret[MAX_REFERENCE_CANDIDATES]);
uint64_t heap_klass(const struct heap *heap, uint64_t object);
bool heap_is_instance(const struct heap *heap, uint64_t object, const char *class_name);

// A field is named with the class that declares it: "java/lang/Thread.name". Each of these gives 0
// for an object that is no instance of that class.
uint32_t heap_offset(struct heap *heap, uint64_t object, const char *field);
uint64_t heap_reference(struct heap *heap, uint64_t object, const char *field);
uint64_t heap_integer(struct heap *heap, uint64_t object, const char *field, size_t size);
// Returns the offset of a field in the instances of this class, or 0. Unlike heap_offset, it is not
// cached.
uint32_t heap_field_offset(const struct heap *heap, uint64_t klass, const char *field);
// Does the same for the bare name of a field that this class itself declares.
uint32_t heap_declared_offset(const struct heap *heap, uint64_t klass, const char *name);
// Returns the object that a field at this address refers to.
uint64_t heap_reference_at(const struct heap *heap, uint64_t address);

// A static field of a class from classes.h. Its offset is 0 if the class has no such field, and
// stays the same as long as the class lives.
struct static_field {
	uint64_t klass;
	uint32_t offset;
};

struct static_field heap_find_static(const struct heap *heap, uint64_t klass, const char *name);
uint64_t heap_static_reference(const struct heap *heap, struct static_field field);
uint64_t heap_static_integer(const struct heap *heap, struct static_field field, size_t size);

// An array of references. Anything else has the length 0.
struct heap_array {
	uint64_t elements;
	uint32_t length;
};

struct heap_array heap_array(const struct heap *heap, uint64_t array);
uint64_t heap_element(const struct heap *heap, struct heap_array array, uint32_t index);
// Returns where every array has its length.
uint32_t heap_array_length_offset(const struct heap *heap);

// A java.lang.String as UTF-8, cut at 1,024 characters. The caller frees it.
char *heap_string(struct heap *heap, uint64_t string);
