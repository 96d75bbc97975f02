#include "base/protobuf.h"
#include "format/pprof.h"
#include "format/pprof/fields.h"
#include "support/formats.h"

#include <inttypes.h>

static void expect_same_outputs(const struct profile *before, const struct profile *after,
				uint64_t seed)
{
	static const char *const formats[] = {"text",  "collapsed",  "svg", "html",
					      "pprof", "speedscope", "otlp"};
	static const struct view views[] = {
		{.threads = false},
		{.threads = true,
		 .lines = true,
		 .signatures = true,
		 .annotate = true,
		 .idle = true},
		{.classify = true, .total = true, .from = "+10s"},
	};
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		const struct view *view = &views[seed % ARRAY_SIZE(views)];
		struct blob a = blob_export(before, formats[i], view),
			    b = blob_export(after, formats[i], view);
		cr_expect(a.size == b.size && !memcmp(a.data, b.data, a.size), "%s, seed %" PRIu64,
			  formats[i], seed);
	}
}

Test(pprof, a_round_trip_changes_no_output)
{
	for (uint64_t seed = 1; seed <= 24; seed++) {
		struct profile *profile = random_rich_profile(seed);
		// Stacks get a root frame for their process when there are several.
		struct sample *first = profile->samples.items;
		first->labels =
			profile_set_label(profile, first->labels, LABEL_PID, seed % 2 ? "7" : "40");
		struct profile *again = blob_import(blob_export(profile, "pprof", NULL));
		expect_same_outputs(profile, again, seed);
		cr_expect_str_eq(warnings_of(again), warnings_of(profile));
		cr_expect_str_eq(collapsed_of(blob_import(blob_export(again, "jfr", NULL))),
				 collapsed_of(blob_import(blob_export(profile, "jfr", NULL))));
	}
}

// Never regenerate this file, because it stands for the files that people have saved.
Test(pprof, version_1_still_opens)
{
	struct blob file = blob_load("unit/format/profile-1.pb.gz");
	struct profile *profile = blob_import(file);
	cr_expect_eq(profile->events.count, 3);
	cr_expect_eq(profile->start_ns, 8812000100000);
	cr_expect_eq(profile->losses.items[0].count, 31);
	cr_expect_eq(profile_find_event(profile, "cpu")->period, 10000000);
	struct view view = {.threads = true, .signatures = true, .annotate = true, .total = true};
	expect_contains(
		collapsed_of_event(file, "cpu", &view),
		"[pool 2 worker tid=4107];JavaCalls::call(JavaValue*, Thread*);Interpreter;"
		"shop/Cart.total_[j];shop/Item.price_[i];__send;tcp_sendmsg_[k] 10000000\n");
	expect_contains(collapsed_of_event(file, "threads",
					   &(struct view){.lines = true, .states = "monitor"}),
			"shop/Cart.add:18 1\n");
}

Test(pprof, a_later_version_is_refused)
{
	CLEANUP(vec_free) struct byte_vec message = {0};
	size_t header = protobuf_begin(&message, PROFILE_HEADER);
	protobuf_number(&message, HEADER_VERSION, PPROF_VERSION + 1);
	protobuf_end(&message, header);
	struct profile *profile;
	expect_error(blob_try_import((struct blob){(char *)message.items, message.count}, &profile),
		     "upgrade Smolder");
}

// `pairs` are field numbers and values, up to a 0.
static void put_numbers(struct byte_vec *out, uint32_t field, const uint64_t *pairs)
{
	size_t start = protobuf_begin(out, field);
	for (; *pairs; pairs += 2)
		protobuf_number(out, pairs[0], pairs[1]);
	protobuf_end(out, start);
}

// As Go's heap profiler writes it: sparse ids, inlined lines, strings last, unpacked numbers.
static struct blob foreign_profile(uint64_t location_of_sample)
{
	static const char *const strings[] = {"",      "alloc_objects", "count",    "alloc_space",
					      "bytes", "main.grow",	"main.main"};
	struct byte_vec out = {0};
	put_numbers(&out, 1, (uint64_t[]){1, 1, 2, 2, 0});
	put_numbers(&out, 1, (uint64_t[]){1, 3, 2, 4, 0});
	put_numbers(&out, 2, (uint64_t[]){1, location_of_sample, 2, 3, 2, 4096, 0});
	size_t location = protobuf_begin(&out, 4);
	protobuf_number(&out, 1, 1ULL << 40);
	put_numbers(&out, 4, (uint64_t[]){1, 70, 2, 12, 0});
	put_numbers(&out, 4, (uint64_t[]){1, 9, 2, 30, 0});
	protobuf_end(&out, location);
	put_numbers(&out, 5, (uint64_t[]){1, 70, 2, 5, 0});
	put_numbers(&out, 5, (uint64_t[]){1, 9, 2, 6, 0});
	for (size_t i = 0; i < ARRAY_SIZE(strings); i++)
		protobuf_string(&out, 6, strings[i]);
	return blob_keep((struct blob){(char *)out.items, out.count});
}

Test(pprof, another_writers_profile)
{
	struct blob file = foreign_profile(1ULL << 40);
	cr_expect_str_eq(collapsed_of_event(file, "alloc", NULL), "main.main;main.grow 4096\n");
	cr_expect_eq(count_samples(blob_import(file)), 3);
	struct profile *profile;
	expect_error(blob_try_import(foreign_profile(5), &profile), "damaged");
}
