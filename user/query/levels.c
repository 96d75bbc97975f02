#include "query/levels.h"

#include "base/alloc.h"
#include "profile/model/copy.h"
#include "query/breakdown.h"
#include "store/levels.h"

static void average_by_step(struct profile *profile, const struct running_time *time,
			    uint64_t step_ns)
{
	uint64_t start_ns = profile->start_ns / step_ns * step_ns;
	size_t steps = (profile->end_ns - start_ns) / step_ns + 1;
	CLEANUP(free) uint64_t *times_ns = xcalloc(steps, sizeof(*times_ns));
	running_time_by_bucket(time, NULL, start_ns, step_ns, steps, times_ns);
	VEC_FOREACH(sample, &profile->samples) {
		size_t step = (sample->time_ns - start_ns) / step_ns;
		level_average(sample, step < steps ? times_ns[step] : 0);
	}
}

struct error *query_read_level(struct store *store, const struct query *query,
			       const struct store_query *sums, struct profile **ret)
{
	// Outputs add up the samples of all times, which is wrong for averages. So the samples keep
	// their times only if the query asks for steps.
	struct store_query whole = *sums;
	whole.resolution_ns = query->step_ns;
	CLEANUP(breakdown_clear) struct breakdown read = {0};
	struct error *err = query_read(store, query, &whole, &read.profile);
	if (err)
		return err;
	struct profile *profile = read.profile;
	read.event = profile_find_event(profile, sums->event);
	if (read.event && event_is_level(read.event)) {
		whole.details = 0;
		err = breakdown_read_times(store, query, &whole, &read);
		if (err)
			return err;
		if (query->step_ns)
			average_by_step(profile, &read.time, query->step_ns);
		else
			levels_average(profile, query->for_each_host
							? running_time_on_hosts(&read.time, NULL)
							: read.running_ns);
		profile_set_property(profile, PROPERTY_AVERAGED, "true");
	}
	*ret = profile_create(sums->resolution_ns);
	profile_merge(*ret, profile);
	return NULL;
}
