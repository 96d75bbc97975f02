#include "stat/totals.h"

#include "base/clock.h"
#include "base/text.h"

#include <math.h>

void figure_add(struct figure *figure, double value)
{
	double distance = value - figure->mean;
	figure->mean += distance / ++figure->runs;
	figure->squared_deviations += distance * (value - figure->mean);
}

double figure_error_percent(const struct figure *figure)
{
	if (figure->runs < 2 || figure->mean <= 0)
		return 0;
	double variance = figure->squared_deviations / (figure->runs - 1);
	return 100 * sqrt(variance / figure->runs) / figure->mean;
}

void counter_total_add(struct counter_total *total, struct counter_reading reading)
{
	total->enabled_ns += reading.enabled_ns;
	total->running_ns += reading.running_ns;
	// A task's counter is enabled only while the task runs, so an idle one has counted 0.
	if (!reading.enabled_ns)
		figure_add(&total->value, 0);
	else if (reading.running_ns)
		figure_add(&total->value, (double)reading.value * (double)reading.enabled_ns /
						  (double)reading.running_ns);
}

bool counter_is_clock(const struct counter_total *total)
{
	return total->attr.type == PERF_TYPE_SOFTWARE &&
	       (total->attr.config == PERF_COUNT_SW_TASK_CLOCK ||
		total->attr.config == PERF_COUNT_SW_CPU_CLOCK);
}

struct pool_total *stat_totals_pool(struct stat_totals *totals, const char *name)
{
	uint32_t index = intern_add(&totals->pool_names, name, strlen(name));
	if (index == totals->jvm.pools.count)
		VEC_PUSH(&totals->jvm.pools, {intern_data(&totals->pool_names, index)});
	return &totals->jvm.pools.items[index];
}

struct collector_total *stat_totals_collector(struct stat_totals *totals, const char *name)
{
	VEC_FOREACH(collector, &totals->jvm.collectors)
		if (text_equals(collector->name, name))
			return collector;
	VEC_PUSH(&totals->jvm.collectors, {intern_string(&totals->names, name)});
	return &totals->jvm.collectors.items[totals->jvm.collectors.count - 1];
}

#define CACHE_READS(cache, result) \
	(PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_OP_READ << 8 | \
	 PERF_COUNT_HW_CACHE_RESULT_##result << 16)

static const struct ratio {
	uint32_t type;
	uint64_t config, of_config;
	double factor;
	const char *unit;
} ratios[] = {
	{PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, PERF_COUNT_HW_CPU_CYCLES, 1,
	 "insn per cycle"},
	{PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES, PERF_COUNT_HW_BRANCH_INSTRUCTIONS, 100,
	 "% of all branches"},
	{PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES, PERF_COUNT_HW_CACHE_REFERENCES, 100,
	 "% of all cache refs"},
	{PERF_TYPE_HW_CACHE, CACHE_READS(L1D, MISS), CACHE_READS(L1D, ACCESS), 100,
	 "% of all L1-dcache accesses"},
	{PERF_TYPE_HW_CACHE, CACHE_READS(LL, MISS), CACHE_READS(LL, ACCESS), 100,
	 "% of all LL-cache accesses"},
};

static bool counts(const struct perf_event_attr *attr, uint32_t type, uint64_t config)
{
	return attr->type == type && attr->config == config;
}

// A ratio needs both counts from the same modes.
static struct metric find_ratio(const struct stat_totals *totals,
				const struct counter_total *counter)
{
	const struct perf_event_attr *attr = &counter->attr;
	for (const struct ratio *ratio = ratios; ratio < ratios + ARRAY_SIZE(ratios); ratio++) {
		VEC_FOREACH(other, &totals->counters)
			if (counts(attr, ratio->type, ratio->config) &&
			    counts(&other->attr, ratio->type, ratio->of_config) &&
			    other->attr.exclude_user == attr->exclude_user &&
			    other->attr.exclude_kernel == attr->exclude_kernel &&
			    other->value.mean > 0)
				return (struct metric){ratio->factor * counter->value.mean /
							       other->value.mean,
						       ratio->unit};
	}
	return (struct metric){0};
}

struct metric stat_totals_metric(const struct stat_totals *totals,
				 const struct counter_total *counter)
{
	double value = counter->value.mean, cpu_ns = 0;
	if (!counter->value.runs)
		return (struct metric){0};
	if (counter_is_clock(counter))
		return (struct metric){value / MAX(totals->elapsed_ns.mean, 1), "CPUs utilized"};
	struct metric ratio = find_ratio(totals, counter);
	VEC_FOREACH(other, &totals->counters)
		if (counter_is_clock(other))
			cpu_ns = other->value.mean;
	if (ratio.unit || cpu_ns <= 0)
		return ratio;
	if (counts(&counter->attr, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES))
		return (struct metric){value / cpu_ns, "GHz"};
	static const char *const units[] = {"/sec", "K/sec", "M/sec", "G/sec"};
	double rate = value / cpu_ns * NS_PER_S;
	size_t unit = 0;
	for (; rate >= 1000 && unit + 1 < ARRAY_SIZE(units); unit++)
		rate /= 1000;
	return (struct metric){rate, units[unit]};
}

void stat_totals_clear(struct stat_totals *totals)
{
	VEC_FREE(&totals->counters);
	VEC_FREE(&totals->jvm.collectors);
	VEC_FREE(&totals->jvm.pools);
	intern_clear(&totals->notes);
	intern_clear(&totals->names);
	intern_clear(&totals->pool_names);
	*totals = (struct stat_totals){0};
}
