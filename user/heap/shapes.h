// Describes which references the objects of each class hold, and what those mean: a static field, a
// weak reference, the inside of a collection. The reader of a running JVM and the reader of heap
// dumps both fill it in, so both treat references alike. One thread at a time may use it.
#pragma once

#include "base/intern.h"

// What holds an object from outside the graph. An object that several kinds can reach belongs to
// the first of them.
enum root_kind {
	ROOT_STATIC,
	ROOT_THREAD,
	ROOT_CLASS, // a class itself, with its loader and its constants
	ROOT_JNI,
	ROOT_STACK,
	ROOT_JVM,
	ROOT_SOFT,
	ROOT_FINALIZER,
	ROOT_KIND_COUNT,
	ROOT_NONE = ROOT_KIND_COUNT, // a weak or phantom reference, which keeps nothing alive
};

enum shape_role {
	ROLE_PLAIN,
	ROLE_ARRAY,	 // of references
	ROLE_COLLECTION, // of java.util, or a subclass of one
	ROLE_NODE,	 // what such a collection is built of, or an array of that
	ROLE_THREAD_LOCAL_ENTRY,
};

// An object's references are its slots: first its fields, then any elements.
struct shape {
	uint32_t name; // spelled as in `alloc`
	uint32_t first_field, field_count;
	// The slots from here on are not edges. What they refer to is a root of the kind `tail`.
	uint32_t strong_count;
	uint8_t tail; // enum root_kind
	uint8_t role; // enum shape_role
	bool is_concurrent_queue;
	uint8_t queue_link; // in a node of such a queue, the slot of `next` plus one; else 0
};

struct shape_field {
	uint32_t name;	 // java/util/HashMap.table
	uint32_t offset; // where its reader finds it
	uint8_t role;	 // of the class that declares it
};

// A zero-initialised set of shapes is empty.
struct shapes {
	VEC(struct shape) list;
	VEC(struct shape_field) fields;
	struct intern names; // the id 0 is "", once there is a shape
};

void shapes_clear(struct shapes *shapes);
size_t shapes_memory(const struct shapes *shapes);

// Starts a shape and returns its index. Class names are spelled as the JVM does: java/lang/String.
uint32_t shapes_add(struct shapes *shapes, const char *class_name);
// These describe the newest shape. Name the class and each of its superclasses, each followed by
// the reference fields that it declares. The static fields of a java.lang.Class come last.
void shapes_add_ancestor(struct shapes *shapes, const char *class_name);
void shapes_add_field(struct shapes *shapes, const char *owner, const char *name, uint32_t offset);
void shapes_add_static(struct shapes *shapes, const char *owner, const char *name, uint32_t offset);

static inline const char *shapes_name(const struct shapes *shapes, uint32_t name)
{
	return intern_data(&shapes->names, name);
}

static inline const struct shape_field *shapes_field(const struct shapes *shapes,
						     const struct shape *shape, uint32_t slot)
{
	return &shapes->fields.items[shape->first_field + slot];
}
