// The rules of the protocol, checked with its field numbers written out again.
// tests/accept/writers.sh reads the same output with the published definition.
#include "base/protobuf.h"
#include "format/otlp.h"
#include "support/formats.h"

// Occurrence `index` of a field, or a failed reader.
static struct reader part(struct reader message, uint32_t id, size_t index)
{
	PROTOBUF_FOREACH(field, &message)
		if (field.id == id && !index--)
			return field.data;
	reader_fail(&message);
	return message;
}

static uint64_t number(struct reader message, uint32_t id)
{
	uint64_t numbers[12] = {0};
	cr_assert(protobuf_read_numbers(message, numbers, ARRAY_SIZE(numbers)));
	return numbers[id];
}

static char *text(struct reader dictionary, uint64_t index)
{
	struct reader string = part(dictionary, 5, index);
	cr_assert_not(string.failed);
	return format("%.*s", (int)reader_left(&string), string.at);
}

static char *type(struct reader dictionary, struct reader value_type)
{
	return value_type.failed ? ""
				 : format("%s/%s", text(dictionary, number(value_type, 1)),
					  text(dictionary, number(value_type, 2)));
}

// Gives the sum of its values.
static uint64_t check_samples(struct reader dictionary, struct reader profile, bool timed)
{
	CLEANUP(intern_clear) struct intern identities = {0};
	uint64_t sum = 0;
	struct reader sample;
	for (size_t i = 0; !(sample = part(profile, 2, i)).failed; i++) {
		struct reader attributes = part(sample, 2, 0), times = part(sample, 5, 0);
		cr_expect_not(part(dictionary, 7, number(sample, 1)).failed);
		char *identity = format("%lu %.*s", number(sample, 1),
					(int)reader_left(&attributes), attributes.at);
		cr_expect_eq(intern_add(&identities, identity, strlen(identity)), i);
		size_t count = 0;
		for (struct reader values = part(sample, 4, 0); reader_left(&values); count++)
			sum += reader_uleb(&values);
		cr_expect(timed ? reader_left(&times) == 8 * count : times.failed && count == 1);
		while (reader_left(&times))
			cr_expect_lt(reader_le(&times, 8) - number(profile, 3), number(profile, 4));
	}
	return sum;
}

static void check_dictionary(struct reader dictionary)
{
	for (uint32_t table = 1; table <= 7; table++) {
		CLEANUP(intern_clear) struct intern seen = {0};
		struct reader entry = part(dictionary, table, 0);
		cr_expect(!entry.failed &&
			  reader_left(&entry) == (table == 4 ? 2 + 16 + 2 + 8 : 0));
		for (size_t i = 0; !(entry = part(dictionary, table, i)).failed; i++)
			cr_expect_eq(intern_add(&seen, entry.at, reader_left(&entry)), i);
	}
}

Test(otlp, random_profiles_keep_the_rules_and_their_totals)
{
	static const char *const types[][2] = {
		{"samples/count", "cpu/nanoseconds"},
		{"wall/nanoseconds", "wall/nanoseconds"},
		{"off_cpu/nanoseconds", ""},
		{"samples/count", "cache-misses/count"},
		{"allocated_space/bytes", "allocated_space/bytes"},
		{"lock/nanoseconds", "lock/nanoseconds"},
	};
	for (uint64_t seed = 1; seed <= 10; seed++) {
		struct profile *profile = random_rich_profile(seed);
		profile->samples.items[1].time_ns =
			profile->start_ns - 1000; // a wait that was open
		struct otlp_options options = {.timestamps = seed % 2};
		CLEANUP(vec_free) struct byte_vec bytes = {0};
		otlp_encode(profile, &options, &bytes);
		struct reader data = reader_over(bytes.items, bytes.count),
			      dictionary = part(data, 2, 0);
		check_dictionary(dictionary);
		for (uint32_t i = 0; i < ARRAY_SIZE(types); i++) {
			struct reader one = part(part(part(data, 1, 0), 2, 0), 2, i);
			cr_expect_str_eq(type(dictionary, part(one, 1, 0)), types[i][0]);
			cr_expect_str_eq(type(dictionary, part(one, 5, 0)), types[i][1]);
			uint64_t sum = check_samples(dictionary, one, options.timestamps),
				 truth = 0;
			VEC_FOREACH(sample, &profile->samples)
				truth += sample->event == i ? sample->weight : 0;
			cr_expect_eq(sum * (profile->events.items[i].weighted ? 1 : number(one, 6)),
				     truth);
		}
	}
}
