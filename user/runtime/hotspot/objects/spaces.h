// Lists the parts of a JVM's heap that hold objects, whichever collector it has. Each collector is
// a `struct collector_type` with a row in spaces.c. The walker calls this module, on the thread
// that owns the JVM's handle.
#pragma once

#include "runtime/hotspot/heap.h"
#include "runtime/hotspot/objects/g1_marks.h"

// In the order in which they are read.
enum space_age {
	SPACE_OLD, // its objects may stay in place through a collection
	SPACE_SURVIVOR,
	SPACE_EDEN,
	SPACE_AGE_COUNT
};

// Objects lie one after the other from `start` up to `top`.
struct space {
	uint64_t start, top;
	// Below this address, an object counts only if it has its bit in the bitmap at `marks`.
	uint64_t marked_top, marks;
	uint64_t identity;  // if the collector has one: it changes when the space is used anew
	uint32_t alignment; // of its objects, or 0 for the usual one
	enum space_age age;
	bool has_one_object;
};

struct space_list {
	VEC(struct space) spaces; // by address, and none is empty
	bool is_moving;		  // a concurrent collector is moving objects now
};

// If the moment is the same before and after some reads, and is not in a pause, no object has moved
// in between.
struct heap_moment {
	uint64_t collections, full_collections;
	uint64_t marks; // the bitmap that is in force
	bool in_pause;
};

// Where the collector's structs keep what is needed. Each collector fills in its own.
struct space_fields {
	struct vm_field bottom, top; // of a space, region or page
	struct vm_field young, old, eden, from, to, old_space;
	struct vm_field manager, table, regions, region_count, state;
	struct vm_field range, range_start, range_end, range_size, sequence, references;
};

struct spaces {
	const struct hotspot *jvm;
	struct heap *heap;
	const struct collector_type *collector;
	struct space_fields fields;
	struct g1_marks marks;
	uint64_t address;     // of the CollectedHeap
	uint64_t start, end;  // no object lies outside
	uint64_t offset_mask; // of ZGC, else 0
	uint64_t safepoints;  // the address of their count, if that stands in for the collections'
};

struct collector_type {
	const char *name, *flag;
	// Its old spaces are regions, which it can empty and fill again without a full collection.
	bool has_regions;
	// Why its heap cannot be read exactly, as the end of a sentence; or NULL.
	const char *inexactness;
	struct error *(*open)(struct spaces *spaces);
	void (*list)(const struct spaces *spaces, struct space_list *list);
};

extern const struct collector_type serial_collector, parallel_collector, g1_collector,
	shenandoah_collector, z_collector;

#define SPACE_FIELD(member, ...) \
	{ \
		offsetof(struct space_fields, member), __VA_ARGS__ \
	}

// The heap must outlive the result. The error names a collector or a field that is unknown.
MUST_CHECK struct error *spaces_open(struct heap *heap, struct spaces *ret);
// Replaces what the list holds.
void spaces_list(const struct spaces *spaces, struct space_list *list);
struct heap_moment spaces_moment(const struct spaces *spaces);

// Returns NULL if the address lies in no space.
const struct space *space_list_find(const struct space_list *list, uint64_t address);

// ZGC can map the heap three times. This gives an address as the spaces have it.
static inline uint64_t spaces_normalize(const struct spaces *spaces, uint64_t address)
{
	return spaces->offset_mask && address ? spaces->start | (address & spaces->offset_mask)
					      : address;
}
