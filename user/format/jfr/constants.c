#include "format/jfr/constants.h"

#include "base/alloc.h"
#include "base/hash.h"
#include "base/text.h"
#include "format/import/names.h"
#include "profile/model/spelling.h"

// Marks a value in the pool of stacks whose upper 32 bits are the id of a stack in the profile. No
// offset in a chunk has this bit.
#define TRANSLATED (1ULL << 31)
_Static_assert(IMPORT_MAX_BLOCK_SIZE <= TRANSLATED, "offsets must stay below the mark");

static const struct {
	const char *description;
	enum frame_kind kind;
} kinds[] = {
	{"Interpreted", FRAME_INTERPRETED}, {"JIT compiled", FRAME_C2}, {"Inlined", FRAME_INLINED},
	{"C1 compiled", FRAME_C1},	    {"C++", FRAME_CPP},		{"Kernel", FRAME_KERNEL},
};

// Returns the id of the constant with this text, or UINT64_MAX.
static uint64_t find_id(struct jfr_chunk *chunk, const char *type_name, const char *text)
{
	const struct jfr_type *type = jfr_chunk_type(chunk, type_name);
	if (!type)
		return UINT64_MAX;
	MAP_FOREACH(entry, &type->constants)
		if (text_equals(jfr_string_at(chunk, (uint32_t)entry->value.number), text))
			return entry->key;
	return UINT64_MAX;
}

// Many methods share a class, a name or a descriptor, so each symbol is hashed once for each chunk.
static uint64_t hash_symbol(struct jfr_constants *constants, uint64_t id)
{
	union map_value *known = map_insert(&constants->symbols, id);
	if (!known->number) {
		const char *text = jfr_find_text(constants->chunk, constants->symbol_type, id);
		known->number = hash_bytes(text, strlen(text)) | 1;
	}
	return known->number;
}

// Notes the hash of each method's names under the method's id. Returns false at the first id that
// named another method in an earlier chunk.
static bool add_methods(struct jfr_constants *constants)
{
	const struct jfr_type *type = constants->method_type;
	if (!type)
		return true;
	struct jfr_record method = {0}, class;
	MAP_FOREACH(entry, &type->constants) {
		struct reader reader =
			jfr_chunk_at(constants->chunk, (uint32_t)entry->value.number);
		jfr_read_record(&reader, type, &method);
		jfr_find_constant(constants->chunk, constants->class_type, method.of[SLOT_TYPE],
				  &class);
		uint64_t hash = jfr_mix(hash_symbol(constants, class.of[SLOT_NAME]));
		hash = jfr_mix(hash + hash_symbol(constants, method.of[SLOT_NAME]));
		hash = jfr_mix(hash + hash_symbol(constants, method.of[SLOT_DESCRIPTOR])) | 1;
		union map_value *known = map_insert(&constants->methods, entry->key);
		if (known->number && known->number != hash)
			return false;
		known->number = hash;
	}
	return true;
}

// Hashes all that gives the bytes of a stack their meaning, apart from the methods.
static uint64_t hash_layout(struct jfr_constants *constants)
{
	const struct byte_vec *metadata = &constants->chunk->metadata;
	uint64_t hash = hash_bytes(metadata->items, metadata->count);
	const struct jfr_type *type = constants->frame_kind_type;
	if (!type)
		return hash;
	MAP_FOREACH(entry, &type->constants) {
		const char *text = jfr_find_text(constants->chunk, type, entry->key);
		hash += hash_seeded(text, strlen(text), entry->key);
	}
	return hash;
}

// The chunks of one JVM keep the ids of their methods, so a frame or a stack with the same bytes as
// in an earlier chunk needs no second translation. That does not hold where `cat` has joined the
// recordings of two JVMs, or where a chunk lacks methods.
static void keep_or_forget_translations(struct jfr_constants *constants)
{
	uint64_t layout = hash_layout(constants);
	if (layout == constants->layout && !constants->lacked_method && !constants->import->cut &&
	    add_methods(constants))
		return;
	constants->layout = layout;
	constants->lacked_method = false;
	constants->saw_truncated = false;
	map_reset(&constants->methods);
	map_reset(&constants->kinds);
	map_reset(&constants->stacks);
	memset(constants->recent_frames, 0, sizeof(constants->recent_frames));
	add_methods(constants);
}

void jfr_constants_init(struct jfr_constants *constants, struct import *import,
			struct jfr_chunk *chunk)
{
	constants->import = import;
	constants->chunk = chunk;
	constants->stack_type = jfr_chunk_type(chunk, "jdk.types.StackTrace");
	constants->method_type = jfr_chunk_type(chunk, "jdk.types.Method");
	constants->class_type = jfr_chunk_type(chunk, "java.lang.Class");
	constants->symbol_type = jfr_chunk_type(chunk, "jdk.types.Symbol");
	constants->thread_type = jfr_chunk_type(chunk, "java.lang.Thread");
	constants->frame_kind_type = jfr_chunk_type(chunk, "jdk.types.FrameType");
	constants->old_object_type = jfr_chunk_type(chunk, "jdk.types.OldObject");
	constants->default_state = find_id(chunk, "jdk.types.ThreadState", "STATE_DEFAULT");
	constants->runnable_state = find_id(chunk, "jdk.types.ThreadState", "STATE_RUNNABLE");
	constants->from_profiler = find_id(chunk, "jdk.types.FrameType", "Kernel") != UINT64_MAX;
	map_reset(&constants->symbols);
	map_reset(&constants->threads);
	map_reset(&constants->classes);
	keep_or_forget_translations(constants);
}

void jfr_constants_clear(struct jfr_constants *constants)
{
	map_clear(&constants->stacks);
	map_clear(&constants->methods);
	map_clear(&constants->kinds);
	map_clear(&constants->symbols);
	map_clear(&constants->threads);
	map_clear(&constants->classes);
	map_clear(&constants->leaves);
	map_clear(&constants->names);
	VEC_FREE(&constants->scratch);
	error_destroy(constants->err);
}

uint64_t jfr_constants_memory(const struct jfr_constants *constants)
{
	return IMPORT_SLOT_MEMORY * (constants->stacks.capacity + constants->symbols.capacity +
				     constants->methods.capacity + constants->kinds.capacity +
				     constants->threads.capacity + constants->classes.capacity +
				     constants->leaves.capacity + constants->names.capacity);
}

// The caller frees it.
static char *find_symbol(struct jfr_constants *constants, uint64_t id)
{
	return xstrdup(jfr_find_text(constants->chunk, constants->symbol_type, id));
}

static char *find_class_name(struct jfr_constants *constants, uint64_t id)
{
	struct jfr_record class;
	if (!jfr_find_constant(constants->chunk, constants->class_type, id, &class))
		return xstrdup("");
	return find_symbol(constants, class.of[SLOT_NAME]);
}

static enum frame_kind translate_kind(struct jfr_constants *constants, uint64_t id)
{
	const char *description = jfr_find_text(constants->chunk, constants->frame_kind_type, id);
	enum frame_kind kind = FRAME_NATIVE;
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (text_equals(kinds[i].description, description))
			kind = kinds[i].kind;
	// A JDK does not tell C1 from C2, and its "Native" is a Java method.
	if (!constants->from_profiler && (kind == FRAME_C2 || kind == FRAME_NATIVE))
		return FRAME_JAVA;
	return kind;
}

static struct frame name_frame(struct jfr_constants *constants, const struct jfr_record *method,
			       enum frame_kind kind)
{
	struct profile *profile = constants->import->profile;
	CLEANUP(free) char *class_name = find_class_name(constants, method->of[SLOT_TYPE]);
	CLEANUP(free) char *name = find_symbol(constants, method->of[SLOT_NAME]);
	if (frame_kind_is_java(kind) && *class_name) {
		struct frame frame =
			frame_from_method(profile, span_of(class_name), span_of(name), kind);
		const char *descriptor = jfr_find_text(constants->chunk, constants->symbol_type,
						       method->of[SLOT_DESCRIPTOR]);
		if (!text_equals(descriptor, JFR_NO_DESCRIPTOR))
			frame.signature = profile_add_string(profile, descriptor);
		return frame;
	}
	// A profiler gives native code its library as the class.
	struct frame frame = frame_from_name(profile, span_of(name));
	frame.library = profile_add_string(profile, class_name);
	if (frame.kind != FRAME_MARKER)
		frame.kind = kind;
	return frame;
}

static enum frame_kind find_kind(struct jfr_constants *constants, uint64_t id)
{
	union map_value *known = map_insert(&constants->kinds, id);
	if (!known->number)
		known->number = translate_kind(constants, id) + 1;
	return known->number - 1;
}

// Returns 0 if the method is missing.
static uint32_t translate_frame(struct jfr_constants *constants, const struct jfr_record *source)
{
	if (constants->err)
		return 0;
	uint64_t id = source->of[SLOT_METHOD];
	const union map_value *hash = map_find(&constants->methods, id);
	if (!hash)
		return 0;
	enum frame_kind kind = find_kind(constants, source->of[SLOT_TYPE]);
	uint32_t line = MAX((int32_t)source->of[SLOT_LINE], 0);
	union map_value *known =
		map_insert(&constants->names, hash->number + jfr_mix((uint64_t)line << 8 | kind));
	if (!known->number) {
		struct jfr_record method;
		if (!jfr_find_constant(constants->chunk, constants->method_type, id, &method))
			return 0;
		struct frame frame = name_frame(constants, &method, kind);
		frame.line = line;
		known->number = profile_add_frame(constants->import->profile, &frame);
		// Many methods can share one long class name, and each gets a copy of it.
		constants->err =
			import_check_memory(constants->import, jfr_constants_memory(constants));
	}
	return known->number;
}

// Returns the size of a frame of four numbers in 9 to 16 bytes, and a hash of those bytes. It
// returns 0 for any other frame.
static size_t measure_long_frame(const struct reader *reader, uint64_t *ret_key)
{
	uint64_t words[2];
	if (reader_left(reader) < sizeof(words))
		return 0;
	memcpy(words, reader->at, sizeof(words));
	// This gathers a bit for each byte that ends a number.
	unsigned ends = 0;
	for (size_t i = 0; i < 2; i++)
		ends |= ((~words[i] & 0x8080808080808080) * 0x0002040810204081 >> 56) << 8 * i;
	// A ninth byte ends a number even if its top bit is set, and `ends` would miss that.
	unsigned open = ~ends & 0xffff;
	open &= open >> 4;
	open &= open >> 2;
	for (int i = 0; i < 3; i++)
		ends &= ends - 1;
	if (!ends || (open & open >> 1 & open >> 2))
		return 0;
	size_t size = __builtin_ctz(ends) + 1;
	*ret_key = jfr_mix(jfr_mix(words[0]) + (words[1] << (128 - 8 * size)) + size);
	return size;
}

// Returns the size of a frame of four numbers, and a key for its bytes. It returns 0 if the frame
// has to be decoded to find its end.
static size_t measure_frame(const struct reader *reader, uint64_t *ret_key)
{
	uint64_t ends, word = jfr_peek_word(reader, &ends);
	for (int i = 0; i < 3; i++)
		ends &= ends - 1;
	if (!ends)
		return measure_long_frame(reader, ret_key);
	*ret_key = (word & (ends ^ (ends - 1))) * 0x9e3779b97f4a7c15;
	return __builtin_ctzll(ends) / 8 + 1;
}

__attribute__((noinline)) static uint32_t
decode_frame(struct jfr_constants *constants, const struct jfr_type *type, struct reader *reader)
{
	struct jfr_record source;
	source.of[SLOT_METHOD] = source.of[SLOT_LINE] = source.of[SLOT_TYPE] = 0;
	jfr_read_record(reader, type, &source);
	return translate_frame(constants, &source);
}

// Most of a recording is frames, and few of them differ, so a frame is looked up by its bytes. Two
// frames can share a set of the cache without pushing each other out.
static uint32_t read_frame(struct jfr_constants *constants, const struct jfr_type *type,
			   struct reader *reader)
{
	uint64_t key = 0;
	size_t size =
		type->all_numbers && type->fields.count == 4 ? measure_frame(reader, &key) : 0;
	struct jfr_recent_frames *set =
		&constants->recent_frames[key >> (64 - JFR_RECENT_FRAME_BITS)];
	size_t way = set->keys[1] == key;
	if (size && set->keys[way] == key && set->frames[way]) {
		reader->at += size;
		return set->frames[way];
	}
	struct reader copy = *reader; // so that the caller's reader can stay in registers
	uint32_t frame = decode_frame(constants, type, &copy);
	*reader = copy;
	constants->lacked_method |= !frame;
	if (size)
		*set = (struct jfr_recent_frames){{key, set->keys[0]}, {frame, set->frames[0]}};
	return frame;
}

static const struct jfr_type *find_frame_type(const struct jfr_type *stack_type)
{
	VEC_FOREACH(field, &stack_type->fields)
		if (field->slot == SLOT_FRAMES && field->is_array && !field->is_constant)
			return field->type;
	return NULL;
}

// Appends the frames of the stack at this offset to `scratch`, root first.
static struct error *translate_stack(struct jfr_constants *constants, uint32_t offset)
{
	struct profile *profile = constants->import->profile;
	struct jfr_record stack;
	stack.of[SLOT_FRAMES] = stack.of[SLOT_TRUNCATED] = 0;
	struct reader header = jfr_chunk_at(constants->chunk, offset);
	jfr_read_record(&header, constants->stack_type, &stack);
	const struct jfr_type *frame_type = find_frame_type(constants->stack_type);
	struct reader reader = jfr_chunk_at(constants->chunk, stack.of[SLOT_FRAMES]);
	uint64_t depth = frame_type ? jfr_number(&reader) : 0;
	depth = MIN(depth, UINT32_MAX);
	bool truncated = stack.of[SLOT_TRUNCATED];
	struct error *err = import_check_depth(constants->import, depth + truncated);
	if (err)
		return err;

	VEC_RESERVE(&constants->scratch, depth + truncated);
	uint32_t *frames = constants->scratch.items + constants->scratch.count;
	constants->saw_truncated |= truncated;
	if (truncated)
		*frames++ = profile_add_marker(profile, MARKER_TRUNCATED);
	for (size_t i = depth; i--;) {
		uint32_t found = read_frame(constants, frame_type, &reader);
		if (!found && constants->import->cut)
			return NULL;
		frames[i] = found ? found : profile_add_marker(profile, MARKER_UNKNOWN);
	}
	constants->scratch.count += depth + truncated;
	return NULL;
}

// A stack of the chunk that no event has used before.
struct fresh_stack {
	union map_value *value; // in the pool of stacks
	uint32_t offset, size;
	uint64_t hash; // of its bytes
};

static void mark_translated(union map_value *value, uint32_t stack)
{
	value->number = (uint64_t)stack << 32 | TRANSLATED;
}

static struct error *translate_stacks(struct jfr_constants *constants,
				      const struct fresh_stack *fresh, size_t count)
{
	struct u32_vec *frames = &constants->scratch;
	struct intern_item batch[JFR_BATCH_SIZE];
	frames->count = 0;
	for (size_t i = 0; i < count; i++) {
		size_t start = frames->count;
		struct error *err =
			translate_stack(constants, fresh[i].offset) ?: TAKE(constants->err);
		if (err)
			return err;
		batch[i].size = (frames->count - start) * sizeof(*frames->items);
	}
	for (size_t i = 0, start = 0; i < count; start += batch[i++].size)
		batch[i].data = (const char *)frames->items + start;
	uint32_t stacks[JFR_BATCH_SIZE];
	profile_add_stacks(constants->import->profile, batch, count, stacks);
	for (size_t i = 0; i < count; i++) {
		mark_translated(fresh[i].value, stacks[i]);
		map_insert(&constants->stacks, fresh[i].hash)->number = stacks[i];
	}
	return NULL;
}

// Marks the stacks whose bytes were translated before, and moves the others to the front. Returns
// how many others there are.
static size_t reuse_stacks(struct jfr_constants *constants, struct fresh_stack *fresh, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		fresh[i].hash =
			hash_bytes(constants->chunk->data.start + fresh[i].offset, fresh[i].size);
		map_prefetch(&constants->stacks, fresh[i].hash);
	}
	size_t left = 0;
	for (size_t i = 0; i < count; i++) {
		const union map_value *known = map_find(&constants->stacks, fresh[i].hash);
		if (known)
			mark_translated(fresh[i].value, known->number);
		else
			fresh[left++] = fresh[i];
	}
	return left;
}

struct error *jfr_constants_stacks(struct jfr_constants *constants, const uint64_t *ids,
				   size_t count, uint32_t *ret)
{
	static const struct map none;
	const struct map *pool = constants->stack_type ? &constants->stack_type->constants : &none;
	for (size_t i = 0; i < count; i++)
		map_prefetch(pool, ids[i]);

	union map_value *values[JFR_BATCH_SIZE];
	struct fresh_stack fresh[JFR_BATCH_SIZE];
	size_t fresh_count = 0;
	for (size_t i = 0; i < count; i++) {
		union map_value *value = values[i] = map_find(pool, ids[i]);
		if (!value || value->number & TRANSLATED)
			continue;
		struct fresh_stack stack = {value, value->number, value->number >> 32};
		for (size_t line = 0; line < 3; line++)
			__builtin_prefetch(constants->chunk->data.start + stack.offset +
					   MIN(64 * line, stack.size));
		mark_translated(value, 0); // so that a batch has each stack once
		fresh[fresh_count++] = stack;
	}
	struct error *err =
		translate_stacks(constants, fresh, reuse_stacks(constants, fresh, fresh_count));
	for (size_t i = 0; i < count; i++)
		ret[i] = values[i] ? values[i]->number >> 32 : 0;
	return err;
}

uint32_t jfr_constants_add_class(struct jfr_constants *constants, uint32_t stack, uint64_t class_id)
{
	struct profile *profile = constants->import->profile;
	union map_value *class = map_insert(&constants->classes, class_id);
	if (!class->number) {
		CLEANUP(free) char *source = find_class_name(constants, class_id);
		if (!*source)
			return stack;
		CLEANUP(free) char *name = spelling_class(source);
		class->number = profile_add_frame_text(
			profile, &(struct frame_text){.name = name, .kind = FRAME_CLASS});
	}
	union map_value *known = map_insert(&constants->leaves, class->number << 32 | stack);
	if (!known->number) {
		struct stack callers = profile_stack(profile, stack);
		struct u32_vec *frames = &constants->scratch;
		frames->count = 0;
		VEC_APPEND(frames, callers.frames, callers.depth);
		VEC_PUSH(frames, class->number);
		known->number = profile_add_stack(profile, frames->items, frames->count);
	}
	return known->number;
}

uint32_t jfr_constants_thread_labels(struct jfr_constants *constants, uint64_t id)
{
	union map_value *known = map_insert(&constants->threads, id);
	struct jfr_record thread;
	if (known->number)
		return known->number - 1;
	jfr_find_constant(constants->chunk, constants->thread_type, id, &thread);
	const char *name = jfr_string_at(constants->chunk, thread.of[SLOT_NAME]);
	if (!*name)
		name = jfr_string_at(constants->chunk, thread.of[SLOT_OS_NAME]);
	uint32_t labels = profile_set_label(constants->import->profile, 0, LABEL_THREAD, name);
	// A virtual thread has only Java's id.
	uint64_t tid = thread.of[SLOT_ID] ? thread.of[SLOT_ID] : thread.of[SLOT_JAVA_ID];
	if (tid)
		labels = import_set_number_label(constants->import, labels, LABEL_TID, tid);
	known->number = labels + 1;
	return labels;
}
