// Says where one JVM keeps what is needed to walk and name its frames; object_layout.h does the
// same for its objects. hotspot.c fills it in once, and after that any thread may read it.
#pragma once

#include "symbolizer/hotspot/vmstructs.h"

// A blob's fields all lie in this many bytes from the start of its block.
#define MAX_BLOB_HEADER 512

// A "place" is a field that is a pointer in some JDKs (8 bytes) and an offset in others.
struct layout {
	int version; // 8, 11, 17...

	// Static fields.
	struct vm_field release, major_version, thread_count, interpreter, call_stub_return,
		java_heap;
	struct vm_field code_heap, code_heaps; // one of the two

	struct {
		struct vm_field table, count, name, value;
	} flags;
	struct vm_field array_length, array_data, collection_count;
	struct {
		struct vm_field memory, segment_map, segment_shift;
		struct vm_field low, high, limit; // of the first two
	} heap;
	struct {
		struct vm_field used;
		uint64_t size;	      // the blob follows
		uint64_t header_size; // up to the last field of `blob` and `nmethod`
	} block;
	struct {
		struct vm_field name, frame_words, frame_complete;
		struct vm_field code_start, code_end; // places
	} blob;
	struct {
		struct vm_field method, compile_id, tier, original_pc, stubs;
		struct vm_field verified_entry;			 // a place, from the code's start
		struct vm_field deopt_handler, deopt_mh_handler; // places
		struct vm_field pcs, pcs_end, scopes, metadata;	 // places
		struct vm_field immutable_data, immutable_size, mutable_data;
	} nmethod;
	struct {
		struct vm_field pc, scope;
		uint64_t size;
	} pc_desc;
	struct {
		struct vm_field buffer, end;
	} queue;
	struct {
		struct vm_field size, description;
	} codelet;
	struct {
		struct vm_field const_method;
	} method;
	struct {
		struct vm_field pool, flags, code_size, name, signature, words, arguments;
		uint64_t size; // the bytecodes follow
	} const_method;
	struct {
		struct vm_field holder, source_file;
		uint64_t size; // the slots follow
	} pool;
	struct {
		struct vm_field name, source_file;
	} klass;
	struct {
		struct vm_field length, body, hash;
	} symbol;
	struct {
		struct vm_field anchor, os_thread, continuation, terminated;
		struct vm_field tid, pthread;		      // of the OSThread
		struct vm_field first, next;		      // the list, if `next` exists
		struct vm_field list, list_data, list_length; // else the array
		uint64_t base_size, size;		      // of a Thread, and of a JavaThread
	} thread;
	struct {
		struct vm_field sp, pc, fp;
		struct vm_field in_call_wrapper;
	} anchor;

	// What the tables do not give. Slots are in words from the frame pointer.
	int bcp_slot, call_wrapper_slot;
	int unsigned5_bias;
	int tlab_size_argument;		  // of CollectedHeap::allocate_new_tlab, from 0
	uint64_t stub_range;		  // where a StubCodeDesc has its two addresses
	uint64_t continuation_entry_size; // 0 without virtual threads
};

// The error names what is missing or has another size.
MUST_CHECK struct error *layout_read(const struct vmstructs *tables, const struct memory *memory,
				     struct layout *ret);
