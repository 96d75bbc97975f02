// Says where one JVM keeps what is needed to read its objects and locks. It is apart from layout.h
// because stacks can be walked without it. The heap reader calls it once for each JVM, on the
// thread that owns the JVM's handle.
#pragma once

#include "symbolizer/hotspot/vmstructs.h"

struct object_fields {
	struct vm_field oop_base, oop_shift, klass_base, klass_shift, thread_class; // static
	struct vm_field reserved, region_start, region_words, in_pause; // of the CollectedHeap
	struct vm_field super, layout_helper, pool, field_array, field_stream; // of a class
	struct vm_field mirror, loader, next_class;			       // likewise
	struct vm_field subclass, sibling;				       // likewise
	struct vm_field first_class;					       // of a loader
	struct vm_field vm_symbols; // static: the names of the fields that the JVM adds to classes
	struct {
		struct vm_field object, current_object, state, pending_monitor, waiting_monitor;
		struct vm_field stack_base, stack_size, owner_id;
		struct vm_field lock_stack, lock_stack_base, lock_stack_top;
		struct vm_field buffer, buffer_start, buffer_end;
	} thread;
	struct {
		struct vm_field object, owner, stack_locker;
	} monitor;
	bool handles; // the JVM's structs hold the address of a reference, not the reference
};

// The errors of both functions name what is missing or has another size.
MUST_CHECK struct error *object_fields_read(const struct vmstructs *tables, int version,
					    struct object_fields *ret);

struct zgc_fields {
	bool generational;
	bool in_pages; // there is no ZForwarding, and a ZPage holds its own entries
	struct vm_field globals, bad_mask, offset_mask; // the last two point to their values
	int64_t fixed_offset_mask;			// where there is no such pointer
	struct vm_field heap, page_allocator;
	struct vm_field table, map; // for generational ZGC, `table` is the page table
	struct vm_field range, range_start, alignment, entries, entry_array, length;
	uint64_t heap_size, forwarding_size;
};

// `generational_flag` is the value of -XX:ZGenerational, which only some JDKs have.
MUST_CHECK struct error *zgc_fields_read(const struct vmstructs *tables, int version,
					 bool generational_flag, struct zgc_fields *ret);
