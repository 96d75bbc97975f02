// Names the kinds of resident memory, which are the frames of the event `rss`. Its reader and the
// analysis of memory share this table. It is constant, and any thread may read it.
#pragma once

#include "profile/model/profile.h"

// Stored profiles hold these by name, never by number.
enum memory_kind {
	MEMORY_OTHER,
	MEMORY_JAVA_HEAP,
	MEMORY_HEAP_USED,
	MEMORY_HEAP_FREE,
	MEMORY_HEAP_REPEATED, // ZGC with one generation maps each page up to three times
	MEMORY_METASPACE,
	MEMORY_CODE_CACHE,
	MEMORY_STACKS,
	MEMORY_COLLECTOR,
	MEMORY_DIRECT,
	MEMORY_MALLOC,
	MEMORY_MALLOC_USED,
	MEMORY_MALLOC_FREE,
	MEMORY_FILES,
	MEMORY_SHARED,
	MEMORY_UNREAD, // what a process has gained since the agent last read it
	MEMORY_KIND_COUNT
};

const char *memory_kind_name(enum memory_kind kind);
// Returns MEMORY_KIND_COUNT for an unknown name.
enum memory_kind memory_kind_from_name(const char *name);
// Returns the kind that `kind` is a part of, or else `kind` itself.
enum memory_kind memory_kind_whole(enum memory_kind kind);

// Returns the stack of the kind. Unless `detail` is NULL, the stack ends in that text, such as a
// file's name.
uint32_t memory_kind_stack(struct profile *profile, enum memory_kind kind, const char *detail);
// Returns the innermost kind that a stack names, or MEMORY_OTHER.
enum memory_kind memory_kind_of_stack(const struct profile *profile, uint32_t stack);
