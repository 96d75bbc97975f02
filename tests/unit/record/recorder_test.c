#include "record/recorder.h"
#include "support/check.h"

static const struct recorder_kind *chosen(const char *events, bool needs_windows)
{
	const struct recorder_kind *kind = NULL;
	assert_ok(recorder_choose(events, needs_windows, &kind));
	return kind;
}

Test(recorder, follows_what_the_events_need)
{
	cr_expect_eq(chosen(NULL, true), &bpf_recorder);
	cr_expect_eq(chosen("wall,malloc@10,alloc", true), &bpf_recorder);
	cr_expect_eq(chosen("itimer_callback", false), &bpf_recorder);
	cr_expect_eq(chosen("itimer", false), &flight_recorder);
	cr_expect_eq(chosen("itimer@5ms", false), &flight_recorder);
}

Test(recorder, flight_recorder_takes_one_event_and_has_one_window)
{
	const struct recorder_kind *kind;
	expect_error(recorder_choose("cpu,itimer", false, &kind), "only by itself");
	expect_error(recorder_choose("itimer@5ms,cpu", false, &kind), "only by itself");
	expect_error(recorder_choose("itimer", true, &kind), "only in `smolder record`");
}
