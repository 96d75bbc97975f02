#include "store/steady_clock.h"

#include "base/attributes.h"
#include "base/clock.h"

#include <stdlib.h>

// A smaller step may be only a delay between the two readings.
#define MIN_STEP_NS ((int64_t)NS_PER_S)

int64_t steady_clock_update(struct steady_clock *clock, uint64_t unix_ns, uint64_t boot_ns)
{
	int64_t offset_ns = (int64_t)(unix_ns - boot_ns);
	int64_t step_ns = clock->now_ns ? offset_ns - clock->last_offset_ns : 0;
	if (!clock->now_ns || llabs(offset_ns - clock->trusted_offset_ns) < MIN_STEP_NS ||
	    boot_ns - clock->agreed_ns > clock->trust_after_ns) {
		clock->trusted_offset_ns = offset_ns;
		clock->agreed_ns = boot_ns;
	}
	clock->last_offset_ns = offset_ns;
	clock->now_ns = boot_ns + MIN(offset_ns, clock->trusted_offset_ns);
	return llabs(step_ns) < MIN_STEP_NS ? 0 : step_ns;
}
