#include "runtime/hotspot/stack_chunk.h"

#include "base/clock.h"
#include "symbolizer/hotspot/method.h"

#define MAX_KNOWN_CODE (1 << 15)

// Slots of an interpreted frame, in words from its frame pointer.
#define SENDER_SP_SLOT (-1)
#define METHOD_SLOT (-3)

// A return address in compiled code, or a Method.
struct chunk_code {
	uint64_t tag;
	uint32_t words;	      // of the compiled frame
	uint32_t original_pc; // in bytes from sp, if the frame is deoptimised
	bool is_deoptimised;
	struct address_range bytecodes;
};

struct cursor {
	const uint64_t *words;
	size_t count;
	size_t sp;
	size_t caller_sp; // from which a compiled frame is measured; its callee may have moved `sp`
	bool failed;
};

void chunk_walker_clear(struct chunk_walker *walker)
{
	VEC_FREE(&walker->known);
	map_clear(&walker->by_address);
}

void chunk_walker_refresh(struct chunk_walker *walker, uint64_t epoch)
{
	uint64_t now_ns = clock_monotonic_ns();
	if (walker->since_ns && epoch == walker->epoch && now_ns < walker->since_ns + NS_PER_S)
		return;
	chunk_walker_clear(walker);
	walker->epoch = epoch;
	walker->since_ns = now_ns;
	const struct hotspot *jvm = walker->cache->jvm;
	const struct layout *layout = hotspot_layout(jvm);
	uint64_t queue = hotspot_read(jvm, 0, layout->interpreter);
	walker->interpreter = (struct address_range){hotspot_read(jvm, queue, layout->queue.buffer),
						     hotspot_read(jvm, queue, layout->queue.end)};
}

// The tag is 0 if the address holds no code.
static struct chunk_code describe_code(const struct code_cache *cache, uint64_t pc)
{
	const struct layout *layout = hotspot_layout(cache->jvm);
	struct blob blob;
	if (!code_cache_find(cache, pc, &blob) || pc < blob.code_start || pc > blob.code_end)
		return (struct chunk_code){0};
	struct chunk_code code = {RAW_TAG(RAW_STUB, 0),
				  blob_field(cache, &blob, layout->blob.frame_words)};
	if (!blob.is_nmethod)
		return code;
	uint32_t id = blob_field(cache, &blob, layout->nmethod.compile_id);
	code.tag = RAW_TAG(RAW_COMPILED, RAW_JAVA_VALUE((pc - blob.address) & 0xfffffff, id));
	code.is_deoptimised =
		pc == blob_place(cache, &blob, layout->nmethod.deopt_handler, blob.address) ||
		pc == blob_place(cache, &blob, layout->nmethod.deopt_mh_handler, blob.address);
	code.original_pc = blob_field(cache, &blob, layout->nmethod.original_pc);
	return code;
}

static struct chunk_code describe_method(const struct code_cache *cache, uint64_t method)
{
	const struct hotspot *jvm = cache->jvm;
	const struct layout *layout = hotspot_layout(jvm);
	uint32_t identity = method_identity(jvm, method);
	uint64_t body = hotspot_read(jvm, method, layout->method.const_method);
	return (struct chunk_code){
		.tag = identity ? RAW_TAG(RAW_INTERPRETED, identity) : 0,
		.bytecodes = {body + layout->const_method.size,
			      hotspot_read(jvm, body, layout->const_method.code_size)},
	};
}

static struct chunk_code look_up(struct chunk_walker *walker, uint64_t address, bool is_method)
{
	uint64_t key = address << 1 | is_method;
	const union map_value *known = map_find(&walker->by_address, key);
	if (known)
		return walker->known.items[known->number];
	struct chunk_code code = is_method ? describe_method(walker->cache, address)
					   : describe_code(walker->cache, address);
	if (!code.tag)
		return code;
	if (walker->known.count == MAX_KNOWN_CODE)
		chunk_walker_clear(walker);
	map_insert(&walker->by_address, key)->number = walker->known.count;
	VEC_PUSH(&walker->known, code);
	return code;
}

static uint64_t word_at(struct cursor *cursor, size_t index)
{
	cursor->failed |= index >= cursor->count;
	return cursor->failed ? 0 : cursor->words[index];
}

static void step_interpreted(struct chunk_walker *walker, struct cursor *cursor,
			     struct raw_frames *frames)
{
	int bcp_slot = hotspot_layout(walker->cache->jvm)->bcp_slot, locals_slot = bcp_slot + 1;
	size_t fp = cursor->sp - 2 + word_at(cursor, cursor->sp - 2);
	uint64_t method = word_at(cursor, fp + METHOD_SLOT), bcp = word_at(cursor, fp + bcp_slot);
	size_t locals = fp + word_at(cursor, fp + locals_slot);
	size_t caller_sp = fp + word_at(cursor, fp + SENDER_SP_SLOT);
	struct chunk_code code = look_up(walker, method, true);
	cursor->failed |= !code.tag || fp < cursor->sp;
	if (cursor->failed)
		return;
	// Native methods have no bytecodes.
	uint64_t index = bcp - code.bytecodes.start;
	VEC_PUSH(frames,
		 {method, code.tag | RAW_JAVA_VALUE(index < code.bytecodes.size ? index : 0, 0)});
	// The chunk ends with the locals of its oldest frame.
	cursor->sp = locals + 1 >= cursor->count ? cursor->count : fp + 2;
	cursor->caller_sp = caller_sp;
}

static void step_compiled(struct chunk_walker *walker, struct cursor *cursor, uint64_t pc,
			  struct raw_frames *frames)
{
	struct chunk_code code = look_up(walker, pc, false);
	if (code.is_deoptimised) {
		pc = word_at(cursor, cursor->caller_sp + code.original_pc / 8);
		code = look_up(walker, pc, false);
	}
	size_t next_sp = cursor->caller_sp + code.words;
	cursor->failed |= !code.tag || next_sp <= cursor->sp || code.words > INT32_MAX;
	// A thread that was unmounted to wait for a monitor has a stub of the JVM as its leaf.
	if (!cursor->failed && RAW_KIND(code.tag) == RAW_COMPILED)
		VEC_PUSH(frames, {pc, code.tag});
	cursor->sp = cursor->caller_sp = next_sp;
}

bool chunk_walk(struct chunk_walker *walker, const uint64_t *words, size_t count,
		struct raw_frames *frames)
{
	struct cursor cursor = {words, count, CHUNK_WORDS_BELOW_SP, CHUNK_WORDS_BELOW_SP};
	while (!cursor.failed && cursor.sp < count) {
		uint64_t pc = words[cursor.sp - 1];
		if (pc - walker->interpreter.start < walker->interpreter.size)
			step_interpreted(walker, &cursor, frames);
		else
			step_compiled(walker, &cursor, pc, frames);
	}
	return !cursor.failed;
}
