#include "background/schedule.h"

#include "base/clock.h"
#include "base/file_name.h"
#include "support/check.h"

// 2026-03-28T12:00:00Z, the day before Berlin's clocks go forward.
#define NOON_NS (1774699200 * NS_PER_S)

static uint64_t wait_s(const char *text)
{
	struct schedule schedule;
	assert_ok(schedule_parse(text, &schedule));
	return schedule_wait_ns(&schedule, NOON_NS) / NS_PER_S;
}

Test(schedule, is_a_length_or_the_next_such_time_of_day)
{
	setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1);
	tzset();
	cr_expect_eq(wait_s("30"), 30);
	cr_expect_eq(wait_s("1d"), 86400);
	cr_expect_eq(wait_s("13:01:30"), 90);
	cr_expect_eq(wait_s("13:00"), 23 * 3600);
	static const char *const wrong[] = {"0", "24:00", "1:2:3:4", "12:", "soon"};
	for (size_t i = 0; i < ARRAY_SIZE(wrong); i++)
		expect_error(schedule_parse(wrong[i], &(struct schedule){0}), "");
}

Test(schedule, names_each_file)
{
	setenv("TZ", "UTC", 1);
	setenv("ZONE", "eu", 1);
	tzset();
	const char *pattern = "%p-%t-%n-%n{5}-%{ZONE}-%{UNSET_HERE}-%%n-%";
	struct file_naming naming = {NOON_NS, true, 7};
	cr_expect_str_eq(file_name_expand(pattern, 42, &naming),
			 "42-20260328-120000-7-2-eu-%{UNSET_HERE}-%n-%");
	naming.has_all_patterns = false;
	cr_expect_str_eq(file_name_expand(pattern, 42, &naming),
			 "42-20260328-120000-%n-%n{5}-%{ZONE}-%{UNSET_HERE}-%n-%");
}
