// Tests Flight Recorder's format 0.9, on files that are written here from random samples whose
// stacks are known.
#include "base/vec.h"
#include "support/folded.h"
#include "support/formats.h"

enum {
	BOOLEAN = 0,
	U1 = 2,
	INT = 5,
	U4,
	LONG,
	U8,
	UTF8 = 11,
	STRING,
	STRUCTS = 15
};

enum {
	THREADS = 7,
	STACKS = 9,
	CLASSES,
	METHODS = 32,
	SYMBOLS,
	FRAME_TYPES = 47
};

enum {
	SAMPLE = 60,
	MONITOR,
	SOCKET,
	SETTING,
	SLEEP
};

#define STACK_COUNT 4
#define START_MS 1400000000000

static void put(struct byte_vec *out, int size, uint64_t value)
{
	while (size--)
		VEC_PUSH(out, value >> 8 * size);
}

// Each digit of `sizes` is the size in bytes of one of the numbers.
#define PUT(out, sizes, ...) \
	for (size_t i_ = 0; i_ < strlen(sizes); i_++) \
	put(out, (sizes)[i_] - '0', ((uint64_t[]){__VA_ARGS__})[i_])

static void put_utf8(struct byte_vec *out, const char *text)
{
	put(out, 2, strlen(text));
	VEC_APPEND(out, text, strlen(text));
}

static void put_utf16(struct byte_vec *out, const char *text)
{
	put(out, 4, strlen(text));
	while (*text)
		put(out, 2, (uint8_t)*text++);
}

static void add_event(struct byte_vec *chunk, uint32_t type, struct byte_vec *body)
{
	PUT(chunk, "44", body->count + 8, type);
	VEC_APPEND(chunk, body->items, body->count);
	VEC_FREE(body);
}

static const struct field {
	const char *name;
	int kind, pool, inner;
} structs[][5] = {
	{{"name", UTF8}},
	{{"truncated", BOOLEAN}, {"frames", STRUCTS, 0, 2}},
	{{"method", U8, METHODS}, {"line", INT}, {"type", U1, FRAME_TYPES}},
	{{"class", U8, CLASSES}, {"name", U8, SYMBOLS}},
	{{"name", U8, SYMBOLS}},
	{{"sampledThread", U4, THREADS}, {"stackTrace", U8, STACKS}},
	{{"klass", U8, CLASSES}, {"address", U8, 6}},
	{{"port", INT}, {"address", STRING}, {"host", STRING}},
	{{"period", LONG, 3}, {"enabled", BOOLEAN}, {"id", INT}},
	{{0}},
};

static const struct {
	int id;
	const char *name;
	int layout, flag; // an event has a start, a thread and a stack; a pool has this kind of key
} events[] = {{SAMPLE, "vm/prof/execution_sample", 5},
	      {MONITOR, "java/monitor_enter", 6, true},
	      {SOCKET, "java/socket_read", 7, true},
	      {SETTING, "recordings/recording_setting", 8},
	      {SLEEP, "java/thread_sleep", 9, true}},
  pools[] = {{THREADS, "Thread", 0, U4},      {STACKS, "StackTrace", 1, U8},
	     {METHODS, "Method", 3, U8},      {CLASSES, "Class", 4, U8},
	     {SYMBOLS, "UTFConstant", 0, U8}, {FRAME_TYPES, "FrameType", 0, U1}};

// A tick is a microsecond.
static void add_description(struct byte_vec *chunk)
{
	struct byte_vec out = {0};
	PUT(&out, "4422244", 1, 1, 0, 0, 0, 0, ARRAY_SIZE(structs));
	for (size_t i = 0; i < ARRAY_SIZE(structs); i++) {
		size_t count = 0;
		while (structs[i][count].name)
			count++;
		put(&out, 4, count);
		for (const struct field *field = structs[i]; field->name; field++) {
			put_utf8(&out, field->name);
			PUT(&out, "2211444", 0, 0, 0, field->kind, field->pool, field->inner, 0);
		}
	}
	put(&out, 4, ARRAY_SIZE(events));
	for (size_t i = 0; i < ARRAY_SIZE(events); i++) {
		PUT(&out, "422", events[i].id, 0, 0);
		put_utf8(&out, events[i].name);
		PUT(&out, "3144", events[i].flag * 0x010101, 0, events[i].layout, 0);
	}
	put(&out, 4, ARRAY_SIZE(pools));
	for (size_t i = 0; i < ARRAY_SIZE(pools); i++) {
		put(&out, 4, pools[i].id);
		put_utf8(&out, pools[i].name);
		PUT(&out, "214", 0, pools[i].flag, pools[i].layout);
	}
	PUT(&out, "88888", START_MS, START_MS + 10000, 0, 1000000, 0);
	add_event(chunk, 0, &out);
}

// Stack N is m1 calling m2 and so on up to mN. The same keys serve both halves of the recording.
static void add_checkpoint(struct byte_vec *chunk, uint64_t ticks, const char *thread,
			   const char *class)
{
	struct byte_vec out = {0};
	PUT(&out, "88444", ticks, 0, THREADS, 1, 4100);
	put_utf8(&out, thread);
	PUT(&out, "441", FRAME_TYPES, 1, 0);
	put_utf8(&out, "Interpreted");
	PUT(&out, "4488448", CLASSES, 1, 70, 100, SYMBOLS, STACK_COUNT + 1, 100);
	put_utf8(&out, class);
	for (int i = 1; i <= STACK_COUNT; i++) {
		put(&out, 8, i);
		put_utf8(&out, format("m%d", i));
	}
	for (int i = 1; i <= STACK_COUNT; i++) {
		PUT(&out, "4488844814", METHODS, 1, i, 70, i, STACKS, 1, i, false, i);
		for (int j = i; j; j--)
			PUT(&out, "841", j, 10 * j, 0);
	}
	add_event(chunk, 1, &out);
}

// `counts` is by half and by stack.
static struct blob recording(uint64_t seed, int sample_count, int counts[2][STACK_COUNT + 1])
{
	struct byte_vec chunk = {0}, out = {0};
	PUT(&chunk, "88", 0x464c520000000009, 0);
	PUT(&out, "8814", 0, 5, true, SAMPLE);
	add_event(&chunk, SETTING, &out);
	add_checkpoint(&chunk, 10000000, "late", "shop/Till");
	for (int i = 0; i < sample_count; i++) {
		uint64_t ticks = random_below(&seed, 10000000);
		uint64_t stack = 1 + random_below(&seed, STACK_COUNT);
		counts[ticks > 5000000][stack]++;
		PUT(&out, "848", ticks, 4100, stack);
		add_event(&chunk, SAMPLE, &out);
	}
	PUT(&out, "884888", 3000, 1000, 4100, 1, 70, 0xdead);
	add_event(&chunk, MONITOR, &out);
	PUT(&out, "88484", 9000, 4000, 4100, 2, 5432);
	put_utf16(&out, "10.0.0.7");
	put_utf16(&out, "d\xe9p\xf4t");
	add_event(&chunk, SOCKET, &out);
	PUT(&out, "8848", 9000, 4000, 4100, 2);
	add_event(&chunk, SLEEP, &out);
	add_checkpoint(&chunk, 5000000, "early", "shop/Cart");
	size_t end = chunk.count;
	chunk.count = 8;
	put(&chunk, 8, end);
	chunk.count = end;
	add_description(&chunk);
	VEC_PUSH(&chunk, 0);
	return blob_keep((struct blob){(char *)chunk.items, chunk.count - 1});
}

Test(jfr_legacy, a_key_means_what_it_meant_at_the_time_of_the_sample)
{
	for (uint64_t seed = 1; seed <= 5; seed++) {
		int counts[2][STACK_COUNT + 1] = {0};
		struct blob first = recording(seed, 200, counts);
		struct blob file = blob_gzip(blob_join(first, recording(seed + 9, 100, counts)));
		struct view view = {.threads = true, .lines = true, .total = true};
		char *folded = collapsed_of_event(file, "cpu", &view);
		for (int half = 0; half < 2; half++) {
			const char *stack = half ? "[late tid=4100]" : "[early tid=4100]";
			for (int i = 1; i <= STACK_COUNT; i++) {
				stack = format("%s;shop/%s.m%d:%d", stack, half ? "Till" : "Cart",
					       i, 10 * i);
				cr_expect_eq(folded_sum(folded, stack), counts[half][i] * 5000000UL,
					     "%s in\n%s", stack, folded);
			}
		}
	}
}

Test(jfr_legacy, waits_have_their_durations_classes_and_peers)
{
	struct blob file = recording(1, 3, (int[2][STACK_COUNT + 1]){0});
	cr_expect_str_eq(collapsed_of_event(file, "lock", NULL),
			 "shop/Cart.m1;shop.Cart 2000000\n");
	cr_expect_str_eq(collapsed_of_event(file, "io", &(struct view){.peers = true}),
			 "shop/Cart.m1;shop/Cart.m2;[peer dépôt:5432] 5000000\n");
	struct profile *profile = blob_import(file);
	cr_expect_eq(profile->start_ns, START_MS * 1000000);
	cr_expect_str_eq(warnings_of(profile), "input: these events have stacks, but are not read: "
					       "1 java/thread_sleep\n");
}

Test(jfr_legacy, a_chunk_that_is_cut_off_leaves_those_before_it)
{
	struct blob chunk = recording(1, 30, (int[2][STACK_COUNT + 1]){0});
	struct blob file = blob_join(chunk, chunk);
	for (size_t size = 20; size < chunk.size; size += 97) {
		struct profile *profile = blob_import((struct blob){file.data, chunk.size + size});
		cr_expect_eq(count_samples(profile), 32);
		expect_contains(warnings_of(profile), "is cut off at byte");
		expect_error(blob_try_import((struct blob){file.data, size}, &profile), "cut off");
	}
}

Test(jfr_legacy, damage_gives_an_error_or_other_samples)
{
	size_t refused = 0;
	for (uint64_t round = 0, seed = 3; round < 600; round++) {
		struct blob file = recording(round, 5, (int[2][STACK_COUNT + 1]){0});
		for (int i = 0; i < 2; i++)
			file.data[16 + random_below(&seed, file.size - 16)] = random_next(&seed);
		struct profile *profile;
		refused += error_discard(blob_try_import(file, &profile));
	}
	cr_expect(refused > 100 && refused < 600, "%zu", refused);
}
