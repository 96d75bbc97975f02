#include "format/jfr/constants.h"

#include "base/alloc.h"
#include "base/hash.h"
#include "base/text.h"
#include "format/import/names.h"
#include "profile/spelling.h"

static const struct {
	const char *description;
	enum frame_kind kind;
} kinds[] = {
	{"Interpreted", FRAME_INTERPRETED}, {"JIT compiled", FRAME_C2}, {"Inlined", FRAME_INLINED},
	{"C1 compiled", FRAME_C1},	    {"C++", FRAME_CPP},		{"Kernel", FRAME_KERNEL},
};

void jfr_constants_init(struct jfr_constants *constants, struct import *import,
			struct jfr_chunk *chunk)
{
	*constants = (struct jfr_constants){
		.import = import,
		.chunk = chunk,
		.stack_type = jfr_chunk_type(chunk, "jdk.types.StackTrace"),
		.method_type = jfr_chunk_type(chunk, "jdk.types.Method"),
		.class_type = jfr_chunk_type(chunk, "java.lang.Class"),
		.symbol_type = jfr_chunk_type(chunk, "jdk.types.Symbol"),
		.thread_type = jfr_chunk_type(chunk, "java.lang.Thread"),
		.frame_kind_type = jfr_chunk_type(chunk, "jdk.types.FrameType"),
		.state_type = jfr_chunk_type(chunk, "jdk.types.ThreadState"),
	};
	if (!constants->frame_kind_type)
		return;
	MAP_FOREACH(entry, &constants->frame_kind_type->constants)
		if (text_equals(jfr_string_at(chunk, entry->value.number), "Kernel"))
			constants->from_profiler = true;
}

void jfr_constants_clear(struct jfr_constants *constants)
{
	map_clear(&constants->stacks);
	map_clear(&constants->frames);
	map_clear(&constants->threads);
	map_clear(&constants->classes);
	map_clear(&constants->leaves);
	VEC_FREE(&constants->scratch);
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

static enum frame_kind find_kind(struct jfr_constants *constants, uint64_t id)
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

// 0 if the method is missing.
static uint32_t translate_frame(struct jfr_constants *constants, const struct jfr_record *source)
{
	struct profile *profile = constants->import->profile;
	struct jfr_record method;
	if (!jfr_find_constant(constants->chunk, constants->method_type, source->of[SLOT_METHOD],
			       &method))
		return 0;
	CLEANUP(free) char *class_name = find_class_name(constants, method.of[SLOT_TYPE]);
	CLEANUP(free) char *name = find_symbol(constants, method.of[SLOT_NAME]);
	CLEANUP(free) char *descriptor = find_symbol(constants, method.of[SLOT_DESCRIPTOR]);
	enum frame_kind kind = find_kind(constants, source->of[SLOT_TYPE]);
	struct frame frame;
	if (frame_kind_is_java(kind) && *class_name) {
		frame = frame_from_method(profile, span_of(class_name), span_of(name), kind);
		if (!text_equals(descriptor, JFR_NO_DESCRIPTOR))
			frame.signature = profile_add_string(profile, descriptor);
	} else {
		// A profiler gives native code its library as the class.
		frame = frame_from_name(profile, span_of(name));
		frame.library = profile_add_string(profile, class_name);
		if (frame.kind != FRAME_MARKER)
			frame.kind = kind;
	}
	frame.line = MAX((int32_t)source->of[SLOT_LINE], 0);
	return profile_add_frame(profile, &frame);
}

static uint32_t find_frame(struct jfr_constants *constants, const struct jfr_record *source)
{
	uint64_t identity[] = {source->of[SLOT_METHOD], source->of[SLOT_LINE],
			       source->of[SLOT_TYPE]};
	union map_value *known =
		map_insert(&constants->frames, hash_bytes(identity, sizeof(identity)));
	if (!known->number)
		known->number = translate_frame(constants, source);
	return known->number;
}

static const struct jfr_type *find_frame_type(const struct jfr_type *stack_type)
{
	VEC_FOREACH(field, &stack_type->fields)
		if (field->slot == SLOT_FRAMES && field->is_array && !field->is_constant)
			return field->type;
	return NULL;
}

static struct error *translate_stack(struct jfr_constants *constants, uint64_t id, uint32_t *ret)
{
	struct profile *profile = constants->import->profile;
	struct jfr_record stack, frame = {0};
	*ret = 0;
	if (!jfr_find_constant(constants->chunk, constants->stack_type, id, &stack))
		return NULL;
	const struct jfr_type *frame_type = find_frame_type(constants->stack_type);
	struct reader reader = jfr_chunk_at(constants->chunk, stack.of[SLOT_FRAMES]);
	uint64_t depth = frame_type ? jfr_number(&reader) : 0;
	struct error *err = import_check_depth(constants->import, depth);
	if (err)
		return err;
	struct u32_vec *frames = &constants->scratch;
	for (frames->count = 0; frames->count < depth;) {
		jfr_read_record(&reader, frame_type, &frame);
		uint32_t found = find_frame(constants, &frame);
		if (!found && constants->import->cut)
			return NULL;
		VEC_PUSH(frames, found ? found : profile_add_marker(profile, MARKER_UNKNOWN));
	}
	if (stack.of[SLOT_TRUNCATED])
		VEC_PUSH(frames, profile_add_marker(profile, MARKER_TRUNCATED));
	import_reverse_frames(frames);
	return import_add_stack(constants->import, frames, ret);
}

struct error *jfr_constants_stack(struct jfr_constants *constants, uint64_t id, uint32_t *ret)
{
	union map_value *known = map_insert(&constants->stacks, id);
	if (known->number) {
		*ret = known->number - 1;
		return NULL;
	}
	struct error *err = translate_stack(constants, id, ret);
	known->number = *ret + 1;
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
