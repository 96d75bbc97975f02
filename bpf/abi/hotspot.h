// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Describes a HotSpot JVM to the unwinder, and defines the raw frames that the unwinder returns.
// user/runtime/hotspot/ fills in the description on the capture thread, and bpf/unwind/hotspot.h
// walks stacks by it.
#pragma once

#include "bpf/abi/heap.h"
#include "bpf/abi/virtual_thread.h"

// The kinds of raw frames; see bpf/abi/stack.h.

// The address is the pc itself. The value holds its distance from the nmethod, and the compile id.
#define RAW_COMPILED 1
// The address is the Method. The value holds the bytecode index, and the method's identity (see
// symbolizer/hotspot/method.h).
#define RAW_INTERPRETED 2
// The address is the pc, in other code that the JVM generated.
#define RAW_STUB 3
// Frames are missing here. The value is an enum java_gap.
#define RAW_GAP 4

#define RAW_JAVA_VALUE(position, identity) ((__u64)(position) << 32 | (__u32)(identity))
#define RAW_JAVA_POSITION(tag) ((tag) >> 32 & 0xfffffff)
#define RAW_JAVA_IDENTITY(tag) ((__u32)(tag))

enum java_gap {
	GAP_NATIVE, // native code without unwind data
	GAP_HEAP,   // the older frames of a virtual thread
};

#define MAX_CODE_HEAPS 8
#define MAX_SWEPT_HEAPS 3
#define BLOB_HEADER_WORDS 64

struct address_range {
	__u64 start, size;
};

struct hotspot_heap {
	struct address_range range;
	__u64 segment_map;
};

// A field of a code blob, with its offset from the start of the blob's block. A field that is 8
// bytes wide holds an address, and a narrower field holds an offset.
struct blob_field {
	__u16 offset, size;
};

// This is all zero unless the process is a JVM. It may take at most 850 bytes, so that `struct
// process_tables` fits a page. Plain numbers are offsets of fields, and slots are in bytes from the
// frame pointer.
struct hotspot_config {
	__u64 code_start, code_end;
	struct heap_layout heap;
	struct virtual_layout virtual_threads;
	struct hotspot_heap heaps[MAX_CODE_HEAPS];
	struct address_range interpreter, method_entries, call_stub, continuation_stubs;
	__u64 call_stub_return;
	__u64 collection_count; // its address
	// Up to JDK 19, the addresses of the words in which each CodeHeap keeps track of its free
	// space.
	__u64 free_space[MAX_SWEPT_HEAPS];
	__u32 starting; // while set, the ranges may still grow
	__u32 segment_shift;

	struct {
		__u32 block_size, header_size;
		struct blob_field used, name, frame_words, frame_complete, code_start, code_end;
		struct blob_field compile_id, verified_entry, stubs;
		struct blob_field deopt_handler, deopt_mh_handler, original_pc;
	} blob;
	struct {
		__u32 const_method, pool, code_size, name, bytecodes, holder, class_name;
		__u32 symbol_hash, arguments;
	} method;
	struct {
		// From the thread pointer, the JavaThread is at *(slot) or at *(*(table) + slot).
		__s32 table, slot;
		__u32 os_thread, tid, anchor, continuation;
		// Only a live JavaThread has this value at this offset. Both are 0 if unknown.
		__u32 marker, marker_value;
	} thread;
	struct {
		__u32 sp, pc, fp, in_call_wrapper;
	} anchor;
	__s32 bcp_slot, call_wrapper_slot;
	__u32 continuation_entry_size;
	__u32 epoch_shift; // a cached rule expires after at most 1 << epoch_shift nanoseconds
};

// Where a thread left Java code. All zero if it did not.
struct java_anchor {
	__u64 sp, pc, fp;
};

// What is read from the JavaThread at the moment of the sample.
struct hotspot_thread {
	__u64 address; // of the JavaThread, or 0
	struct java_anchor anchor;
	__u64 continuation; // the ContinuationEntry, while a virtual thread is mounted
};
