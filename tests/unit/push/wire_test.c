#include "push/wire.h"

#include "base/gzip.h"
#include "support/sketch.h"
#include "support/window_details.h"

Test(wire, windows_arrive_as_they_left)
{
	for (uint64_t round = 1, seed = 1; round <= 50; round++) {
		CLEANUP(windows_clear) struct window_vec sent = {0}, received = {0};
		for (size_t left = random_below(&seed, 4); left; left--)
			VEC_PUSH(&sent,
				 random_window(&seed, (struct window_id){UINT64_MAX - round, left},
					       round << 50));
		CLEANUP(vec_free) struct byte_vec body = {0};
		wire_encode(sent.items, sent.count, &body);
		assert_ok(wire_decode(body.items, body.count, &received));
		cr_assert_eq(received.count, sent.count);
		for (size_t i = 0; i < sent.count; i++) {
			cr_assert_arr_eq(&received.items[i].id, &sent.items[i].id,
					 sizeof(struct window_id));
			cr_assert_str_eq(describe_profile(received.items[i].profile),
					 describe_profile(sent.items[i].profile));
		}
	}
}

Test(wire, a_message_that_ends_within_a_window_is_refused)
{
	uint64_t seed = 2;
	struct window window = random_window(&seed, (struct window_id){1, 1}, 1);
	CLEANUP(vec_free) struct byte_vec body = {0}, plain = {0};
	wire_encode(&window, 1, &body);
	profile_destroy(window.profile);
	assert_ok(gzip_decompress(body.items, body.count, SIZE_MAX, &plain));
	for (size_t size = 3; size < plain.count; size++) {
		CLEANUP(windows_clear) struct window_vec received = {0};
		body.count = 0;
		gzip_compress(plain.items, size, &body);
		expect_error(wire_decode(body.items, body.count, &received),
			     "cannot read the body");
	}
}

// Returns the version of the body that carried it.
static unsigned send_one(struct profile *window, struct window_vec *received)
{
	CLEANUP(vec_free) struct byte_vec body = {0}, plain = {0};
	wire_encode(&(struct window){{1, 1}, window}, 1, &body);
	assert_ok(wire_decode(body.items, body.count, received));
	assert_ok(gzip_decompress(body.items, body.count, SIZE_MAX, &plain));
	return plain.items[1];
}

Test(wire, an_older_server_gets_no_levels_because_it_would_add_them_up)
{
	CLEANUP(profile_destroy)
	struct profile *whole = SKETCH({"malloc", 64, NULL, "rss"}, {"main", 3});
	CLEANUP(profile_destroy) struct profile *reduced = wire_reduce(whole);
	CLEANUP(windows_clear) struct window_vec got = {0};
	cr_assert_eq(send_one(whole, &got), 2);
	cr_assert_eq(send_one(reduced, &got), 1);
	cr_expect_str_eq(sketch_write(got.items[0].profile, "collapsed", ""), "malloc 65536\n");
	cr_expect_str_eq(sketch_write(got.items[1].profile, "collapsed", ""), "main 3\n");
	cr_expect_eq(got.items[1].profile->events.count, 1);
}

Test(wire, only_details_need_version_2_and_an_older_server_gets_every_sample)
{
	for (uint64_t seed = 1; seed <= 10; seed++) {
		CLEANUP(profile_destroy)
		struct profile *whole = window_with_details(seed, NS_PER_S);
		CLEANUP(profile_destroy) struct profile *reduced = wire_reduce(whole);
		CLEANUP(windows_clear) struct window_vec got = {0};
		cr_assert_eq(send_one(whole, &got), 2);
		cr_assert_eq(send_one(reduced, &got), 1);
		cr_assert_null(wire_reduce(reduced));
		struct window_vec sent = {&(struct window){.profile = whole}, 1};
		struct store_query query = {.all_labels = true, .details = ALL_DETAILS};
		cr_assert_str_eq(details_expected(&(struct window_vec){got.items, 1}, &query),
				 details_expected(&sent, &query));
		cr_assert_str_eq(
			details_expected(&(struct window_vec){got.items + 1, 1}, &query),
			details_expected(&sent, &(struct store_query){.all_labels = true}));
	}
}
