#include "capture/waits/attribution.h"

#include "base/attributes.h"

#include <stdbool.h>

// BPF starts new timelines when a thread is adopted again, and when its id is reused.
// Returns false for a message about timelines that have been replaced.
static bool select_timelines(struct attribution *attribution, const struct thread_identity *thread)
{
	if (thread->timed_since_ns > attribution->timed_since_ns)
		*attribution = (struct attribution){.timed_since_ns = thread->timed_since_ns};
	return thread->timed_since_ns == attribution->timed_since_ns;
}

static uint64_t excess(uint64_t value, uint64_t limit)
{
	return value - MIN(value, limit);
}

// BPF has sent samples for everything before `sampled_ns`.
static struct time_share advance(struct attribution *attribution, enum timeline timeline,
				 uint64_t sampled_ns, uint64_t end_ns)
{
	uint64_t from_ns = attribution->attributed_ns[timeline];
	attribution->attributed_ns[timeline] = MAX(from_ns, end_ns);
	uint64_t new_ns = excess(end_ns, from_ns);
	uint64_t lost_ns = MIN(excess(sampled_ns, from_ns), new_ns);
	return (struct time_share){.own_ns = new_ns - lost_ns, .lost_ns = lost_ns};
}

// Returns the running time that has been checked against the kernel's count, in terms of that
// count.
static uint64_t counted_ns(const struct attribution *attribution)
{
	return attribution->attributed_ns[TIMELINE_RUNNING] - attribution->uncounted_ns +
	       attribution->unused_runtime_ns;
}

static void limit_running(struct attribution *attribution, uint64_t runtime_ns,
			  struct time_share *share)
{
	uint64_t too_much_ns = excess(counted_ns(attribution), runtime_ns);
	if (too_much_ns < MIN_DISAGREEMENT_NS)
		return;
	uint64_t of_own_ns = MIN(too_much_ns, share->own_ns);
	uint64_t of_lost_ns = MIN(too_much_ns - of_own_ns, share->lost_ns);
	share->own_ns -= of_own_ns;
	share->lost_ns -= of_lost_ns;
	share->uncounted_ns = of_own_ns + of_lost_ns;
	attribution->uncounted_ns += share->uncounted_ns;
}

struct time_share attribution_add_sample(struct attribution *attribution,
					 const struct sample_message *sample, int part,
					 uint64_t lag_ns)
{
	const struct time_interval *interval = &sample->intervals[part];
	if (!interval->length_ns || interval->timeline >= TIMELINE_COUNT ||
	    !select_timelines(attribution, &sample->thread))
		return (struct time_share){0};
	struct time_share share = advance(attribution, interval->timeline,
					  interval->end_ns - interval->length_ns, interval->end_ns);
	if (interval->timeline == TIMELINE_RUNNING)
		limit_running(attribution, sample->runtime_ns + lag_ns, &share);
	return share;
}

void attribution_add_report(struct attribution *attribution, const struct thread_report *report,
			    uint64_t lag_ns, struct time_share ret[TIMELINE_COUNT])
{
	const uint64_t open_ns[TIMELINE_COUNT] = {
		[TIMELINE_LONG_BLOCKED] = report->open_blocked_ns,
		[TIMELINE_LONG_RUNNABLE] = report->open_runnable_ns,
	};
	bool is_current = select_timelines(attribution, &report->thread);
	for (enum timeline timeline = 0; timeline < TIMELINE_COUNT; timeline++) {
		const struct timeline_position *position = &report->timelines[timeline];
		ret[timeline] = is_current ? advance(attribution, timeline, position->sampled_ns,
						     position->total_ns + open_ns[timeline])
					   : (struct time_share){0};
	}
	if (!is_current)
		return;

	limit_running(attribution, report->runtime_ns + (report->runtime_is_exact ? 0 : lag_ns),
		      &ret[TIMELINE_RUNNING]);
	// CPU time that the kernel has counted in this window must not hide a disagreement in a
	// later window.
	if (report->runtime_is_exact && report->timelines[TIMELINE_RUNNING].total_ns ==
						attribution->attributed_ns[TIMELINE_RUNNING])
		attribution->unused_runtime_ns +=
			excess(report->runtime_ns, counted_ns(attribution));
}
