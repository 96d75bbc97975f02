// Records the events that measure time: cpu, offcpu, wall and lock.

#include "base/clock.h"
#include "base/file.h"
#include "capture/events/trigger.h"

static struct error *choose_cpu(UNUSED struct trigger *trigger,
				UNUSED const struct trigger_vec *all, struct programs *programs)
{
	bpf_program__set_autoload(programs->progs.on_perf_event, true);
	return NULL;
}

static struct error *attach_cpu(struct trigger *trigger, struct programs *programs)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = trigger->event.period,
		.disabled = 1,
		.exclude_idle = 1,
	};
	return trigger_attach_perf(trigger, programs, &attr);
}

// Past this rate the kernel drops samples before BPF sees them. It can lower the rate by itself.
static struct error *check_rate(const struct trigger *trigger)
{
	CLEANUP(free) char *text = file_try_read("/proc/sys/kernel/perf_event_max_sample_rate");
	uint64_t allowed = text ? strtoull(text, NULL, 10) : UINT64_MAX;
	if (NS_PER_S / trigger->event.period <= allowed)
		return NULL;
	return error_hint(error_create("the kernel allows at most %lu samples a second", allowed),
			  "lower -F, or raise `sysctl kernel.perf_event_max_sample_rate`");
}

const struct event_source cpu_source = {
	.choose = choose_cpu,
	.attach = attach_cpu,
	.check = check_rate,
};

// The events share the hooks, at the shortest of their intervals.
static struct error *choose_waits(struct trigger *trigger, UNUSED const struct trigger_vec *all,
				  struct programs *programs)
{
	struct settings *settings = &programs->rodata->settings;
	if (settings->wait_interval_ns) {
		settings->wait_interval_ns = MIN(settings->wait_interval_ns, trigger->event.period);
		return NULL;
	}
	settings->wait_interval_ns = trigger->event.period;
	bpf_program__set_autoload(programs->progs.on_switch, true);
	bpf_program__set_autoload(programs->progs.on_wakeup, true);
	bpf_program__set_autoload(programs->progs.on_waking, settings->wakers);
	bpf_program__set_autoload(programs->progs.scan_open_waits, true);
	bpf_program__set_autoload(programs->progs.report, true);
	return NULL;
}

const struct event_source waits_source = {
	.choose = choose_waits,
};

// The samples of `cpu` serve for running time too, if they come often enough.
static struct error *choose_wall(struct trigger *trigger, const struct trigger_vec *all,
				 struct programs *programs)
{
	programs->rodata->settings.running_event = trigger->index;
	VEC_FOREACH(other, all)
		if (other->source == &cpu_source &&
		    (other->event.period <= trigger->event.period || !trigger->has_interval))
			programs->rodata->settings.running_event = other->index;
	return choose_cpu(trigger, all, programs) ?: choose_waits(trigger, all, programs);
}

static struct error *attach_wall(struct trigger *trigger, struct programs *programs)
{
	bool has_own_clock = programs->rodata->settings.running_event == trigger->index;
	return has_own_clock ? attach_cpu(trigger, programs) : NULL;
}

const struct event_source wall_source = {
	.choose = choose_wall,
	.attach = attach_wall,
};
