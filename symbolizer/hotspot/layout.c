#include "symbolizer/hotspot/layout.h"

#define CALL_WRAPPER_SLOT "frame::entry_frame_call_wrapper_offset"
#define MAX_FRAME_SLOT 64

#define FIELD(member, ...) \
	{ \
		offsetof(struct layout, member), __VA_ARGS__ \
	}

#define NO_FILES "frames have no source files"

static const struct vm_field_spec fields[] = {
	FIELD(release, "Abstract_VM_Version::_s_vm_release", 8),
	FIELD(major_version, "Abstract_VM_Version::_vm_major_version", 4),
	FIELD(thread_count, "Threads::_number_of_threads", 4),
	FIELD(interpreter, "AbstractInterpreter::_code", 8),
	FIELD(call_stub_return, "StubRoutines::_call_stub_return_address", 8),
	FIELD(java_heap, "Universe::_collectedHeap", 8),
	FIELD(collection_count, "CollectedHeap::_total_collections", 4),

	// Without these, vmstructs.c finds no flags, and each would seem to be off.
	FIELD(flags.table, "JVMFlag::flags|Flag::flags", 8),
	FIELD(flags.count, "JVMFlag::numFlags|Flag::numFlags", 8),
	FIELD(flags.name, "JVMFlag::_name|Flag::_name", 8),
	FIELD(flags.value, "JVMFlag::_addr|Flag::_addr", VM_ANY_SIZE),

	// JDK 9 split the code cache into several heaps.
	FIELD(code_heap, "CodeCache::_heap", 8 | VM_OPTIONAL),
	FIELD(code_heaps, "CodeCache::_heaps|CodeCache::_heap", 8),
	FIELD(array_length, "GrowableArrayBase::_len|GenericGrowableArray::_len", 4),
	FIELD(array_data, "GrowableArray<int>::_data", 8),
	FIELD(heap.memory, "CodeHeap::_memory", VM_ANY_SIZE),
	FIELD(heap.segment_map, "CodeHeap::_segmap", VM_ANY_SIZE),
	FIELD(heap.segment_shift, "CodeHeap::_log2_segment_size", 4),
	FIELD(heap.low, "VirtualSpace::_low", 8),
	FIELD(heap.high, "VirtualSpace::_high", 8),
	FIELD(heap.limit, "VirtualSpace::_high_boundary", 8),
	FIELD(block.used, "HeapBlock::Header::_used", 1),

	// JDK 9 to 22 hold pointers where the others hold offsets. JDK 23 narrowed some fields.
	FIELD(blob.name, "CodeBlob::_name", 8),
	FIELD(blob.frame_words, "CodeBlob::_frame_size", 4),
	FIELD(blob.frame_complete, "CodeBlob::_frame_complete_offset", 2 | 4),
	FIELD(blob.code_start, "CodeBlob::_code_begin|CodeBlob::_code_offset", 4 | 8),
	FIELD(blob.code_end, "CodeBlob::_code_end|CodeBlob::_data_offset", 4 | 8),
	FIELD(nmethod.method, "nmethod::_method|CompiledMethod::_method", 8),
	FIELD(nmethod.compile_id, "nmethod::_compile_id", 4),
	FIELD(nmethod.tier, "nmethod::_comp_level", 1 | 4),
	FIELD(nmethod.original_pc, "nmethod::_orig_pc_offset", 4),
	FIELD(nmethod.stubs, "nmethod::_stub_offset", 4),
	FIELD(nmethod.verified_entry,
	      "nmethod::_verified_entry_point|nmethod::_verified_entry_offset", 2 | 8),
	FIELD(nmethod.deopt_handler,
	      "nmethod::_deopt_handler_offset|nmethod::_deopt_handler_entry_offset|"
	      "CompiledMethod::_deopt_handler_begin|nmethod::_deoptimize_offset",
	      4 | 8),
	FIELD(nmethod.deopt_mh_handler,
	      "nmethod::_deopt_mh_handler_offset|CompiledMethod::_deopt_mh_handler_begin|"
	      "nmethod::_deoptimize_mh_offset",
	      4 | 8, "stacks break at a deoptimised call of a method handle", 8, 25),

	// JDK 23 moved the debug information out of the code cache, and JDK 25 the metadata.
	FIELD(nmethod.immutable_data, "nmethod::_immutable_data", 8 | VM_OPTIONAL),
	FIELD(nmethod.immutable_size, "nmethod::_immutable_data_size", 4,
	      "compiled frames have no inlined methods or lines", 23),
	FIELD(nmethod.mutable_data, "CodeBlob::_mutable_data", 8 | VM_OPTIONAL),
	FIELD(nmethod.pcs, "nmethod::_scopes_pcs_offset", 4),
	FIELD(nmethod.scopes, "nmethod::_scopes_data_offset|CompiledMethod::_scopes_data_begin",
	      4 | 8),
	FIELD(pc_desc.pc, "PcDesc::_pc_offset", 4),
	FIELD(pc_desc.scope, "PcDesc::_scope_decode_offset", 4),

	FIELD(queue.buffer, "StubQueue::_stub_buffer", 8),
	FIELD(queue.end, "StubQueue::_queue_end", 4),
	FIELD(codelet.size, "InterpreterCodelet::_size", 4),
	FIELD(codelet.description, "InterpreterCodelet::_description", 8),

	FIELD(method.const_method, "Method::_constMethod", 8),
	FIELD(const_method.pool, "ConstMethod::_constants", 8),
	FIELD(const_method.flags, "ConstMethod::_flags._flags|ConstMethod::_flags", 2 | 4),
	FIELD(const_method.code_size, "ConstMethod::_code_size", 2),
	FIELD(const_method.name, "ConstMethod::_name_index", 2),
	FIELD(const_method.signature, "ConstMethod::_signature_index", 2),
	FIELD(const_method.words, "ConstMethod::_constMethod_size", 4),
	FIELD(const_method.arguments, "ConstMethod::_size_of_parameters", 2),
	FIELD(pool.holder, "ConstantPool::_pool_holder", 8),
	FIELD(pool.source_file, "ConstantPool::_source_file_name_index", 2, NO_FILES, 15),
	FIELD(klass.source_file, "InstanceKlass::_source_file_name_index", 2, NO_FILES, 8, 14),
	FIELD(klass.name, "Klass::_name", 8),
	FIELD(symbol.length, "Symbol::_length", 2),
	FIELD(symbol.body, "Symbol::_body", VM_ANY_SIZE),
	FIELD(symbol.hash, "Symbol::_hash_and_refcount|Symbol::_identity_hash", 2 | 4),

	FIELD(thread.anchor, "JavaThread::_anchor", VM_ANY_SIZE),
	FIELD(thread.os_thread, "JavaThread::_osthread|Thread::_osthread", 8),
	FIELD(thread.continuation, "JavaThread::_cont_entry", 8 | VM_OPTIONAL),
	FIELD(thread.terminated, "JavaThread::_terminated", VM_ANY_SIZE | VM_OPTIONAL),
	FIELD(thread.tid, "OSThread::_thread_id", 4),
	FIELD(thread.pthread, "OSThread::_pthread_id", 8),
	FIELD(thread.next, "JavaThread::_next", 8 | VM_OPTIONAL),
	FIELD(anchor.sp, "JavaFrameAnchor::_last_Java_sp", 8),
	FIELD(anchor.pc, "JavaFrameAnchor::_last_Java_pc", 8),
	FIELD(anchor.fp, "JavaFrameAnchor::_last_Java_fp", 8),
	FIELD(anchor.in_call_wrapper, "JavaCallWrapper::_anchor", VM_ANY_SIZE),
};

// Which section follows the PcDescs, and where the metadata begins, depends on what has moved out.
static struct error *read_sections(const struct vmstructs *tables, struct layout *layout)
{
	const struct vm_field_spec sections[] = {
		FIELD(nmethod.pcs_end,
		      layout->nmethod.immutable_data.exists ? "nmethod::_scopes_data_offset"
							    : "nmethod::_dependencies_offset",
		      4),
		FIELD(nmethod.metadata,
		      layout->nmethod.mutable_data.exists ? "CodeBlob::_relocation_size"
							  : "nmethod::_metadata_offset",
		      2 | 4),
	};
	return vmstructs_resolve(tables, sections, ARRAY_SIZE(sections), layout);
}

// The threads are a linked list up to JDK 12, and an array after it.
static struct error *read_thread_list(const struct vmstructs *tables, struct layout *layout)
{
	static const struct vm_field_spec linked[] = {
		FIELD(thread.first, "Threads::_thread_list", 8),
	};
	static const struct vm_field_spec array[] = {
		FIELD(thread.list, "ThreadsSMRSupport::_java_thread_list", 8),
		FIELD(thread.list_data, "ThreadsList::_threads", 8),
		FIELD(thread.list_length, "ThreadsList::_length", 4),
	};
	return layout->thread.next.exists
		       ? vmstructs_resolve(tables, linked, ARRAY_SIZE(linked), layout)
		       : vmstructs_resolve(tables, array, ARRAY_SIZE(array), layout);
}

static struct error *read_sizes(const struct vmstructs *tables, struct layout *layout)
{
	const struct {
		const char *type;
		uint64_t *size, limit;
	} types[] = {
		{"HeapBlock", &layout->block.size, 32},
		{"PcDesc", &layout->pc_desc.size, 64},
		{"ConstMethod", &layout->const_method.size, 256},
		{"ConstantPool", &layout->pool.size, 256},
	};
	for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
		*types[i].size = vmstructs_type_size(tables, types[i].type);
		if (!*types[i].size || *types[i].size > types[i].limit)
			return error_create("its VMStructs table gives no usable size for %s",
					    types[i].type);
	}
	return NULL;
}

// Readers copy a blob's header in one go, and take its fields from the copy.
static struct error *measure_header(struct layout *layout)
{
	for (const struct vm_field_spec *spec = fields; spec < fields + ARRAY_SIZE(fields);
	     spec++) {
		if (spec->member < offsetof(struct layout, blob) ||
		    spec->member >= offsetof(struct layout, pc_desc))
			continue;
		const struct vm_field *field = (void *)((char *)layout + spec->member);
		uint64_t end = layout->block.size + field->offset + field->size;
		if (end > MAX_BLOB_HEADER)
			return error_create("its field %s lies further out than expected",
					    spec->names);
		layout->block.header_size = MAX(layout->block.header_size, end);
	}
	return NULL;
}

static struct error *derive_from_version(const struct vmstructs *tables,
					 const struct memory *memory, struct layout *layout)
{
	// JDK 8 gives the version of HotSpot, 25, as its own.
	layout->version =
		layout->code_heap.exists ? 8 : (int)vm_field_read(memory, 0, layout->major_version);
	vmstructs_warn_of_missing(tables, fields, ARRAY_SIZE(fields), layout->version);
	layout->tlab_size_argument = layout->version < 11 ? 1 : 2;
	layout->thread.base_size = vmstructs_type_size(tables, "Thread");
	layout->thread.size = vmstructs_type_size(tables, "JavaThread");
	layout->unsigned5_bias = layout->version >= 20;
	layout->stub_range = layout->version == 8 ? 32 : 24;
	if (layout->version >= 19)
		layout->continuation_entry_size =
			vmstructs_type_size(tables, "ContinuationEntry") ?: 64;
	if (layout->version >= 25 && !vmstructs_type_size(tables, "ContinuationEntry"))
		vmstructs_warn(tables, "its VMStructs table gives no size for ContinuationEntry, "
				       "so the stacks of virtual threads may break");

	// Only the upper half of either field never changes.
	layout->symbol.hash.offset += layout->symbol.hash.size - 2;
	layout->symbol.hash.size = 2;

	// JDK 9 put the class's mirror into interpreted frames.
#ifdef __aarch64__
	layout->bcp_slot = layout->version == 8 ? -7 : -9;
	int64_t call_wrapper_slot = -8;
#else
	layout->bcp_slot = layout->version == 8 ? -7 : -8;
	int64_t call_wrapper_slot = -6;
#endif
	vmstructs_constant(tables, CALL_WRAPPER_SLOT, &call_wrapper_slot);
	if (call_wrapper_slot < -MAX_FRAME_SLOT || call_wrapper_slot > MAX_FRAME_SLOT)
		return error_create("%s is %ld, which is outside any frame", CALL_WRAPPER_SLOT,
				    call_wrapper_slot);
	layout->call_wrapper_slot = (int)call_wrapper_slot;
	return NULL;
}

struct error *layout_read(const struct vmstructs *tables, const struct memory *memory,
			  struct layout *ret)
{
	*ret = (struct layout){0};
	struct error *err = vmstructs_resolve(tables, fields, ARRAY_SIZE(fields), ret);
	err = err ?: read_sections(tables, ret);
	err = err ?: read_thread_list(tables, ret);
	err = err ?: read_sizes(tables, ret);
	err = err ?: measure_header(ret);
	return err ?: derive_from_version(tables, memory, ret);
}
