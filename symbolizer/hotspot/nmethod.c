#include "symbolizer/hotspot/nmethod.h"

#include "base/alloc.h"
#include "symbolizer/hotspot/unsigned5.h"

#define MAX_SECTION_BYTES (4 << 20)

static bool read_section(const struct hotspot *jvm, uint64_t start, uint64_t end,
			 struct byte_vec *bytes)
{
	if (end - start > MAX_SECTION_BYTES)
		return false;
	bytes->count = bytes->capacity = end - start;
	bytes->items = xmalloc(bytes->count + 1);
	return !bytes->count || memory_read(hotspot_memory(jvm), bytes->items, bytes->count, start);
}

static uint32_t desc_field(struct reader desc, struct vm_field field)
{
	reader_seek(&desc, field.offset);
	return reader_le(&desc, field.size);
}

static void parse_records(const struct layout *layout, const struct byte_vec *descs,
			  struct nmethod *nmethod)
{
	struct reader reader = reader_over(descs->items, descs->count);
	while (reader_left(&reader) >= layout->pc_desc.size) {
		struct reader desc = reader_slice(&reader, layout->pc_desc.size);
		struct pc_record record = {desc_field(desc, layout->pc_desc.pc),
					   desc_field(desc, layout->pc_desc.scope)};
		// The first is a sentinel before the code.
		if ((int32_t)record.offset >= 0)
			VEC_PUSH(&nmethod->records, record);
	}
}

static bool read_debug_information(const struct code_cache *cache, const struct blob *blob,
				   struct nmethod *nmethod)
{
	const struct layout *layout = hotspot_layout(cache->jvm);
	bool moved_out = layout->nmethod.immutable_data.exists;
	uint64_t base =
		moved_out ? blob_field(cache, blob, layout->nmethod.immutable_data) : blob->address;
	uint64_t descs_start = blob_place(cache, blob, layout->nmethod.pcs, base);
	uint64_t descs_end = blob_place(cache, blob, layout->nmethod.pcs_end, base);
	uint64_t scopes_start = blob_place(cache, blob, layout->nmethod.scopes, base);
	uint64_t scopes_end =
		moved_out ? blob_place(cache, blob, layout->nmethod.immutable_size, base)
			  : descs_start;
	uint64_t metadata_base = layout->nmethod.mutable_data.exists
					 ? blob_field(cache, blob, layout->nmethod.mutable_data)
				 : moved_out ? blob->code_end
					     : blob->address;
	nmethod->metadata = blob_place(cache, blob, layout->nmethod.metadata, metadata_base);

	CLEANUP(vec_free) struct byte_vec descs = {0};
	if (!read_section(cache->jvm, descs_start, descs_end, &descs) ||
	    !read_section(cache->jvm, scopes_start, scopes_end, &nmethod->scopes))
		return false;
	parse_records(layout, &descs, nmethod);
	return true;
}

struct nmethod *nmethod_read(const struct code_cache *cache, const struct blob *blob)
{
	const struct layout *layout = hotspot_layout(cache->jvm);
	if (!blob->is_nmethod)
		return NULL;
	int16_t frame_complete = (int16_t)blob_field(cache, blob, layout->blob.frame_complete);
	CLEANUP(nmethod_destroy) struct nmethod *nmethod = xmalloc(sizeof(*nmethod));
	*nmethod = (struct nmethod){
		.address = blob->address,
		.code_start = blob->code_start,
		.body_start = MAX(frame_complete, 0),
		.compile_id = blob_field(cache, blob, layout->nmethod.compile_id),
		.tier = (int)blob_field(cache, blob, layout->nmethod.tier),
		.method = blob_field(cache, blob, layout->nmethod.method),
		.unsigned5_bias = layout->unsigned5_bias,
	};
	// Up to JDK 19 a dead nmethod lingers, without its method.
	if (!nmethod->method || (nmethod->tier && !read_debug_information(cache, blob, nmethod)) ||
	    !nmethod_is_alive(cache, nmethod))
		return NULL;
	return TAKE(nmethod);
}

void nmethod_destroy(struct nmethod *nmethod)
{
	if (!nmethod)
		return;
	VEC_FREE(&nmethod->records);
	VEC_FREE(&nmethod->scopes);
	free(nmethod);
}

// A freed block often keeps its contents, so the segment map has to agree too.
bool nmethod_is_alive(const struct code_cache *cache, const struct nmethod *nmethod)
{
	const struct layout *layout = hotspot_layout(cache->jvm);
	struct blob blob;
	return code_cache_find(cache, nmethod->address, &blob) && blob.is_nmethod &&
	       blob.address == nmethod->address &&
	       blob_field(cache, &blob, layout->nmethod.compile_id) == nmethod->compile_id &&
	       blob_field(cache, &blob, layout->nmethod.method) == nmethod->method;
}

// A return address has a record of its own. An interrupted pc follows the instruction that took
// the time, so the same search serves both.
static uint32_t find_scope(const struct nmethod *nmethod, uint64_t offset)
{
	size_t low = 0, high = nmethod->records.count;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (nmethod->records.items[middle].offset < offset)
			low = middle + 1;
		else
			high = middle;
	}
	return low < nmethod->records.count ? nmethod->records.items[low].scope : 0;
}

size_t nmethod_scopes(const struct nmethod *nmethod, uint64_t pc, struct scope scopes[MAX_SCOPES])
{
	uint64_t offset = pc - nmethod->code_start;
	uint32_t position = offset < nmethod->body_start ? 0 : find_scope(nmethod, offset);
	struct reader reader = reader_over(nmethod->scopes.items, nmethod->scopes.count);
	size_t count = 0;
	for (; position; count++) {
		reader_seek(&reader, position);
		position = unsigned5_read(&reader, nmethod->unsigned5_bias);
		// Both count from 1; a bytecode of 0 stands for the method's entry.
		uint64_t method = unsigned5_read(&reader, nmethod->unsigned5_bias);
		uint32_t bytecode = unsigned5_read(&reader, nmethod->unsigned5_bias);
		if (!method || reader.failed || count == MAX_SCOPES)
			return 0;
		scopes[count] = (struct scope){nmethod->metadata + 8 * (method - 1),
					       bytecode ? bytecode - 1 : 0};
	}
	return count;
}
