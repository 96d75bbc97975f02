#include "format/pprof.h"
#include "profile/model/copy.h"
#include "profile/model/distribution.h"
#include "profile/model/pause.h"
#include "support/formats.h"
#include "support/traffic.h"

#include <inttypes.h>

Test(requests_round_trip, pprof_jfr_and_merging_lose_nothing)
{
	for (uint64_t seed = 1; seed <= 8; seed++) {
		CLEANUP(profile_destroy) struct profile *profile = traffic_random(seed);
		CLEANUP(profile_destroy) struct profile *merged = profile_create(RESOLUTION_EXACT);
		profile_merge(merged, profile);
		const struct profile *copies[] = {blob_import(blob_export(profile, "pprof", NULL)),
						  blob_import(blob_export(profile, "jfr", NULL)),
						  merged};
		for (size_t i = 0; i < ARRAY_SIZE(copies); i++) {
			cr_expect(!strcmp(traffic_describe(copies[i]), traffic_describe(profile)),
				  "copy %zu, seed %" PRIu64, i, seed);
			cr_expect_eq(copies[i]->end_ns, profile->end_ns);
		}
	}
}

Test(requests_round_trip, requests_without_samples_are_a_profile)
{
	CLEANUP(profile_destroy) struct profile *profile = traffic_create();
	traffic_add(profile, (struct traffic_request){"GET /", .steps = {{NULL, "running", 1}}});
	cr_expect_eq(blob_import(blob_export(profile, "pprof", NULL))->requests.count, 1);
}

Test(requests_round_trip, a_message_that_lacks_its_last_row_is_refused)
{
	CLEANUP(profile_destroy) struct profile *profile = traffic_random(1);
	CLEANUP(vec_free) struct byte_vec message = {0};
	pprof_encode(profile, &message);
	for (size_t size = message.count - 200; size < message.count; size++) {
		CLEANUP(profile_destroy) struct profile *read = profile_create(RESOLUTION_EXACT);
		expect_error(pprof_decode(message.items, size, size, read), "cut off");
	}
}

Test(requests_round_trip, a_recording_that_is_cut_off_still_gives_its_samples)
{
	CLEANUP(profile_destroy) struct profile *profile = traffic_random(1);
	struct blob file = blob_export(profile, "jfr", NULL);
	file.size -= 10;
	struct profile *read = blob_import(file);
	cr_expect_eq(read->samples.count, profile->samples.count);
	expect_contains(warnings_of(read), "cut off");
}

// Never regenerate these files, because they stand for the files that people have saved.
Test(requests_round_trip, version_2_still_opens)
{
	static const char *const paths[] = {"unit/format/profile-2.pb.gz",
					    "unit/format/recording-2.jfr"};
	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		struct profile *profile = blob_import(blob_load(paths[i]));
		char *text = traffic_describe(profile);
		cr_expect_eq(profile->requests.count, 210);
		expect_contains(text,
				" 1769868303951000000 1 1000000 java/lang/Thread.run "
				"shop/Cart.total | endpoint=GET /order/{id} pid=40 state=running "
				"thread=exec-0 tid=100 | request=c77b3abb6f87acd9 ");
		expect_contains(text, " 1769868303628000000 6000000 54926 1000000 2000000 1000000 "
				      "2000000 0 | endpoint=GET /order/{id} pid=40 thread=exec-1 "
				      "tid=101 | request=e42bd45235525bcd ");
		expect_contains(text,
				" 0 0 1769868300335000000 99 1039000000 203000000 557 21 573 27 "
				"582 26 589 22 751 1 752 2 | endpoint=GET /order/{id} pid=40 |");
		expect_contains(
			text,
			" 1769868307911000000 80000000 70000000 ThreadDump  java/lang/Thread.run "
			"shop/Batch.sum | pid=40 | pid=40 thread=batch tid=99");
	}
}
