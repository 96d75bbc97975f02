#include "capture/limit/cpu_limit.h"

#include "base/clock.h"

#include <bpf/bpf.h>

// While the kernel times BPF programs, it times those of every tool on the host, and each run costs
// two readings of the clock. So Smolder turns the timing on for only 1/TIMED_PARTS of each period.
#define TIMED_PARTS 20
#define MAX_SLOWDOWN 10
#define MIN_TIMED_NS (100 * NS_PER_MS)

static struct bpf_run_times read_run_times(const struct programs *programs)
{
	const struct bpf_program *hooks[] = {
		programs->progs.on_switch,	 programs->progs.on_wakeup,
		programs->progs.on_waking,	 programs->progs.on_socket_read,
		programs->progs.on_socket_write, programs->progs.on_system_call_exit};
	struct bpf_run_times times = {clock_monotonic_ns()};
	for (size_t i = 0; i < ARRAY_SIZE(hooks); i++)
		times.hooks_ns += program_run_ns(hooks[i]);
	// An iterator runs inside a system call of ours, so it is in our own CPU time already.
	struct bpf_program *program;
	bpf_object__for_each_program(program, programs->obj)
		if (bpf_program__expected_attach_type(program) != BPF_TRACE_ITER)
			times.all_ns += program_run_ns(program);
	return times;
}

// Only the first failure is reported.
static struct error *begin_timing(struct cpu_limit *limit)
{
	limit->statistics_fd = bpf_enable_stats(BPF_STATS_RUN_TIME);
	bool is_news = limit->statistics_fd < 0 && !limit->has_timed;
	limit->is_timing = limit->has_timed = true;
	limit->before = read_run_times(limit->programs);
	return is_news ? error_create("--max-cpu leaves out the time of the BPF programs, because "
				      "measuring that needs the capability SYS_ADMIN")
		       : NULL;
}

static struct spending end_period(struct cpu_limit *limit)
{
	struct bpf_run_times after = read_run_times(limit->programs), *before = &limit->before;
	cpu_limit_clear(limit);
	double timed_ns = (double)(after.time_ns - before->time_ns);
	uint64_t own_cpu_ns = clock_read_ns(CLOCK_PROCESS_CPUTIME_ID);
	struct spending spending = {
		.period_ns = after.time_ns - limit->checked_ns,
		.hooks_cpus = (double)(after.hooks_ns - before->hooks_ns) / timed_ns,
	};
	spending.other_cpus = (double)(after.all_ns - before->all_ns) / timed_ns -
			      spending.hooks_cpus +
			      (double)(own_cpu_ns - limit->own_cpu_ns) / (double)spending.period_ns;
	limit->checked_ns = after.time_ns;
	limit->own_cpu_ns = own_cpu_ns;
	return spending;
}

static struct error *apply_slowdown(struct cpu_limit *limit)
{
	unsigned slowdown = limit->governor.slowdown;
	programs_control(limit->programs)->slowdown = slowdown;
	struct error *err = NULL;
	VEC_FOREACH(trigger, limit->triggers)
		if (trigger->sampler)
			err = err ?: sampler_slow_down(trigger->sampler, slowdown);
	return err ? error_wrap(err, "cannot change the rate of sampling for --max-cpu") : NULL;
}

// Below one sample a second, sampling is not the main cost, and the profile would say nothing.
static unsigned choose_max_slowdown(const struct trigger_vec *triggers)
{
	unsigned slowdown = MAX_SLOWDOWN;
	VEC_FOREACH(trigger, triggers)
		while (slowdown && trigger->event.unit == UNIT_NANOSECONDS &&
		       trigger->event.period > NS_PER_S >> slowdown)
			slowdown--;
	return slowdown;
}

struct error *cpu_limit_check(struct cpu_limit *limit, uint64_t now_ns)
{
	const struct capture_policy *policy = limit->options->policy;
	if (limit->options->max_cpu_percent <= 0)
		return NULL;
	if (!limit->checked_ns) {
		double cpus = limit->programs->rodata->settings.cpus;
		limit->governor =
			governor_make(cpus * limit->options->max_cpu_percent / 100,
				      policy->cpu_saving_ns, choose_max_slowdown(limit->triggers));
		limit->checked_ns = now_ns;
		limit->own_cpu_ns = clock_read_ns(CLOCK_PROCESS_CPUTIME_ID);
	}
	uint64_t timed_ns = MAX(policy->cpu_check_ns / TIMED_PARTS, MIN_TIMED_NS);
	if (!limit->is_timing && now_ns + timed_ns >= limit->checked_ns + policy->cpu_check_ns)
		return begin_timing(limit);
	if (!limit->is_timing || now_ns < limit->before.time_ns + timed_ns)
		return NULL;

	unsigned slowdown = limit->governor.slowdown;
	governor_update(&limit->governor, end_period(limit));
	limit->window_slowdown = MAX(limit->window_slowdown, limit->governor.slowdown);
	limit->was_powerless |= limit->governor.is_powerless;
	return limit->governor.slowdown != slowdown ? apply_slowdown(limit) : NULL;
}

void cpu_limit_report(struct cpu_limit *limit, struct profile *window)
{
	double percent = limit->options->max_cpu_percent;
	if (limit->window_slowdown)
		profile_warn(
			window,
			"to stay within --max-cpu %g, Smolder took up to %u times fewer samples "
			"than you asked for; each sample weighs more, so the totals are right",
			percent, 1U << limit->window_slowdown);
	if (limit->was_powerless)
		profile_warn(window,
			     "Smolder cost more than --max-cpu %g, and taking fewer samples cannot "
			     "keep it within that limit; record fewer events, or raise the limit",
			     percent);
	limit->window_slowdown = limit->governor.slowdown;
	limit->was_powerless = false;
}

void cpu_limit_clear(struct cpu_limit *limit)
{
	if (limit->is_timing)
		cleanup_close(&limit->statistics_fd);
	limit->is_timing = false;
}
