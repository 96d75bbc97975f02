#include "capture/process/recheck.h"
#include "support/check.h"

static const struct capture_policy patient = {.max_recheck_ns = 5 * NS_PER_S};

// The time until the next reading, to the millisecond.
static uint64_t pause_ms(const struct recheck *recheck, const struct capture_policy *policy)
{
	uint64_t ms = 0;
	while (!recheck_is_due(recheck, policy, recheck->read_ns + ms * NS_PER_MS))
		ms++;
	return ms;
}

Test(recheck, a_steady_fact_is_read_less_often_until_it_changes)
{
	struct recheck recheck = {0};
	recheck_note(&recheck, 100 * NS_PER_S, false);
	cr_expect_eq(pause_ms(&recheck, &patient), 20);
	recheck_note(&recheck, 104 * NS_PER_S, false);
	cr_expect_eq(pause_ms(&recheck, &patient), 1000);
	recheck_note(&recheck, 900 * NS_PER_S, false);
	cr_expect_eq(pause_ms(&recheck, &patient), 5000);
	cr_expect_eq(pause_ms(&recheck, &interactive_policy), 20);
	recheck_note(&recheck, 901 * NS_PER_S, true);
	cr_expect_eq(pause_ms(&recheck, &patient), 20);
}
