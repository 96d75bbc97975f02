// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Describes a JVM's virtual threads to BPF, and what BPF reports about one that is mounted.
// user/runtime/hotspot/virtual_layout.c fills the layout in once for each JVM, and both sides only
// read it after that.
#pragma once

#include <linux/types.h>

// All zero for a JVM that has no such class. The 16-bit members are offsets of fields.
struct virtual_layout {
	__u64 klass, chunk_klass; // VirtualThread and StackChunk
	__u16 id, name, continuation;
	__u16 tail;			      // in a Continuation
	__u16 parent, sp, bottom, words;      // in a StackChunk
	__u16 string_value, string_coder;     // in a String
	__u16 array_length, array_first_byte; // in a byte[]
	__u16 owner_id;			      // in a JavaThread, from JDK 24 on; else 0
	__u16 hash_shift;		      // of the identity hash in the mark word
	__u16 unused[2];
};

#define MARK_LOCK_BITS 3
#define MARK_UNLOCKED 1

// The hash under which a ConcurrentHashMap holds an object that has this mark word. It is 0 for a
// locked object, whose mark word may hold something else.
static inline __u32 virtual_thread_hash(const struct virtual_layout *layout, __u64 mark)
{
	__u32 hash = mark >> layout->hash_shift & 0x7fffffff;
	return (mark & MARK_LOCK_BITS) == MARK_UNLOCKED ? hash ^ hash >> 16 : 0;
}

// The return address and the frame pointer of a chunk's newest frame lie below its `sp`.
#define CHUNK_WORDS_BELOW_SP 2
#define MAX_COPIED_CHUNKS 4
#define MAX_COPIED_BYTES (14 << 10)

// The name of a mounted virtual thread, and those of its frames that are still in the heap.
struct hotspot_mounted {
	__u32 name_bytes, name_coder;
	// Newest first, and all zero if they did not fit.
	__u32 chunk_bytes[MAX_COPIED_CHUNKS];
	__u64 data[]; // the name, filled up to a whole word, and then the chunks
};

// In the map `watched_threads`, which holds the virtual threads that have an open request.
struct watched_key {
	__u64 id;
	__u64 pid;
};

struct watched_thread {
	__u64 since_ns;
	__u64 hash; // lets the runtime find the thread without a search
};

#define MAX_WATCHED_THREADS 4096
