#include "store/maintenance.h"

#include "base/clock.h"
#include "base/units.h"

#define MAX_PAUSE_NS (60 * NS_PER_S)
#define MIN_PAUSE_NS (10 * NS_PER_MS)

struct maintenance maintenance_start(const struct store_options *options)
{
	uint64_t pause_ns = MIN(options->retention_ns, options->roll_up_after_ns) / 10;
	struct maintenance maintenance = {.clock.trust_after_ns = options->retention_ns,
					  .pause_ns =
						  MIN(MAX(pause_ns, MIN_PAUSE_NS), MAX_PAUSE_NS)};
	maintenance_watch_clock(&maintenance);
	return maintenance;
}

void maintenance_watch_clock(struct maintenance *maintenance)
{
	int64_t step_ns = steady_clock_update(&maintenance->clock, clock_unix_ns(),
					      clock_read_ns(CLOCK_BOOTTIME));
	if (!step_ns)
		return;
	maintenance->clock_steps++;
	CLEANUP(error_destroy)
	struct error *warning = error_hint(error_create("the clock stepped %s by %s",
							step_ns < 0 ? "back" : "forward",
							duration_format(llabs(step_ns)).text),
					   "no window is replaced, and none expires early");
	maintenance_warn(warning);
}

void maintenance_warn(const struct error *warning)
{
	error_print(warning, "warning", stderr);
}
