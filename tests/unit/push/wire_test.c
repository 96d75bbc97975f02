#include "push/wire.h"

#include "base/gzip.h"
#include "support/windows.h"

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
