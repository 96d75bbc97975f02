// Java objects, read from outside. A collector can move an object at any moment, so this is best
// effort: every field is reached through the class that the object claims to have, whatever fails
// gives 0 or NULL, and an object's address must not be kept.
#pragma once

#include "bpf/abi/heap.h"
#include "symbolizer/hotspot/hotspot.h"

struct heap;

// The error names what this JVM's tables lack; EAGAIN while it has not loaded its first classes.
// The JVM must outlive the heap.
MUST_CHECK struct error *heap_open(const struct hotspot *jvm, struct heap **ret);
void heap_destroy(struct heap *heap);
DEFINE_CLEANUP(heap_destroy, struct heap *)

const struct hotspot *heap_jvm(const struct heap *heap);
const struct heap_layout *heap_layout(const struct heap *heap);

// The object that a struct of the JVM refers to at this address: JavaThread::_threadObj, say.
uint64_t heap_root(const struct heap *heap, uint64_t address);
uint64_t heap_klass(const struct heap *heap, uint64_t object);

// A field is named with the class that declares it: "java/lang/Thread.name". Each of these gives 0
// for an object that is no instance of that class.
uint64_t heap_reference(struct heap *heap, uint64_t object, const char *field);
uint64_t heap_integer(struct heap *heap, uint64_t object, const char *field, size_t size);

// A java.lang.String as UTF-8, cut at 1,024 characters. The caller frees it.
char *heap_string(struct heap *heap, uint64_t string);
