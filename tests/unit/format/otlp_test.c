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
		size_t earlier = intern_count(&identities);
		bool is_new = intern_add(&identities, identity, strlen(identity)) == earlier;
		size_t count = 0;
		for (struct reader values = part(sample, 4, 0); reader_left(&values); count++)
			sum += reader_uleb(&values);
		if (!timed)
			cr_expect(times.failed && count == 1 && is_new);
		else if (count) // Pyroscope takes several only without a period
			cr_expect(reader_left(&times) == 8 * count &&
				  (count == 1 || !number(profile, 6)));
		else
			cr_expect(reader_left(&times) && is_new);
		sum += count ? 0 : reader_left(&times) / 8;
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

Test(otlp, the_ids_of_a_span_are_a_link_and_the_rest_of_a_context_is_attributes)
{
	CLEANUP(profile_destroy) struct profile *profile = profile_create(RESOLUTION_NONE);
	profile_add_event(profile, &(struct event){"cpu", UNIT_NANOSECONDS, 1});
	uint32_t context = profile_set_label(profile, 0, "tenant", "acme");
	context = profile_set_label(profile, context, LABEL_TRACE_ID,
				    "30313233343536373839616263646566");
	profile_add_sample(profile, (struct sample){.count = 1, .weight = 1, .context = context});
	context = profile_set_label(profile, context, LABEL_SPAN_ID, "4a4b4c4d4e4f5a7a");
	profile_add_sample(profile, (struct sample){.count = 1, .weight = 1, .context = context});
	CLEANUP(vec_free) struct byte_vec bytes = {0};
	otlp_encode(profile, &(struct otlp_options){0}, &bytes);
	struct reader data = reader_over(bytes.items, bytes.count), dictionary = part(data, 2, 0);
	check_dictionary(dictionary);

	// Without a span id there is no link, so the trace id is an attribute.
	static const char *const keys[] = {"tenant trace_id ", "tenant "};
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		struct reader sample = part(part(part(part(data, 1, 0), 2, 0), 2, 0), 2, i);
		cr_expect_eq(number(sample, 3), i);
		const char *found = "";
		for (struct reader indexes = part(sample, 2, 0); reader_left(&indexes);) {
			struct reader attribute = part(dictionary, 6, reader_uleb(&indexes));
			found = format("%s%s ", found, text(dictionary, number(attribute, 1)));
		}
		cr_expect_str_eq(found, keys[i]);
	}
	struct reader link = part(dictionary, 4, 1);
	cr_expect_str_eq(format("%.*s", (int)reader_left(&link), link.at),
			 "\x0a\x10"
			 "0123456789abcdef\x12\x08JKLMNOZz");
}
