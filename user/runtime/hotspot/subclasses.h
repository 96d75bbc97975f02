// Finds loaded classes through the JVM's class hierarchy, which every JDK from 8 on exports. The
// JVM puts a new class at the head of its superclass's list, so two reads tell whether there is
// any. Only the thread that owns the JVM's handle may call this module.
#pragma once

#include "runtime/hotspot/heap.h"

#define SUBCLASS_BOOKMARKS 32
// Classes with longer names are skipped.
#define SUBCLASS_MAX_NAME 200

// Remembers how much of the list of one class's direct subclasses has been visited. Set `parent`,
// and leave the rest zero.
struct subclass_cursor {
	uint64_t parent;
	// Some of the classes visited, newest first. There are several because any can be unloaded.
	struct subclass_bookmark {
		uint64_t klass, name, sibling;
	} bookmarks[SUBCLASS_BOOKMARKS];
	size_t count;
};

// Returns the Klass of java.lang.Object.
uint64_t subclasses_root(const struct heap *heap);

// Visits the direct subclasses that have been loaded since the last call, newest first, at two
// reads each. After an unloading, it can visit a class again. Names are spelled as the JVM does.
void subclasses_visit_new(const struct heap *heap, struct subclass_cursor *cursor,
			  void (*visit)(void *context, uint64_t klass, const char *name),
			  void *context);
