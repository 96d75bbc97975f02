#include "store/window_limits.h"

#include "base/text.h"
#include "support/windows.h"

#define MINUTE_NS (60 * NS_PER_S)

// One sample for each of the services s<first> and on.
static struct profile *window_of_services(unsigned first, unsigned count)
{
	struct profile *window = profile_create(RESOLUTION_NONE);
	window->start_ns = window->end_ns = NS_PER_S;
	profile_add_event(window, &(struct event){"cpu", UNIT_NANOSECONDS, 1});
	for (unsigned i = first; i < first + count; i++) {
		uint32_t labels = profile_set_label(window, 0, LABEL_SERVICE, format("s%u", i));
		profile_add_sample(window,
				   (struct sample){.count = 1, .weight = 1, .labels = labels});
	}
	return window;
}

static uint64_t count_of(const struct profile *window, const char *service)
{
	uint64_t count = 0;
	VEC_FOREACH(sample, &window->samples)
		if (text_matches(profile_label(window, sample->labels, LABEL_SERVICE), service))
			count += sample->count;
	return count;
}

Test(window_limits, known_services_keep_their_names_and_idle_ones_make_room)
{
	static const struct {
		unsigned minute, first, count, renamed;
	} steps[] = {
		{0, 0, MAX_SERVICES, 0},
		{30, MAX_SERVICES - 10, 30, 20},
		{61, MAX_SERVICES, MAX_SERVICES, 10},
	};
	CLEANUP(service_limit_clear) struct service_limit limit = {0};
	for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
		CLEANUP(profile_destroy)
		struct profile *window = window_of_services(steps[i].first, steps[i].count);
		service_limit_apply(&limit, window, steps[i].minute * MINUTE_NS);
		cr_expect_eq(count_of(window, SERVICE_OTHER), steps[i].renamed);
		cr_expect_eq(count_of(window, "*"), steps[i].count);
		cr_expect_eq(window->warnings.count, steps[i].renamed > 0);
	}
	cr_expect_eq(limit.renamed, 30);
}

Test(window_limits, a_store_bounds_the_services_and_warnings_of_a_window)
{
	CLEANUP(profile_destroy) struct profile *window = window_of_services(0, MAX_SERVICES + 500);
	// The limit falls inside the last character.
	const char *name = format("%0*d\xc3\xa9", MAX_SERVICE_BYTES - 1, 0);
	window->samples.items[0].labels = profile_set_label(window, 0, LABEL_SERVICE, name);
	for (unsigned i = 0; i < 100; i++)
		profile_warn(window, "%u %05000d", i, 0);
	CLEANUP(store_close) struct store *store = NULL;
	assert_ok(store_open(&(struct store_options){temp_path("store"), true}, &store));
	assert_ok(store_write(store, &(struct window){.profile = window}, 1));

	CLEANUP(profile_destroy) struct profile *stored = NULL;
	assert_ok(store_query(store, &(struct store_query){.all_labels = true}, &stored));
	cr_expect_eq(stored->samples.count, MAX_SERVICES + 1);
	cr_expect_eq(count_of(stored, SERVICE_OTHER), 500);
	cr_expect_eq(count_of(stored, format("%0*d", MAX_SERVICE_BYTES - 1, 0)), 1);
	cr_expect_eq(stored->warnings.count, MAX_WINDOW_WARNINGS);
	VEC_FOREACH(warning, &stored->warnings)
		cr_expect_leq(strlen(*warning), MAX_WARNING_BYTES);
}

// A capture gathers each window's warnings in one profile that lives as long as the agent.
Test(window_limits, warnings_that_were_handed_over_take_no_memory)
{
	CLEANUP(profile_destroy) struct profile *notes = profile_create(RESOLUTION_NONE);
	size_t at_first = profile_memory(notes);
	for (unsigned pid = 0; pid < 20000; pid++) {
		profile_warn(notes, "generated code of pid %u has no names", pid);
		profile_restart(notes);
	}
	cr_expect_eq(profile_memory(notes), at_first);
}
