#include "format/jfr/constants.h"

#include "base/alloc.h"
#include "base/hash.h"
#include "base/text.h"
#include "format/import/names.h"
#include "profile/model/spelling.h"

static const struct {
	const char *description;
	enum frame_kind kind;
} kinds[] = {
	{"Interpreted", FRAME_INTERPRETED}, {"JIT compiled", FRAME_C2}, {"Inlined", FRAME_INLINED},
	{"C1 compiled", FRAME_C1},	    {"C++", FRAME_CPP},		{"Kernel", FRAME_KERNEL},
};

// The id of the constant with this text, or UINT64_MAX.
static uint64_t find_id(struct jfr_chunk *chunk, const char *type_name, const char *text)
{
	const struct jfr_type *type = jfr_chunk_type(chunk, type_name);
	if (!type)
		return UINT64_MAX;
	MAP_FOREACH(entry, &type->constants)
		if (text_equals(jfr_string_at(chunk, entry->value.number), text))
			return entry->key;
	return UINT64_MAX;
}

void jfr_constants_init(struct jfr_constants *constants, struct import *import,
			struct jfr_chunk *chunk)
{
	struct map *maps[] = {&constants->frames, &constants->methods, &constants->kinds,
			      &constants->threads, &constants->classes};
	for (size_t i = 0; i < ARRAY_SIZE(maps); i++)
		map_reset(maps[i]);
	*constants = (struct jfr_constants){
		.import = import,
		.chunk = chunk,
		.stack_type = jfr_chunk_type(chunk, "jdk.types.StackTrace"),
		.method_type = jfr_chunk_type(chunk, "jdk.types.Method"),
		.class_type = jfr_chunk_type(chunk, "java.lang.Class"),
		.symbol_type = jfr_chunk_type(chunk, "jdk.types.Symbol"),
		.thread_type = jfr_chunk_type(chunk, "java.lang.Thread"),
		.frame_kind_type = jfr_chunk_type(chunk, "jdk.types.FrameType"),
		.old_object_type = jfr_chunk_type(chunk, "jdk.types.OldObject"),
		.default_state = find_id(chunk, "jdk.types.ThreadState", "STATE_DEFAULT"),
		.runnable_state = find_id(chunk, "jdk.types.ThreadState", "STATE_RUNNABLE"),
		.from_profiler = find_id(chunk, "jdk.types.FrameType", "Kernel") != UINT64_MAX,
		.frames = constants->frames,
		.methods = constants->methods,
		.kinds = constants->kinds,
		.threads = constants->threads,
		.classes = constants->classes,
		.leaves = constants->leaves,
		.names = constants->names,
		.scratch = constants->scratch,
	};
}

void jfr_constants_clear(struct jfr_constants *constants)
{
	map_clear(&constants->frames);
	map_clear(&constants->methods);
	map_clear(&constants->kinds);
	map_clear(&constants->threads);
	map_clear(&constants->classes);
	map_clear(&constants->leaves);
	map_clear(&constants->names);
	VEC_FREE(&constants->scratch);
	error_destroy(constants->err);
}

uint64_t jfr_constants_memory(const struct jfr_constants *constants)
{
	return IMPORT_SLOT_MEMORY * (constants->frames.capacity + constants->methods.capacity +
				     constants->kinds.capacity + constants->threads.capacity +
				     constants->classes.capacity + constants->leaves.capacity +
				     constants->names.capacity);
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

static uint64_t hash_symbol(struct jfr_constants *constants, uint64_t id, uint64_t seed)
{
	const char *text = jfr_find_text(constants->chunk, constants->symbol_type, id);
	return hash_seeded(text, strlen(text), seed);
}

// 0 if the method is missing. Ids change from one chunk to the next, and names do not.
static uint64_t hash_method(struct jfr_constants *constants, uint64_t id)
{
	union map_value *known = map_insert(&constants->methods, id);
	struct jfr_record method, class;
	if (known->number ||
	    !jfr_find_constant(constants->chunk, constants->method_type, id, &method))
		return known->number;
	jfr_find_constant(constants->chunk, constants->class_type, method.of[SLOT_TYPE], &class);
	uint64_t hash = hash_symbol(constants, class.of[SLOT_NAME], 0);
	hash = hash_symbol(constants, method.of[SLOT_NAME], hash);
	return known->number = hash_symbol(constants, method.of[SLOT_DESCRIPTOR], hash) | 1;
}

static enum frame_kind find_kind(struct jfr_constants *constants, uint64_t id)
{
	union map_value *known = map_insert(&constants->kinds, id);
	if (!known->number)
		known->number = translate_kind(constants, id) + 1;
	return known->number - 1;
}

// 0 if the method is missing.
static uint32_t translate_frame(struct jfr_constants *constants, const struct jfr_record *source)
{
	if (constants->err)
		return 0;
	uint64_t id = source->of[SLOT_METHOD], hash = hash_method(constants, id);
	if (!hash)
		return 0;
	enum frame_kind kind = find_kind(constants, source->of[SLOT_TYPE]);
	uint32_t line = MAX((int32_t)source->of[SLOT_LINE], 0);
	union map_value *known =
		map_insert(&constants->names, hash + jfr_mix((uint64_t)line << 8 | kind));
	if (!known->number) {
		struct jfr_record method;
		jfr_find_constant(constants->chunk, constants->method_type, id, &method);
		struct frame frame = name_frame(constants, &method, kind);
		frame.line = line;
		known->number = profile_add_frame(constants->import->profile, &frame);
		// Many methods can share one long class name, and each gets a copy of it.
		constants->err =
			import_check_memory(constants->import, jfr_constants_memory(constants));
	}
	return known->number;
}

static uint32_t find_frame(struct jfr_constants *constants, const struct jfr_record *source)
{
	uint64_t key = jfr_mix(source->of[SLOT_METHOD]) + (source->of[SLOT_LINE] << 16);
	union map_value *known =
		map_insert(&constants->frames, jfr_mix(key + source->of[SLOT_TYPE]));
	if (!known->number)
		known->number = translate_frame(constants, source);
	return known->number;
}

// The size of the usual frame, which is four numbers in at most 16 bytes, and a key for those
// bytes; or 0.
static size_t measure_frame(const struct reader *reader, uint64_t *ret_key)
{
	uint64_t words[2];
	if (reader_left(reader) < sizeof(words))
		return 0;
	memcpy(words, reader->at, sizeof(words));
	// A bit for each byte that ends a number.
	unsigned ends = 0;
	for (size_t i = 0; i < 2; i++)
		ends |= ((~words[i] & 0x8080808080808080) * 0x0002040810204081 >> 56) << 8 * i;
	// A ninth byte ends a number whatever its top bit.
	unsigned open = ~ends & 0xffff;
	open &= open >> 4;
	open &= open >> 2;
	for (int i = 0; i < 3; i++)
		ends &= ends - 1;
	if (!ends || (open & open >> 1 & open >> 2))
		return 0;
	size_t size = __builtin_ctz(ends) + 1;
	uint64_t low = size < 8 ? words[0] << (64 - 8 * size) : words[0];
	uint64_t high = size > 8 ? words[1] << (128 - 8 * size) : 0;
	*ret_key = jfr_mix(jfr_mix(low) + high + size);
	return size;
}

// Most of a recording is frames, and few of them differ, so they are known by their bytes.
static uint32_t read_frame(struct jfr_constants *constants, const struct jfr_type *type,
			   struct reader *reader)
{
	uint64_t key = 0;
	size_t size =
		type->all_numbers && type->fields.count == 4 ? measure_frame(reader, &key) : 0;
	__auto_type recent = &constants->recent_frames[key >> (64 - JFR_RECENT_FRAME_BITS)];
	if (size && recent->key == key && recent->frame) {
		reader->at += size;
		return recent->frame;
	}
	struct jfr_record source = {0};
	jfr_read_record(reader, type, &source);
	recent->key = key;
	recent->frame = find_frame(constants, &source);
	return recent->frame;
}

static const struct jfr_type *find_frame_type(const struct jfr_type *stack_type)
{
	VEC_FOREACH(field, &stack_type->fields)
		if (field->slot == SLOT_FRAMES && field->is_array && !field->is_constant)
			return field->type;
	return NULL;
}

// Appends its frames to `scratch`, root first.
static struct error *translate_stack(struct jfr_constants *constants, uint32_t offset)
{
	struct profile *profile = constants->import->profile;
	struct jfr_record stack = {0};
	struct reader reader = jfr_chunk_at(constants->chunk, offset);
	jfr_read_record(&reader, constants->stack_type, &stack);
	const struct jfr_type *frame_type = find_frame_type(constants->stack_type);
	reader = jfr_chunk_at(constants->chunk, stack.of[SLOT_FRAMES]);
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

// Each of `fresh` is a value of the stacks' `constants`, and gets the profile's stack plus 1.
static struct error *translate_stacks(struct jfr_constants *constants, union map_value **fresh,
				      size_t count)
{
	struct u32_vec *frames = &constants->scratch;
	struct intern_item batch[JFR_BATCH_SIZE];
	frames->count = 0;
	for (size_t i = 0; i < count; i++) {
		size_t start = frames->count;
		struct error *err =
			translate_stack(constants, fresh[i]->number) ?: TAKE(constants->err);
		if (err)
			return err;
		batch[i].size = (frames->count - start) * sizeof(*frames->items);
	}
	for (size_t i = 0, start = 0; i < count; start += batch[i++].size)
		batch[i].data = (const char *)frames->items + start;
	uint32_t stacks[JFR_BATCH_SIZE];
	profile_add_stacks(constants->import->profile, batch, count, stacks);
	for (size_t i = 0; i < count; i++)
		fresh[i]->number += (uint64_t)stacks[i] << 32;
	return NULL;
}

struct error *jfr_constants_stacks(struct jfr_constants *constants, const uint64_t *ids,
				   size_t count, uint32_t *ret)
{
	static const struct map none;
	const struct map *pool = constants->stack_type ? &constants->stack_type->constants : &none;
	const struct jfr_chunk *chunk = constants->chunk;
	for (size_t i = 0; i < count; i++)
		map_prefetch(pool, ids[i]);

	union map_value *known[JFR_BATCH_SIZE], *fresh[JFR_BATCH_SIZE];
	size_t fresh_count = 0;
	for (size_t i = 0; i < count; i++) {
		known[i] = map_find(pool, ids[i]);
		if (!known[i] || known[i]->number >> 32)
			continue;
		for (size_t line = 0; line < 3; line++)
			__builtin_prefetch(chunk->data.start +
					   MIN(known[i]->number + 64 * line, chunk->whole_size));
		known[i]->number |= 1ULL << 32; // the empty stack, so far
		fresh[fresh_count++] = known[i];
	}
	struct error *err = translate_stacks(constants, fresh, fresh_count);
	for (size_t i = 0; i < count; i++)
		ret[i] = known[i] ? (known[i]->number >> 32) - 1 : 0;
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
