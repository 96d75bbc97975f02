#include "format/jfr/pools.h"

#include "base/hash.h"
#include "base/text.h"
#include "format/import/span.h"
#include "format/jfr/schema.h"

// This is above any tid, and fits in the 32 bits that jfrconv reads.
#define FIRST_MADE_UP_THREAD_ID (1 << 30)

// jfrconv knows these by number.
enum {
	KIND_INTERPRETED,
	KIND_COMPILED,
	KIND_INLINED,
	KIND_NATIVE,
	KIND_CPP,
	KIND_KERNEL,
	KIND_C1
};

static const char *const kind_names[] = {
	"Interpreted", "JIT compiled", "Inlined", "Native", "C++", "Kernel", "C1 compiled",
};

static const uint8_t kinds[FRAME_KIND_COUNT] = {
	[FRAME_NATIVE] = KIND_NATIVE,	[FRAME_CPP] = KIND_CPP,
	[FRAME_KERNEL] = KIND_KERNEL,	[FRAME_INTERPRETED] = KIND_INTERPRETED,
	[FRAME_C1] = KIND_C1,		[FRAME_C2] = KIND_COMPILED,
	[FRAME_INLINED] = KIND_INLINED, [FRAME_JAVA] = KIND_COMPILED,
	[FRAME_STUB] = KIND_NATIVE,	[FRAME_CLASS] = KIND_NATIVE,
	[FRAME_MARKER] = KIND_NATIVE,	[FRAME_PYTHON] = KIND_NATIVE,
};

static const char *const state_names[] = {
	[JFR_STATE_DEFAULT] = "STATE_DEFAULT",
	[JFR_STATE_RUNNABLE] = "STATE_RUNNABLE",
	[JFR_STATE_SLEEPING] = "STATE_SLEEPING",
};

// Moves `entry` into the pool.
static uint32_t add_entry(struct jfr_pools *pools, struct intern *pool)
{
	size_t size = pools->entry.count;
	pools->entry.count = 0;
	return intern_add(pool, pools->entry.items, size) + pools->first_id;
}

// Where `cat` has joined two recordings, the JDK assumes that an id of the first recording has the
// same meaning in the second. So each profile starts its ids at a different number.
void jfr_pools_init(struct jfr_pools *pools, const struct profile *profile)
{
	uint64_t hash = profile->start_ns + profile->samples.count;
	const struct intern *sets[] = {&profile->strings, &profile->stacks};
	for (size_t i = 0; i < ARRAY_SIZE(sets); i++)
		VEC_FOREACH(item, &sets[i]->items)
			hash = hash_seeded(item->data, item->size, hash);
	*pools = (struct jfr_pools){profile, .first_id = 1 + hash % (1 << 27)};
	// The JDK (17 to 25) reads the first UTF-8 string of a chunk as null if it is empty, and
	// jfrconv takes symbols in no other encoding.
	jfr_put_string(&pools->entry, JFR_NO_DESCRIPTOR);
	add_entry(pools, &pools->symbols);
}

void jfr_pools_clear(struct jfr_pools *pools)
{
	intern_clear(&pools->symbols);
	intern_clear(&pools->classes);
	intern_clear(&pools->methods);
	intern_clear(&pools->stacks);
	intern_clear(&pools->threads);
	map_clear(&pools->taken_thread_ids);
	map_clear(&pools->known_stacks);
	map_clear(&pools->known_threads);
	VEC_FREE(&pools->thread_ids);
	VEC_FREE(&pools->method_of);
	VEC_FREE(&pools->entry);
}

static uint32_t add_symbol(struct jfr_pools *pools, struct span text)
{
	jfr_put_bytes(&pools->entry, text.at, text.length);
	return add_entry(pools, &pools->symbols);
}

static uint32_t add_class(struct jfr_pools *pools, struct span name)
{
	uint32_t symbol = add_symbol(pools, name);
	JFR_PUT_NUMBERS(&pools->entry, 0, symbol, 0, 0);
	return add_entry(pools, &pools->classes);
}

// Turns a name such as java.lang.String[] back into [Ljava/lang/String; and adds that class.
static uint32_t add_object_class(struct jfr_pools *pools, struct span name)
{
	static const char *const primitives[] = {"Bbyte", "Cchar", "Ddouble", "Ffloat",
						 "Iint",  "Jlong", "Sshort",  "Zboolean"};
	CLEANUP(vec_free) VEC(char) text = {0};
	while (span_take_suffix(&name, "[]"))
		VEC_PUSH(&text, '[');
	bool is_array = text.count;
	for (size_t i = 0; is_array && i < ARRAY_SIZE(primitives); i++) {
		if (span_equals(name, primitives[i] + 1)) {
			VEC_PUSH(&text, *primitives[i]);
			return add_class(pools, (struct span){text.items, text.count});
		}
	}
	VEC_APPEND(&text, "L", is_array);
	for (size_t i = 0; i < name.length; i++)
		VEC_PUSH(&text, name.at[i] == '.' ? '/' : name.at[i]);
	VEC_APPEND(&text, ";", is_array);
	return add_class(pools, (struct span){text.items, text.count});
}

// Native code has its library as the class.
static uint32_t add_method(struct jfr_pools *pools, uint32_t frame_id)
{
	struct frame_text frame = profile_frame_text(pools->profile, frame_id);
	struct span name = span_of(frame.name), class_name = span_of(frame.library);
	const char *descriptor = JFR_NO_DESCRIPTOR;
	if (frame_kind_is_java(frame.kind)) {
		// --lines and --sig add to the name, and may add dots.
		const char *dot = memrchr(name.at, '.', strcspn(name.at, "(:"));
		class_name = span_between(name.at, dot ? dot : name.at);
		name = span_between(dot ? dot + 1 : name.at, span_end(name));
		if (*frame.signature == '(' && !strpbrk(frame.signature, " ,."))
			descriptor = frame.signature;
	}
	uint32_t class = add_class(pools, class_name), name_symbol = add_symbol(pools, name);
	uint32_t descriptor_symbol = add_symbol(pools, span_of(descriptor));
	JFR_PUT_NUMBERS(&pools->entry, class, name_symbol, descriptor_symbol, 0, false);
	return add_entry(pools, &pools->methods);
}

static uint32_t add_stack(struct jfr_pools *pools, struct stack stack)
{
	const struct profile *profile = pools->profile;
	bool truncated = stack.depth > 1 &&
			 text_equals(profile_frame_name(profile, *stack.frames), MARKER_TRUNCATED);
	VEC_EXTEND(&pools->method_of, intern_count(&profile->frames));
	uint32_t *method_of = pools->method_of.items;
	for (size_t i = truncated; i < stack.depth; i++)
		if (!method_of[stack.frames[i]])
			method_of[stack.frames[i]] = add_method(pools, stack.frames[i]);
	JFR_PUT_NUMBERS(&pools->entry, truncated, stack.depth - truncated);
	for (size_t i = stack.depth; i-- > truncated;) {
		const struct frame *frame = profile_frame(profile, stack.frames[i]);
		JFR_PUT_NUMBERS(&pools->entry, method_of[stack.frames[i]], frame->line, 0,
				kinds[frame->kind]);
	}
	return add_entry(pools, &pools->stacks);
}

struct jfr_stack_ids jfr_pools_stack(struct jfr_pools *pools, uint32_t stack_id, bool split_class)
{
	union map_value *known =
		map_insert(&pools->known_stacks, (uint64_t)stack_id << 1 | split_class);
	if (!known->number) {
		const struct profile *profile = pools->profile;
		struct stack stack = profile_stack(profile, stack_id);
		uint32_t leaf = stack.depth > 1 ? stack.frames[stack.depth - 1] : 0;
		uint64_t class = 0;
		if (split_class && profile_frame(profile, leaf)->kind == FRAME_CLASS) {
			class = add_object_class(pools, span_of(profile_frame_name(profile, leaf)));
			stack.depth--;
		}
		known->number = class << 32 | add_stack(pools, stack);
	}
	return (struct jfr_stack_ids){known->number, known->number >> 32};
}

uint64_t jfr_pools_thread(struct jfr_pools *pools, uint32_t labels)
{
	union map_value *known = map_insert(&pools->known_threads, labels);
	if (known->number)
		return known->number;
	const char *name = profile_label(pools->profile, labels, LABEL_THREAD);
	const char *digits = profile_label(pools->profile, labels, LABEL_TID);
	uint64_t tid = 0;
	if (!digits || !span_to_number(span_of(digits), 10, &tid) || tid >= FIRST_MADE_UP_THREAD_ID)
		tid = 0;
	for (int i = 0; i < 2; i++) { // as the system and as Java know it
		jfr_put_string(&pools->entry, name ? name : "");
		jfr_put_number(&pools->entry, tid);
	}
	size_t index = add_entry(pools, &pools->threads) - pools->first_id;
	if (index == pools->thread_ids.count) {
		// jfrconv shows the constant's id as the tid. A thread may have had several names.
		bool usable = tid && !map_insert(&pools->taken_thread_ids, tid)->number++;
		VEC_PUSH(&pools->thread_ids,
			 usable ? tid : FIRST_MADE_UP_THREAD_ID + pools->first_id + index);
	}
	known->number = pools->thread_ids.items[index];
	return known->number;
}

static void put_names(struct byte_vec *out, enum jfr_type_id type, const char *const *names,
		      size_t count)
{
	JFR_PUT_NUMBERS(out, type, count);
	for (size_t i = 0; i < count; i++) {
		jfr_put_number(out, i);
		jfr_put_string(out, names[i]);
	}
}

void jfr_pools_put(const struct jfr_pools *pools, struct byte_vec *out)
{
	const struct {
		enum jfr_type_id type;
		const struct intern *constants;
		const uint64_t *ids;
	} all[] = {
		{TYPE_THREAD, &pools->threads, pools->thread_ids.items},
		{TYPE_STACK, &pools->stacks},
		{TYPE_METHOD, &pools->methods},
		{TYPE_CLASS, &pools->classes},
		{TYPE_SYMBOL, &pools->symbols},
	};
	// The JDK refuses a pool without constants.
	size_t pool_count = 2;
	for (size_t i = 0; i < ARRAY_SIZE(all); i++)
		pool_count += intern_count(all[i].constants) > 0;
	jfr_put_number(out, pool_count);
	put_names(out, TYPE_FRAME_KIND, kind_names, ARRAY_SIZE(kind_names));
	put_names(out, TYPE_THREAD_STATE, state_names, ARRAY_SIZE(state_names));
	for (size_t i = 0; i < ARRAY_SIZE(all); i++) {
		const struct intern *constants = all[i].constants;
		if (intern_count(constants))
			JFR_PUT_NUMBERS(out, all[i].type, intern_count(constants));
		for (size_t k = 0; k < intern_count(constants); k++) {
			jfr_put_number(out, all[i].ids ? all[i].ids[k] : pools->first_id + k);
			VEC_APPEND(out, intern_data(constants, k), intern_size(constants, k));
		}
	}
}
