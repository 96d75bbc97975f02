// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Defines the unwind tables, which say how to find the caller of each native frame. The loader
// builds them from .eh_frame and writes them into BPF maps, and the unwinder reads them.
#pragma once

#include "bpf/abi/runtime.h"

#include <linux/types.h>

// How to find the canonical frame address (CFA), which is the caller's stack pointer.
enum rule_base {
	RULE_NONE, // try the frame pointer
	RULE_ROOT,
	RULE_SP,
	RULE_FP,
	RULE_FP_DEREF,
	RULE_SP_DEREF,
	RULE_PLT,
	RULE_SIGNAL,
	RULE_RBX = RULE_PLT, // differs from RULE_PLT by having a slot for rbx
};

// Where the return address is.
enum rule_return {
	RETURN_IN_REGISTER,
	RETURN_BELOW_CFA,
	RETURN_ABOVE_SLOT, // next to the saved frame pointer
	RETURN_IN_SLOT,	   // and the frame pointer is unchanged
};

// With RULE_NONE, the same bits say how to get from a thread's own stack to its goroutine's.
enum rule_switch {
	SWITCH_BY_FRAME_POINTER = 1,
	// The rule's offset leads from the thread pointer to Go's g, and its slot is the offset of
	// curg in Go's m.
	SWITCH_TO_GOROUTINE,
};

// A rule is 32 bits. From the top: the CFA's offset in words, signed (17 bits; for RULE_PLT, the
// byte of an entry from which a word is pushed); the slot, in words below the CFA, where the frame
// pointer is saved, or 0 (10); enum rule_return (2); enum rule_base (3). x86-64 gives the slot's
// top 3 bits to a second slot, where rbx is saved.
#define RULE_MAX_OFFSET 65535
#define RULE_MAX_SLOT 1023
#define RULE_MAX_X86_SLOT 127
#define RULE_MAX_RBX_SLOT 7
#define RULE_PACK(base, where, slot, offset) \
	((__u32)(offset) << 15 | (__u32)(slot) << 5 | (where) << 3 | (base))
#define RULE_BASE(rule) ((rule)&7)
#define RULE_RETURN(rule) ((rule) >> 3 & 3)
#define RULE_PACK_RBX(slot) ((__u32)(slot) << 12)
#define RULE_OFFSET(rule) ((__s64)((__s32)(rule) >> 15))

// A file's rules are a B-tree by address, whose nodes live in a hash map. So memory follows use,
// and nothing has to be compacted. With the map's own header a node fills a page.
#define NODE_ENTRIES 496
#define TABLE_MAX_LEVELS 3

struct table_node {
	__u32 addresses[NODE_ENTRIES]; // rising; unused ones are all ones
	__u32 values[NODE_ENTRIES];    // rules in a leaf, else node ids
	__u32 is_leaf;
};

// A mapping without a table has one of these values.
#define TABLE_ANONYMOUS 0 // generated code
#define TABLE_MISSING 1	  // a file without unwind data
#define TABLE_FIRST_NODE 2

struct mapping_entry {
	__u64 start; // all ones in an unused entry
	__u32 size;
	__u32 address; // of `start` in the table's terms
	__u32 table;   // the id of its root node
	__u32 id;
};

// Only mappings that walks have met are listed, so few processes come near this limit.
#define MAX_MAPPINGS 128

struct process_tables {
	__u64 image; // see struct message_header
	__u64 salt;  // changes with the contents, which invalidates the cached rules
	struct runtime_config runtime;
	struct mapping_entry mappings[MAX_MAPPINGS]; // by start
};

// Only a process whose threads can have contexts has one of these.
struct process_contexts {
	__u64 image;
	union runtime_context_config config;
};

// One direct-mapped cache serves every CPU and context without a lock: `check` is the key xor the
// three words, so an entry that a racing writer tore matches no key.
#define RULE_CACHE_BITS 14
// After the slots that are chosen by a hash of the key come those that are chosen by the frame's
// place on its stack. See bpf/unwind/rule_cache.h.
#define FRAME_SLOT_BITS 13
#define RULE_CACHE_SLOTS ((1 << RULE_CACHE_BITS) + (1 << FRAME_SLOT_BITS))

struct cached_rule {
	__u64 check;
	__u64 words[3];
};
