#include "agent/statistics.h"

#include "base/clock.h"
#include "base/text.h"
#include "profile/model/request.h"
#include "server/metrics.h"

// A series must exist at zero, or a rate would miss its first rise.
static const char *const usual_losses[] = {"ring buffer full", "no scratch space",
					   "stack forgotten"};

static void count_stacks(struct statistics *statistics, const struct profile *window)
{
	uint64_t stacks = 0, whole = 0;
	VEC_FOREACH(sample, &window->samples) {
		struct stack stack = profile_stack(window, sample->stack);
		const char *root = stack.depth ? profile_frame_name(window, stack.frames[0]) : "";
		if (text_equals(root, MARKER_LOST) || text_equals(root, MARKER_UNSAMPLED) ||
		    text_equals(root, MARKER_UNCOUNTED))
			continue;
		stacks += sample->count;
		if (!text_equals(root, MARKER_TRUNCATED) &&
		    !text_starts_with(root, MARKER_BROKEN_PREFIX))
			whole += sample->count;
	}
	statistics->stacks += stacks;
	statistics->whole_stacks += whole;
	if (stacks)
		statistics->whole_ratio = (double)whole / (double)stacks;
}

void statistics_add(struct statistics *statistics, const struct profile *window)
{
	if (!statistics->totals)
		statistics->totals = profile_create(RESOLUTION_NONE);
	struct profile *totals = statistics->totals;
	for (uint32_t event = 0; event < window->events.count; event++) {
		struct sample sum = {
			.event = profile_add_event(totals, &window->events.items[event])};
		VEC_FOREACH(sample, &window->samples)
			sum.count += sample->event == event ? sample->count : 0;
		profile_add_sample(totals, sum);
	}
	VEC_FOREACH(loss, &window->losses)
		profile_add_loss(totals, loss->cause, loss->count);
	// An agent lists only some requests on purpose, so the others are not a loss.
	profile_drop_loss(totals, LOSS_REQUESTS);
	count_stacks(statistics, window);
}

static void write_samples(const struct profile *totals, FILE *out)
{
	metrics_describe(out, "samples_total", "Samples in closed windows.");
	VEC_FOREACH(event, &totals->events) {
		uint64_t count = 0;
		VEC_FOREACH(sum, &totals->samples)
			count += &totals->events.items[sum->event] == event ? sum->count : 0;
		metrics_add(out, "samples_total", "event", event->name, (double)count);
	}
	metrics_describe(out, "samples_lost_total", "Samples that were lost.");
	VEC_FOREACH(loss, &totals->losses)
		metrics_add(out, "samples_lost_total", "cause", loss->cause, (double)loss->count);
	for (size_t i = 0; i < ARRAY_SIZE(usual_losses); i++) {
		bool is_listed = false;
		VEC_FOREACH(loss, &totals->losses)
			is_listed |= text_equals(loss->cause, usual_losses[i]);
		if (!is_listed)
			metrics_add(out, "samples_lost_total", "cause", usual_losses[i], 0);
	}
}

void statistics_write_metrics(const struct statistics *statistics, const struct capture *capture,
			      FILE *out)
{
	write_samples(statistics->totals ?: &(struct profile){0}, out);
	metrics_write(out, "stacks_total", "Samples that have a stack.",
		      (double)statistics->stacks);
	metrics_write(out, "stacks_whole_total", "Samples whose stack reaches its root.",
		      (double)statistics->whole_stacks);
	if (statistics->stacks)
		metrics_write(out, "stacks_whole_ratio",
			      "The share of whole stacks in the last window.",
			      statistics->whole_ratio);
	metrics_write(out, "processes", "Processes that are followed.",
		      (double)capture_status(capture).processes);
	metrics_write(out, "sampling_slowdown",
		      "How many times fewer samples are taken in order to stay within --max-cpu.",
		      1U << capture_status(capture).slowdown);
	struct capture_cost cost = capture_cost(capture);
	metrics_write(out, "bpf_map_bytes", "The memory of the BPF maps.", (double)cost.map_bytes);
	metrics_write(out, "bpf_run_seconds_total",
		      "The run time of the BPF programs, which is complete only with "
		      "kernel.bpf_stats_enabled.",
		      (double)cost.run_ns / NS_PER_S);
	metrics_write_own_cost(out, "agent");
}

void statistics_clear(struct statistics *statistics)
{
	profile_destroy(statistics->totals);
}
