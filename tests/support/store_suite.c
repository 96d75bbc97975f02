#include "support/store_suite.h"

#include "support/window_details.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>

#define HOUR_NS (3600 * NS_PER_S)
#define EVERYTHING (&(struct store_query){.all_labels = true})

// A store with windows in it, together with the answers that it must give.
struct subject {
	struct store *store;
	struct profile *all;
	uint64_t seed;
	uint64_t start_ns; // a round hour of the recent past: a server's own clock may count too
};

static struct subject open_subject(struct store_options options, size_t windows)
{
	struct subject subject = {.all = profile_create(NS_PER_S),
				  .seed = 7,
				  .start_ns = (clock_unix_ns() / HOUR_NS - 10) * HOUR_NS};
	options.writable = true;
	assert_ok(store_open(&options, &subject.store));
	if (windows)
		windows_write_random(subject.store, &subject.seed, subject.start_ns, windows,
				     subject.all);
	return subject;
}

static void cleanup_subject_close(struct subject *subject)
{
	store_close(subject->store);
	profile_destroy(subject->all);
}

#define SUBJECT(windows, ...) \
	CLEANUP(subject_close) \
	struct subject subject = \
		open_subject((struct store_options){location, __VA_ARGS__}, windows)

static uint64_t weight_of(struct store *store, uint64_t from_ns, uint64_t to_ns)
{
	CLEANUP(profile_destroy) struct profile *answer = NULL;
	assert_ok(store_query(store, &(struct store_query){from_ns, to_ns}, &answer));
	uint64_t weight = 0;
	VEC_FOREACH(sample, &answer->samples)
		weight += sample->weight;
	return weight;
}

void store_test_a_new_store_is_empty(const char *location)
{
	SUBJECT(0);
	struct store_extent extent;
	assert_ok(store_extent(subject.store, &extent));
	cr_expect(!extent.start_ns && !extent.end_ns);
	cr_expect_eq(weight_of(subject.store, 0, 0), 0);
}

void store_test_a_window_comes_back_whole(const char *location)
{
	SUBJECT(0);
	CLEANUP(profile_destroy)
	struct profile *window = window_random(&subject.seed, subject.start_ns);
	profile_add_loss(window, "stack forgotten", 5);
	profile_warn(window, "%s", AWKWARD_NAME);
	assert_ok(store_write(subject.store, &(struct window){.profile = window}, 1));
	store_close(TAKE(subject.store));

	assert_ok(store_open(&(struct store_options){location}, &subject.store));
	expect_answer(subject.store, window, EVERYTHING);
	CLEANUP(profile_destroy) struct profile *answer = NULL;
	assert_ok(store_query(subject.store, EVERYTHING, &answer));
	cr_expect(answer->start_ns == window->start_ns && answer->end_ns == window->end_ns);
	cr_assert_eq(answer->warnings.count, 1);
	cr_expect_str_eq(answer->warnings.items[0], AWKWARD_NAME);
	uint64_t forgotten = 0;
	VEC_FOREACH(loss, &answer->losses)
		forgotten += strcmp(loss->cause, "stack forgotten") ? 0 : loss->count;
	cr_expect_eq(forgotten, 5);
	struct store_extent extent;
	assert_ok(store_extent(subject.store, &extent));
	cr_expect(extent.start_ns == window->start_ns && extent.end_ns == window->end_ns);
}

void store_test_random_queries_give_the_true_sums(const char *location)
{
	static const char *const events[] = {NULL, "cpu", "wall", "alloc"};
	static const char *conditions[] = {
		"service=cart", "service!=shop",	   "pid=~^[1-4]$",
		"idle=",	("service=" AWKWARD_NAME), "nothing!=x"};
	static const char *keys[] = {LABEL_SERVICE, LABEL_IDLE, LABEL_PID};
	static const unsigned resolutions_s[] = {0, 1, 30, 60};
	SUBJECT(40);
	uint64_t *seed = &subject.seed;
	for (int round = 0; round < 40; round++) {
		struct store_query query = {0};
		query.from_ns = subject.start_ns + random_below(seed, 20 * WINDOW_NS);
		query.to_ns = round % 4 ? query.from_ns + random_below(seed, 30 * WINDOW_NS) : 0;
		query.event = events[random_below(seed, ARRAY_SIZE(events))];
		query.where.items = conditions + random_below(seed, ARRAY_SIZE(conditions) - 1);
		query.where.count = random_below(seed, 3);
		query.resolution_ns = resolutions_s[random_below(seed, 4)] * NS_PER_S;
		query.without_stacks = !random_below(seed, 3);
		query.all_labels = !random_below(seed, 3);
		query.labels = (struct string_vec){keys, random_below(seed, 4)};
		expect_answer(subject.store, subject.all, &query);
	}
}

void store_test_random_queries_give_the_true_details_before_and_after_a_roll_up(
	const char *location)
{
	SUBJECT(0, .roll_up_after_ns = HOUR_NS);
	CLEANUP(windows_clear) struct window_vec windows = {0};
	for (uint64_t i = 1; i <= 8; i++)
		VEC_PUSH(&windows, {{i % 3 + 1, i},
				    window_with_details(i, subject.start_ns + i * WINDOW_NS)});
	for (int repeat = 0; repeat < 2; repeat++)
		assert_ok(store_write(subject.store, windows.items, windows.count));
	const struct profile *first = windows.items->profile;
	const char *conditions[] = {
		format("trace_id=%s",
		       profile_label(first, first->requests.items[7].context, LABEL_TRACE_ID)),
		"service=cart",
		"tenant=beef",
		"state=net",
		"tenant!=abc",
		"endpoint=GET /order/{id}",
		("tenant=" AWKWARD_NAME),
		"request=~[0-7]$",
		"trace_id=",
		"peer!=",
		"endpoint=~^POST"};
	static const char *keys[] = {LABEL_ENDPOINT, "tenant", LABEL_STATE, LABEL_TRACE_ID};
	uint64_t *seed = &subject.seed;
	for (size_t round = 0; round < 4 * ARRAY_SIZE(conditions); round++) {
		if (round == 2 * ARRAY_SIZE(conditions))
			assert_ok(store_maintain(subject.store, subject.start_ns + 2 * HOUR_NS));
		size_t condition = round % ARRAY_SIZE(conditions);
		struct store_query query = {.details = random_below(seed, ALL_DETAILS + 1)};
		query.from_ns = subject.start_ns + !random_below(seed, 4) * 6 * WINDOW_NS;
		query.where.items = conditions + condition;
		query.where.count =
			MIN(1 + !random_below(seed, 3), ARRAY_SIZE(conditions) - condition);
		query.resolution_ns = random_below(seed, 2) * 6 * WINDOW_NS;
		query.without_stacks = !random_below(seed, 4);
		query.all_labels = !random_below(seed, 3);
		query.labels = (struct string_vec){keys, random_below(seed, ARRAY_SIZE(keys) + 1)};
		expect_details(subject.store, &windows, &query);
	}
	expect_details(subject.store, &windows,
		       &(struct store_query){.all_labels = true, .details = ALL_DETAILS});
	expect_details(subject.store, &windows, EVERYTHING);
}

void store_test_a_window_belongs_to_the_range_that_holds_its_start(const char *location)
{
	SUBJECT(1);
	uint64_t start_ns = subject.start_ns, weight = weight_of(subject.store, 0, 0);
	cr_assert_gt(weight, 0);
	cr_expect_eq(weight_of(subject.store, start_ns, start_ns + 1), weight);
	cr_expect_eq(weight_of(subject.store, start_ns + 1, start_ns + WINDOW_NS), 0);
	cr_expect_eq(weight_of(subject.store, start_ns - WINDOW_NS, start_ns), 0);
}

void store_test_a_repeated_window_counts_once(const char *location)
{
	// Out of order, and with the same times, as after a clock was set back.
	static const struct window_id ids[] = {{1, 1}, {1, 3}, {UINT64_MAX, 1}, {1, 2}};
	SUBJECT(0);
	struct window windows[ARRAY_SIZE(ids)];
	for (size_t i = 0; i < ARRAY_SIZE(ids); i++) {
		windows[i] =
			(struct window){ids[i], window_random(&subject.seed, subject.start_ns)};
		windows_remember(subject.all, windows[i].profile);
		assert_ok(store_write(subject.store, windows, i + 1));
	}
	assert_ok(store_write(subject.store, windows, ARRAY_SIZE(ids)));
	expect_answer(subject.store, subject.all, EVERYTHING);
	for (size_t i = 0; i < ARRAY_SIZE(ids); i++)
		profile_destroy(windows[i].profile);
}

void store_test_adjacent_ranges_add_up_before_and_after_a_roll_up(const char *location)
{
	SUBJECT(150, .roll_up_after_ns = HOUR_NS);
	uint64_t whole = weight_of(subject.store, 0, 0);
	// At these ages, first nothing is due for a roll-up, then a part, then everything, and then
	// the coarser step.
	static const unsigned ages_minutes[] = {0, 72, 120, 600};
	for (size_t i = 0; i < ARRAY_SIZE(ages_minutes); i++) {
		assert_ok(store_maintain(subject.store,
					 subject.start_ns + ages_minutes[i] * NS_PER_S * 60));
		expect_answer(subject.store, subject.all, EVERYTHING);
		expect_answer(subject.store, subject.all,
			      &(struct store_query){.resolution_ns = 600 * NS_PER_S});
		uint64_t sum = 0, edge_ns = subject.start_ns;
		while (edge_ns < subject.all->end_ns) {
			uint64_t from_ns = edge_ns;
			edge_ns += 1 + random_below(&subject.seed, 40 * WINDOW_NS);
			sum += weight_of(subject.store, from_ns, edge_ns);
		}
		cr_expect_eq(sum, whole, "at an age of %u minutes", ages_minutes[i]);
	}
}

void store_test_windows_past_the_retention_go(const char *location)
{
	SUBJECT(5, .retention_ns = 48 * HOUR_NS);
	CLEANUP(profile_destroy) struct profile *old = profile_create(NS_PER_S);
	windows_write_random(subject.store, &subject.seed, subject.start_ns - 120 * HOUR_NS, 5,
			     old);
	assert_ok(store_maintain(subject.store, clock_unix_ns()));
	expect_answer(subject.store, subject.all, EVERYTHING);
}

static void expect_refusal(struct store *store, const struct store_query *query, int errnum)
{
	CLEANUP(profile_destroy) struct profile *answer = NULL;
	CLEANUP(error_destroy) struct error *err = store_query(store, query, &answer);
	cr_assert_not_null(err);
	cr_expect_eq(err->errnum, errnum, "%s", err->message);
}

void store_test_a_query_keeps_to_its_limits(const char *location)
{
	SUBJECT(20);
	expect_refusal(subject.store, &(struct store_query){.deadline_ns = 1}, ETIMEDOUT);
	expect_refusal(subject.store, &(struct store_query){.max_memory = 1000}, EFBIG);
	expect_answer(subject.store, subject.all, EVERYTHING);
}

struct onlooker {
	struct store *store;
	uint64_t window_weight;
	atomic_bool stop;
	atomic_uint looks, torn;
};

static void *look_on(void *context)
{
	struct onlooker *onlooker = context;
	for (; !onlooker->stop; onlooker->looks++)
		onlooker->torn += weight_of(onlooker->store, 0, 0) % onlooker->window_weight != 0;
	return NULL;
}

void store_test_readers_see_whole_windows_while_it_is_written(const char *location)
{
	enum {
		WINDOWS = 20
	};
	SUBJECT(1);
	struct onlooker onlooker = {subject.store, weight_of(subject.store, 0, 0)};
	pthread_t threads[2];
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		cr_assert_eq(pthread_create(&threads[i], NULL, look_on, &onlooker), 0);
	for (unsigned i = 1; i < WINDOWS; i++) {
		while (onlooker.looks < i)
			usleep(100);
		windows_write_random(subject.store, &(uint64_t){7},
				     subject.start_ns + i * WINDOW_NS, 1, subject.all);
	}
	onlooker.stop = true;
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		pthread_join(threads[i], NULL);
	cr_expect_eq(onlooker.torn, 0);
	cr_expect_eq(weight_of(subject.store, 0, 0), WINDOWS * onlooker.window_weight);
}
