#include "capture/pauses/late_thread.h"

#include "support/check.h"

static uint32_t late_stack(const struct late_samples *samples)
{
	const struct late_sample *found = late_samples_find(samples, 1000, 2000);
	return found ? found->stack : 0;
}

Test(late_thread, is_the_last_one_seen_at_the_stack_where_it_spent_most)
{
	struct late_samples samples = {0};
	late_samples_add(&samples, (struct late_sample){1100, 100, .tid = 1, .stack = 10});
	cr_expect_eq(late_stack(&samples), 0, "it had stopped long before the end");
	late_samples_add(&samples, (struct late_sample){1700, 600, .tid = 1, .stack = 11});
	for (uint64_t end_ns = 1500; end_ns < 1900; end_ns += 100)
		late_samples_add(&samples,
				 (struct late_sample){end_ns, 100, .tid = 2, .stack = 20});
	late_samples_add(&samples, (struct late_sample){1900, 100, .tid = 2, .stack = 21});
	late_samples_add(&samples, (struct late_sample){2100, 900, .tid = 3, .stack = 30});
	cr_expect_eq(late_stack(&samples), 20);
}
