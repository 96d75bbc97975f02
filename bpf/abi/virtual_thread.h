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
	__u16 unused[3];
};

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

// The map `watched_threads` is the set of the virtual threads that have an open request. Its values
// are one byte, which means nothing.
struct watched_key {
	__u64 id;
	__u64 pid;
};

#define MAX_WATCHED_THREADS 4096
