// Knows the classes of a JVM, as far as the walker needs them: whether a word is a class at all,
// how large its objects are, and where they hold references. Only the thread that owns the JVM's
// handle may call it.
#pragma once

#include "runtime/hotspot/heap.h"

#define KLASS_CACHE_SIZE 4096

enum klass_kind {
	KLASS_INSTANCE,
	KLASS_REFERENCE_ARRAY,
	KLASS_PRIMITIVE_ARRAY,
	KLASS_MIRROR, // java.lang.Class, whose objects also hold static fields
	KLASS_CHUNK,  // StackChunk, whose objects also hold the frames of a virtual thread
};

struct reference_field {
	char *name;
	uint32_t offset;
	bool is_static;
};

struct klass {
	uint64_t address, super;
	uint64_t mirror; // the address of the reference to its java.lang.Class
	uint32_t index;	 // in the list
	uint32_t layout_helper;
	// These three are filled in when the class is first looked up.
	char *name; // as the JVM spells it
	enum klass_kind kind;
	uint32_t size_field; // the offset at which a mirror or a chunk says how large it is

	bool has_fields;
	VEC(struct reference_field) fields; // that it declares itself
};

struct klasses {
	struct heap *heap;
	uint64_t object; // java.lang.Object
	struct vm_field first_super, own_check, super_cache;
	VEC(struct klass *) list;
	struct map by_address; // NULL for some addresses that are known to be no class
	struct klass *cache[KLASS_CACHE_SIZE];
};

// Lists the classes that are loaded now. The heap must outlive the result.
MUST_CHECK struct error *klasses_create(struct heap *heap, struct klasses **ret);
void klasses_destroy(struct klasses *klasses);
DEFINE_CLEANUP(klasses_destroy, struct klasses *)

// Returns the class at an address, or NULL. With `may_read`, it also finds a class that was loaded
// after the list was made, at the price of a read for each address that it does not know.
struct klass *klasses_look_up(struct klasses *klasses, uint64_t address, bool may_read);

static inline struct klass **klasses_cache_slot(struct klasses *klasses, uint64_t address)
{
	return &klasses->cache[(address * 0x9e3779b97f4a7c15 >> 40) % KLASS_CACHE_SIZE];
}

static inline struct klass *klasses_find(struct klasses *klasses, uint64_t address, bool may_read)
{
	struct klass *cached = *klasses_cache_slot(klasses, address);
	return cached && cached->address == address ? cached
						    : klasses_look_up(klasses, address, may_read);
}

// Fills in the class's `fields`.
void klasses_read_fields(const struct klasses *klasses, struct klass *klass);

// Goes through a class and its superclasses. Hostile memory can make a loop of those.
#define KLASS_FOREACH_ANCESTOR(ancestor, klasses, first) \
	for (int depth_ = 0; !depth_;) \
		for (struct klass *ancestor = (first); ++depth_ < 256 && (ancestor); \
		     (ancestor) = klasses_find(klasses, (ancestor)->super, true))
