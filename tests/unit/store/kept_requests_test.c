#include "store/kept_requests.h"

#include "base/text.h"
#include "profile/model/copy.h"
#include "profile/model/pause.h"
#include "profile/model/relabel.h"
#include "store/window_limits.h"
#include "support/traffic.h"
#include "support/window_details.h"

#define TWO_OF_EACH ((struct kept_limits){2, 100, 100})

static struct request *add(struct profile *profile, const char *endpoint, double ms)
{
	return traffic_add(profile,
			   (struct traffic_request){endpoint, .steps = {{"main;read", "net", ms}}});
}

static int compare_durations(const void *a, const void *b)
{
	return COMPARE(((const struct request *)a)->duration_ns,
		       ((const struct request *)b)->duration_ns);
}

static const char *kept_milliseconds(struct profile *window)
{
	VEC_SORT(&window->requests, compare_durations);
	const char *text = "";
	VEC_FOREACH(request, &window->requests)
		text = format("%s %g", text, (double)request->duration_ns / NS_PER_MS);
	return text;
}

static uint64_t loss(const struct profile *profile, const char *cause)
{
	VEC_FOREACH(loss, &profile->losses)
		if (text_equals(loss->cause, cause))
			return loss->count;
	return 0;
}

Test(kept_requests, a_slow_endpoint_does_not_hide_the_slow_requests_of_a_fast_one)
{
	CLEANUP(profile_destroy) struct profile *window = traffic_create();
	for (int i = 0; i < 50; i++) {
		add(window, "GET /report", i % 5 ? 1000 : 300);
		add(window, "GET /cart", i % 5 ? 4 : 1);
		add(window, "GET /ping", 2);
	}
	add(window, "GET /report", 1500);
	add(window, "GET /report", 1600);
	add(window, "GET /cart", 70);
	add(window, "GET /cart", 80);
	add(window, "GET /cart", 90);
	window_keep_requests(window, TWO_OF_EACH);
	cr_expect_str_eq(kept_milliseconds(window), " 4 80 90 1000 1500 1600");
	cr_expect_eq(loss(window, LOSS_REQUESTS), 155 - 6);
}

Test(kept_requests, totals_stay_and_only_the_kept_requests_keep_their_contexts)
{
	for (uint64_t seed = 1; seed <= 20; seed++) {
		struct window whole = {.profile = window_with_details(seed, NS_PER_S)};
		struct window kept = {.profile = window_with_details(seed, NS_PER_S)};
		window_keep_requests(kept.profile, TWO_OF_EACH);
		cr_assert_eq(kept.profile->requests.count, 6);
		struct store_query query = {.all_labels = true,
					    .details = 1U << DETAIL_ENDPOINTS | 1U << DETAIL_WAITS |
						       1U << DETAIL_PAUSES};
		struct window_vec before = {&whole, 1}, after = {&kept, 1};
		cr_expect_str_eq(details_expected(&after, &query),
				 details_expected(&before, &query));

		const char *ids = "request=~^(none";
		VEC_FOREACH(request, &kept.profile->requests)
			ids = format("%s|%s", ids,
				     profile_label(kept.profile, request->context, LABEL_REQUEST));
		ids = format("%s)$", ids);
		query.details = 1U << DETAIL_CONTEXTS | 1U << DETAIL_REQUESTS;
		query.where = (struct string_vec){&ids, 1};
		const char *of_the_kept = details_expected(&before, &query);
		ids = "request!=";
		cr_expect_str_eq(details_expected(&after, &query), of_the_kept);
		profile_destroy(whole.profile);
		profile_destroy(kept.profile);
	}
}

Test(kept_requests, a_window_is_as_small_after_many_requests_as_after_few)
{
	size_t memory[2];
	for (size_t i = 0; i < 2; i++) {
		CLEANUP(profile_destroy) struct profile *window = traffic_create();
		for (int left = i ? 5000 : 50; left; left--)
			add(window, "GET /cart", 1 + left % 10);
		window_keep_requests(window, TWO_OF_EACH);
		memory[i] = profile_memory(window);
	}
	cr_expect_eq(memory[1], memory[0]);
}

// Its row will be in the next window, where these samples help to explain it.
Test(kept_requests, the_longest_requests_that_are_still_open_keep_their_contexts)
{
	CLEANUP(profile_destroy) struct profile *window = traffic_create();
	for (int ms = 1; ms <= 20; ms++)
		add(window, "GET /cart", ms);
	window->requests.count = 0;
	window_keep_requests(window, TWO_OF_EACH);
	uint64_t with_context_ns = 0;
	VEC_FOREACH(sample, &window->samples)
		with_context_ns += sample->context ? sample->weight : 0;
	cr_expect_eq(with_context_ns, (20 + 19) * NS_PER_MS);
}

static uint32_t set_pid(void *pid, struct profile *profile, uint32_t labels)
{
	return profile_set_label(profile, labels, LABEL_PID, pid);
}

Test(kept_requests, processes_take_turns_within_the_limit)
{
	CLEANUP(profile_destroy) struct profile *window = traffic_create();
	for (int pid = 1; pid <= 3; pid++) {
		CLEANUP(profile_destroy) struct profile *one = traffic_create();
		for (int ms = 1; ms <= 9; ms++)
			add(one, "GET /cart", 100 * pid + ms);
		profile_relabel(one, set_pid, format("%d", pid));
		profile_merge(window, one);
	}
	window_keep_requests(window, (struct kept_limits){2, 3});
	cr_expect_str_eq(kept_milliseconds(window), " 109 209 309");
}

Test(kept_requests, a_store_bounds_what_any_sender_puts_into_a_window)
{
	CLEANUP(profile_destroy) struct profile *window = traffic_create();
	for (int i = 1; i <= 3000; i++) {
		add(window, "GET /cart", i);
		traffic_pause(window, i, i, 0, "ThreadDump", NULL);
	}
	window_apply_limits(window);
	cr_expect_eq(window->requests.count, MAX_WINDOW_REQUESTS);
	cr_expect_eq(loss(window, LOSS_PAUSES), 3000 - MAX_WINDOW_PAUSES);
	VEC_FOREACH(pause, &window->pauses)
		cr_assert_gt(pause->duration_ns, (3000 - MAX_WINDOW_PAUSES) * NS_PER_MS);
	expect_contains(kept_milliseconds(window), " 2999 3000");
}
