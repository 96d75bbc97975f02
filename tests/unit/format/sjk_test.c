// Tests SJK's three formats, on files that are written here from random samples whose stacks are
// known.
#include "format/jfr/encoding.h"
#include "support/folded.h"
#include "support/formats.h"

#include <zlib.h>

// SJK's numbers are JFR's, as long as an int stays below 2^21.
#define PUT JFR_PUT_NUMBERS
#define METHODS 5
#define EPOCH_MS 1391255854894
#define START_MS 1700000000000

static const char *const magics[] = {"TRACEDUMP_1 ", "TRACEDUMP_2 ", "EVENTDUMP_1 "};

static void put_big_endian(struct byte_vec *out, uint64_t value, int size)
{
	while (size--)
		VEC_PUSH(out, value >> 8 * size);
}

static void put_text(struct byte_vec *out, const char *text)
{
	put_big_endian(out, strlen(text), 2);
	VEC_APPEND(out, text, strlen(text));
}

// Frame N is shop.Cart.mN at line N. Returns the id of the next string.
static uint64_t put_frames(struct byte_vec *out, int version)
{
	uint64_t first = version == 2 ? 17 : 1;
	for (int i = -2; i <= METHODS; i++) {
		PUT(out, 1);
		put_text(out, i < 1 ? (const char *[]){"shop", "Cart", "Cart.java"}[i + 2]
				    : format("m%d", i));
		if (i > 0)
			PUT(out, 2, first, first + 1, first + 2 + i, first + 2, i + 2);
	}
	return first + 3 + METHODS;
}

// Each thread's name takes the place of the one before.
static void put_header(struct byte_vec *out, int version, uint64_t thread, uint64_t time_ms)
{
	if (version == 0) {
		PUT(out, 3);
		put_big_endian(out, thread, 8);
		put_big_endian(out, time_ms, 8);
		return;
	}
	PUT(out, 4, 20);
	put_text(out, format("worker-%d", (int)thread));
	bool is_blocked = thread == 1;
	if (version == 1) {
		PUT(out, 3, thread, 20, time_ms - EPOCH_MS, is_blocked ? 3 : 2, 2, 123456789);
		return;
	}
	// Set 2 is set 1 with the name and the state set; the counters sort around the thread's id.
	PUT(out, 6, 2, 1, 3, 4, 20, 3, 5, is_blocked ? 11 : 10, 0);
	PUT(out, 3, 2, time_ms - EPOCH_MS, 2, 777, thread, 888);
}

static void put_definitions(struct byte_vec *out, int version)
{
	uint64_t next = put_frames(out, version);
	for (int i = 0; version == 1 && i < 2; i++) {
		PUT(out, 5);
		put_text(out, format("counter%d", i));
	}
	if (version != 2)
		return;
	PUT(out, 1);
	put_text(out, "zebra");
	PUT(out, 4, 10);
	put_text(out, "RUNNABLE");
	PUT(out, 4, 11);
	put_text(out, "BLOCKED");
	PUT(out, 6, 1, 0, 1, 1, 6, 1, 1, 2, 1, 1, 5, 1, 5, 11, 0);
	PUT(out, 5, 1, 0, 2, next, 2, 3, 2, 8, 2, 6, 0);
	PUT(out, 5, 2, 1, 4, 8, 0);
	// A collection, which has a time and counters but no stack.
	PUT(out, 6, 3, 1, 5, 1, 5, 0, 3, 3, 5, 1, 1, 2, 3, 4);
}

// `ret_expected` gets a folded line for each trace.
static struct byte_vec records(int version, uint64_t seed, int count, struct blob *ret_expected)
{
	struct byte_vec out = {0};
	put_definitions(&out, version);
	FILE *expected = blob_open(ret_expected);
	for (int i = 0; i < count; i++) {
		uint64_t thread = 1 + random_below(&seed, 3), depth = random_below(&seed, 4);
		uint64_t frames[4];
		put_header(&out, version, thread, START_MS + i);
		PUT(&out, depth);
		for (uint64_t j = 0; j < depth; j++) {
			frames[j] = 1 + random_below(&seed, METHODS);
			PUT(&out, frames[j]);
		}
		if (version)
			fprintf(expected, "[worker-%1$d tid=%1$d]", (int)thread);
		else
			fprintf(expected, "[tid=%d]", (int)thread);
		fputs(depth ? "" : ";[no Java frames]", expected);
		while (depth--)
			fprintf(expected, ";shop/Cart.m%1$d:%1$d", (int)frames[depth]);
		fputs(" 1\n", expected);
	}
	fclose(expected);
	*ret_expected = blob_keep(*ret_expected);
	return out;
}

static struct blob pack(int version, struct byte_vec bytes)
{
	uLongf size = compressBound(bytes.count);
	struct blob packed = {calloc(size + 1, 1)};
	cr_assert_eq(compress((Bytef *)packed.data, &size, bytes.items, bytes.count), Z_OK);
	packed.size = size;
	VEC_FREE(&bytes);
	return blob_join(blob_of(magics[version]), blob_keep(packed));
}

Test(sjk, every_format_gives_its_stacks_threads_states_and_times)
{
	for (int version = 0; version < 3; version++) {
		struct blob expected, file = pack(version, records(version, 7, 300, &expected));
		struct view view = {.threads = true, .lines = true};
		char *folded = collapsed_of_event(blob_gzip(file), "threads", &view);
		cr_expect_eq(folded_sum(folded, "*"), 300);
		for (char *rest = strdupa(folded), *line; *(line = strsep(&rest, "\n"));) {
			*strrchr(line, ' ') = '\0';
			cr_assert_eq(folded_sum(folded, line), folded_sum(expected.data, line),
				     "%s", line);
		}
		struct profile *profile = blob_import(file);
		cr_expect_str_empty(warnings_of(profile));
		cr_expect_eq(profile->start_ns, START_MS * 1000000);
		cr_expect_eq(profile->end_ns, (START_MS + 299) * 1000000 + 1);
		struct view blocked = {.states = "monitor"};
		if (version)
			cr_expect_eq(folded_sum(collapsed_of_event(file, "threads", &blocked), "*"),
				     folded_sum(expected.data, "[worker-1 *"));
	}
}

Test(sjk, a_file_larger_than_the_window_is_read_to_its_end_or_its_cut)
{
	struct blob expected, file = pack(1, records(1, 3, 45000, &expected));
	cr_expect_eq(count_samples(blob_import(file)), 45000);
	struct profile *half = blob_import((struct blob){file.data, file.size / 2});
	cr_expect(count_samples(half) > 20000 && count_samples(half) < 25000);
	expect_contains(warnings_of(half), "the compressed data is cut off at byte");
}

Test(sjk, what_is_not_read_is_named)
{
	struct blob expected, file = pack(1, records(1, 3, 10, &expected));
	expect_contains(warnings_of(blob_import(blob_join(file, file))), "other data follows");
	struct byte_vec bytes = records(1, 3, 10, &expected);
	PUT(&bytes, 99);
	expect_contains(warnings_of(blob_import(pack(1, bytes))), "is cut off at unpacked byte");
	struct profile *profile;
	file.data[10] = '7';
	expect_error(blob_try_import(file, &profile), "not known, 'TRACEDUMP_7'");
}

Test(sjk, damage_gives_an_error_or_fewer_samples)
{
	size_t fewer = 0;
	for (uint64_t round = 0, seed = 5; round < 600; round++) {
		struct blob expected;
		struct byte_vec bytes = records(round % 3, round, 12, &expected);
		for (int i = 0; i < 3; i++)
			bytes.items[random_below(&seed, bytes.count)] = random_next(&seed);
		struct profile *profile;
		fewer += error_discard(blob_try_import(pack(round % 3, bytes), &profile)) ||
			 count_samples(profile) < 12;
	}
	cr_expect(fewer > 200 && fewer < 600, "%zu", fewer);
}
