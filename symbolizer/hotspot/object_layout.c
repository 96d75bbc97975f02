#include "symbolizer/hotspot/object_layout.h"

#define FIELD(member, ...) \
	{ \
		offsetof(struct object_fields, member), __VA_ARGS__ \
	}
#define ZGC_FIELD(member, ...) \
	{ \
		offsetof(struct zgc_fields, member), __VA_ARGS__ \
	}

#define NO_OWNERS "the owners of some monitors are unknown"
#define NO_VIRTUAL "virtual threads that are not mounted are missing"
#define NO_CONTEXTS "trace ids and logging contexts are not read"
#define NO_BUFFERS "allocations are weighed less exactly if libjvm has no symbols"

static const struct vm_field_spec object_specs[] = {
	FIELD(oop_base,
	      "CompressedOops::_base|CompressedOops::_narrow_oop._base|Universe::_narrow_oop._base",
	      8),
	FIELD(oop_shift,
	      "CompressedOops::_shift|CompressedOops::_narrow_oop._shift|"
	      "Universe::_narrow_oop._shift",
	      4),
	FIELD(klass_base,
	      "CompressedKlassPointers::_base|CompressedKlassPointers::_narrow_klass._base|"
	      "Universe::_narrow_klass._base",
	      8),
	FIELD(klass_shift,
	      "CompressedKlassPointers::_shift|CompressedKlassPointers::_narrow_klass._shift|"
	      "Universe::_narrow_klass._shift",
	      4),
	FIELD(thread_class,
	      "vmClasses::_klasses[static_cast<int>(vmClassID::Thread_klass_knum)]|"
	      "SystemDictionary::_well_known_klasses[SystemDictionary::Thread_klass_knum]",
	      8),
	FIELD(reserved, "CollectedHeap::_reserved", VM_ANY_SIZE),
	FIELD(region_start, "MemRegion::_start", 8),
	FIELD(region_words, "MemRegion::_word_size", 8),
	FIELD(in_pause, "CollectedHeap::_is_stw_gc_active|CollectedHeap::_is_gc_active", 1,
	      "objects can be misread during a collection"),

	FIELD(super, "Klass::_super", 8),
	FIELD(layout_helper, "Klass::_layout_helper", 4),
	FIELD(pool, "InstanceKlass::_constants", 8),
	// JDK 21 turned the array of fields into a stream.
	FIELD(field_array, "InstanceKlass::_fields|InstanceKlass::_fieldinfo_stream", 8),
	FIELD(field_stream, "InstanceKlass::_fieldinfo_stream", 8 | VM_OPTIONAL),
	FIELD(mirror, "Klass::_java_mirror", 8, NO_VIRTUAL, 21),
	FIELD(loader, "Klass::_class_loader_data", 8, NO_VIRTUAL, 21),
	FIELD(next_class, "Klass::_next_link", 8, NO_VIRTUAL, 21),
	FIELD(first_class, "ClassLoaderData::_klasses", 8, NO_VIRTUAL, 21),
	FIELD(subclass, "Klass::_subklass", 8, NO_CONTEXTS),
	FIELD(sibling, "Klass::_next_sibling", 8, NO_CONTEXTS),
	FIELD(vm_symbols, "Symbol::_vm_symbols[0]", 8, NO_OWNERS, 24),

	FIELD(thread.object, "JavaThread::_threadObj", 8),
	FIELD(thread.current_object, "JavaThread::_vthread", 8, NO_VIRTUAL, 21),
	FIELD(thread.state, "JavaThread::_thread_state", 4),
	FIELD(thread.pending_monitor,
	      "JavaThread::_current_pending_monitor|Thread::_current_pending_monitor", 8),
	FIELD(thread.waiting_monitor,
	      "JavaThread::_current_waiting_monitor|Thread::_current_waiting_monitor", 8,
	      "thread dumps do not say what Object.wait waits on"),
	FIELD(thread.buffer, "Thread::_tlab", VM_ANY_SIZE, NO_BUFFERS),
	FIELD(thread.buffer_start, "ThreadLocalAllocBuffer::_start", 8, NO_BUFFERS),
	FIELD(thread.buffer_end, "ThreadLocalAllocBuffer::_end", 8, NO_BUFFERS),

	// JDK 21 added lock stacks, JDK 24 made a monitor's owner a thread id, and JDK 26 drops
	// locks on the stack.
	FIELD(monitor.object, "ObjectMonitor::_object", VM_ANY_SIZE),
	FIELD(monitor.owner, "ObjectMonitor::_owner", VM_ANY_SIZE, NO_OWNERS),
	FIELD(monitor.stack_locker, "ObjectMonitor::_stack_locker", 8, NO_OWNERS, 24, 25),
	FIELD(thread.stack_base, "JavaThread::_stack_base", 8, NO_OWNERS, 8, 25),
	FIELD(thread.stack_size, "JavaThread::_stack_size", 8, NO_OWNERS, 8, 25),
	FIELD(thread.owner_id, "JavaThread::_monitor_owner_id", 8, NO_OWNERS, 24),
	FIELD(thread.lock_stack, "JavaThread::_lock_stack", VM_ANY_SIZE, NO_OWNERS, 21),
	FIELD(thread.lock_stack_base, "LockStack::_base[0]", 8, NO_OWNERS, 21),
	FIELD(thread.lock_stack_top, "LockStack::_top", 4, NO_OWNERS, 21),
};

struct error *object_fields_read(const struct vmstructs *tables, int version,
				 struct object_fields *ret)
{
	*ret = (struct object_fields){.handles = version >= 16};
	vmstructs_warn_of_missing(tables, object_specs, ARRAY_SIZE(object_specs), version);
	return vmstructs_resolve(tables, object_specs, ARRAY_SIZE(object_specs), ret);
}

// JDK 11 and 12.
static const struct vm_field_spec zgc_in_pages[] = {
	ZGC_FIELD(globals, "ZGlobalsForVMStructs::_instance_p", 8),
	ZGC_FIELD(bad_mask, "ZGlobalsForVMStructs::_ZAddressWeakBadMask", 8),
	ZGC_FIELD(heap, "ZCollectedHeap::_heap", VM_ANY_SIZE),
	ZGC_FIELD(table, "ZHeap::_pagetable", VM_ANY_SIZE),
	ZGC_FIELD(map, "ZAddressRangeMapForPageTable::_map", 8),
	ZGC_FIELD(range, "ZPage::_virtual", VM_ANY_SIZE),
	ZGC_FIELD(range_start, "ZVirtualMemory::_start", 8),
	ZGC_FIELD(alignment, "ZPage::_type", 1),
	ZGC_FIELD(entries, "ZPage::_forwarding", VM_ANY_SIZE),
	ZGC_FIELD(entry_array, "ZForwardingTable::_table", 8),
	ZGC_FIELD(length, "ZForwardingTable::_size", 8),
};

// JDK 21 to 23 have both kinds of ZGC, and spell the types of this one with an X.
#define X_OR_Z(name) "X" name "|Z" name
#define GLOBAL(name) "XGlobalsForVMStructs::_X" name "|ZGlobalsForVMStructs::_Z" name

static const struct vm_field_spec zgc_single[] = {
	ZGC_FIELD(globals, X_OR_Z("GlobalsForVMStructs::_instance_p"), 8),
	ZGC_FIELD(bad_mask, GLOBAL("AddressWeakBadMask"), 8),
	ZGC_FIELD(offset_mask, GLOBAL("AddressOffsetMask"), 8),
	ZGC_FIELD(heap, X_OR_Z("CollectedHeap::_heap"), VM_ANY_SIZE),
	ZGC_FIELD(table, X_OR_Z("Heap::_forwarding_table"), VM_ANY_SIZE),
	ZGC_FIELD(map, X_OR_Z("GranuleMapForForwarding::_map"), 8),
	ZGC_FIELD(range, X_OR_Z("Forwarding::_virtual"), VM_ANY_SIZE),
	ZGC_FIELD(range_start, X_OR_Z("VirtualMemory::_start"), 8),
	ZGC_FIELD(alignment, X_OR_Z("Forwarding::_object_alignment_shift"), 8),
	ZGC_FIELD(entries, X_OR_Z("Forwarding::_entries"), VM_ANY_SIZE),
	ZGC_FIELD(length, X_OR_Z("AttachedArrayForForwarding::_length"), 4 | 8),
};

static const struct vm_field_spec zgc_generational[] = {
	ZGC_FIELD(globals, "ZGlobalsForVMStructs::_instance_p", 8),
	ZGC_FIELD(bad_mask, "ZGlobalsForVMStructs::_ZPointerLoadBadMask", 8),
	ZGC_FIELD(offset_mask, "ZGlobalsForVMStructs::_ZAddressOffsetMask", 8),
	ZGC_FIELD(heap, "ZCollectedHeap::_heap", VM_ANY_SIZE),
	ZGC_FIELD(page_allocator, "ZHeap::_page_allocator", VM_ANY_SIZE),
	ZGC_FIELD(table, "ZHeap::_page_table", VM_ANY_SIZE),
	ZGC_FIELD(range, "ZForwarding::_virtual", VM_ANY_SIZE),
	ZGC_FIELD(range_start, "ZVirtualMemory::_start", 8),
	ZGC_FIELD(alignment, "ZForwarding::_object_alignment_shift", 8),
	ZGC_FIELD(entries, "ZForwarding::_entries", VM_ANY_SIZE),
	ZGC_FIELD(length, "ZAttachedArrayForForwarding::_length", 8),
};

struct error *zgc_fields_read(const struct vmstructs *tables, int version, bool generational_flag,
			      struct zgc_fields *ret)
{
	// JDK 24 removed the ZGC with one generation, and the flag with it.
	bool generational = version >= 24 || generational_flag;
	*ret = (struct zgc_fields){
		.generational = generational,
		.in_pages = version <= 12,
		.heap_size = vmstructs_type_size(tables, "ZHeap"),
		.forwarding_size = vmstructs_type_size(tables, generational ? "ZForwarding"
									    : X_OR_Z("Forwarding")),
	};
	if (ret->in_pages) {
		if (!vmstructs_constant(tables, "ZAddressOffsetMask", &ret->fixed_offset_mask))
			return error_create(
				"its VMStructs table lacks the constant ZAddressOffsetMask");
		return vmstructs_resolve(tables, zgc_in_pages, ARRAY_SIZE(zgc_in_pages), ret);
	}
	if (!ret->forwarding_size)
		return error_create("its VMStructs table gives no size for ZForwarding");
	return generational ? vmstructs_resolve(tables, zgc_generational,
						ARRAY_SIZE(zgc_generational), ret)
			    : vmstructs_resolve(tables, zgc_single, ARRAY_SIZE(zgc_single), ret);
}
