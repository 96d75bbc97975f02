#include "cli/stat_report.h"

#include "base/clock.h"
#include "base/escape.h"
#include "base/units.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define MAX_POOLS 15

static double running_percent(const struct counter_total *counter)
{
	return counter->enabled_ns
		       ? 100.0 * (double)counter->running_ns / (double)counter->enabled_ns
		       : 100;
}

static struct quantity_text format_value(const struct counter_total *counter, bool grouped)
{
	struct quantity_text text;
	if (!counter->value.runs)
		snprintf(text.text, sizeof(text.text), "<not %s>",
			 counter->is_supported ? "counted" : "supported");
	else if (counter_is_clock(counter))
		snprintf(text.text, sizeof(text.text), "%.2f", counter->value.mean / NS_PER_MS);
	else if (grouped)
		text = count_format(llround(counter->value.mean));
	else
		snprintf(text.text, sizeof(text.text), "%.0f", counter->value.mean);
	return text;
}

static void write_error(const struct figure *figure, FILE *out)
{
	if (figure->runs > 1)
		fprintf(out, "  ( +- %.2f%% )", figure_error_percent(figure));
}

static void write_counter(const struct stat_totals *totals, const struct counter_total *counter,
			  FILE *out)
{
	struct metric metric = stat_totals_metric(totals, counter);
	fprintf(out, "%18s %-4s %-*s", format_value(counter, true).text,
		counter_is_clock(counter) ? "msec" : "", metric.unit ? 24 : 0, counter->name);
	if (metric.unit)
		fprintf(out, " # %8.3f %-*s", metric.value, counter->value.runs > 1 ? 14 : 0,
			metric.unit);
	write_error(&counter->value, out);
	if (counter->value.runs && counter->running_ns < counter->enabled_ns)
		fprintf(out, "  (scaled up from %.2f%% of the time)", running_percent(counter));
	fputc('\n', out);
}

static void write_seconds(const struct figure *figure, const char *what, FILE *out)
{
	if (!figure->runs)
		return;
	fprintf(out, "%18.9f seconds %s", figure->mean / NS_PER_S, what);
	write_error(figure, out);
	fputc('\n', out);
}

static double percent_of_time(const struct stat_totals *totals, uint64_t ns)
{
	return 100 * (double)ns / MAX(totals->elapsed_ns.mean * totals->elapsed_ns.runs, 1);
}

static struct quantity_text format_per_second(const struct stat_totals *totals, uint64_t bytes)
{
	return size_format((uint64_t)(percent_of_time(totals, bytes) / 100 * NS_PER_S));
}

static uint64_t per_run(const struct stat_totals *totals, uint64_t sum)
{
	return (sum + totals->elapsed_ns.runs / 2) / totals->elapsed_ns.runs;
}

static void add_pool(struct pool_total *sum, const struct pool_total *pool)
{
	sum->threads += pool->threads;
	sum->cpu_ns += pool->cpu_ns;
	sum->system_ns += pool->system_ns;
	sum->allocated_bytes += pool->allocated_bytes;
}

static struct pool_total sum_pools(const struct jvm_totals *jvm)
{
	struct pool_total all = {0};
	VEC_FOREACH(pool, &jvm->pools)
		add_pool(&all, pool);
	return all;
}

static int compare_pools(const void *a, const void *b)
{
	const struct pool_total *left = a, *right = b;
	return COMPARE(right->cpu_ns, left->cpu_ns)
		       ?: COMPARE(right->allocated_bytes, left->allocated_bytes)
		       ?: strcmp(left->name, right->name);
}

static void write_pool(const struct stat_totals *totals, const struct pool_total *pool, FILE *out)
{
	uint64_t system_ns = MIN(pool->system_ns, pool->cpu_ns);
	fprintf(out, "%9.1f%% %7.1f%% %12s %8" PRIu64 "  ",
		percent_of_time(totals, pool->cpu_ns - system_ns),
		percent_of_time(totals, system_ns),
		pool->allocated_bytes ? format_per_second(totals, pool->allocated_bytes).text : "-",
		per_run(totals, pool->threads));
	escape_terminal(out, pool->name);
	fputc('\n', out);
}

static void write_pools(const struct stat_totals *totals, FILE *out)
{
	CLEANUP(vec_free) VEC(struct pool_total) pools = {0};
	VEC_APPEND(&pools, totals->jvm.pools.items, totals->jvm.pools.count);
	VEC_SORT(&pools, compare_pools);
	fputs("\n      user   system  allocated/s  threads  pool (100% is one CPU)\n", out);
	struct pool_total others = {"[other threads]"};
	VEC_FOREACH(pool, &pools) {
		if (pool - pools.items < MAX_POOLS && (pool->cpu_ns || pool->allocated_bytes))
			write_pool(totals, pool, out);
		else
			add_pool(&others, pool);
	}
	if (others.threads)
		write_pool(totals, &others, out);
	uint64_t rest_ns =
		totals->jvm.cpu_ns - MIN(sum_pools(&totals->jvm).cpu_ns, totals->jvm.cpu_ns);
	if (rest_ns > totals->jvm.cpu_ns / 50)
		fprintf(out, "%14.1f%%%28s[in no pool: ended threads, and rounding to 10 ms]\n",
			percent_of_time(totals, rest_ns), "");
}

static void write_pauses(const struct stat_totals *totals, uint64_t count, const char *what,
			 uint64_t ns, FILE *out)
{
	fprintf(out, "%18s      %-24s # %8.3f %% of the time, %s",
		count_format(per_run(totals, count)).text, what, percent_of_time(totals, ns),
		duration_format(per_run(totals, ns)).text);
}

static void write_jvm(const struct stat_totals *totals, FILE *out)
{
	const struct jvm_totals *jvm = &totals->jvm;
	fprintf(out, jvm->count == 1 ? "\nIn the JVM:\n" : "\nIn %u JVMs:\n", jvm->count);
	uint64_t bytes = sum_pools(jvm).allocated_bytes;
	if (jvm->has_allocation)
		fprintf(out, "%18s      %-24s # %s/s\n", size_format(per_run(totals, bytes)).text,
			"allocated", format_per_second(totals, bytes).text);
	VEC_FOREACH(collector, &jvm->collectors) {
		if (!collector->count && collector != jvm->collectors.items)
			continue;
		write_pauses(totals, collector->count, "collections", collector->time_ns, out);
		fputs(": ", out);
		escape_terminal(out, collector->name);
		fputc('\n', out);
	}
	if (jvm->has_counters) {
		write_pauses(totals, jvm->safepoints, "safepoints", jvm->safepoint_ns, out);
		fprintf(out, ", of which %s to reach them\n",
			duration_format(per_run(totals, jvm->reach_ns)).text);
	}
	write_pools(totals, out);
}

static void write_notes(const struct stat_totals *totals, FILE *out)
{
	const struct jvm_totals *jvm = &totals->jvm;
	for (uint32_t i = 0; i < intern_count(&totals->notes); i++) {
		escape_terminal(out, intern_data(&totals->notes, i));
		fputc('\n', out);
	}
	if (jvm->count && !jvm->has_counters)
		fputs("Collections and safepoints are missing: the JVM runs with "
		      "-XX:-UsePerfData, or ended too soon.\n",
		      out);
	if (jvm->ended_threads)
		fprintf(out,
			"The JVM's figures lack up to the last %s of each thread that ended.\n",
			duration_format(jvm->unread_ns).text);
}

void stat_report_write(const struct stat_totals *totals, const char *title, FILE *out)
{
	fputs("Totals of ", out);
	escape_terminal(out, title);
	if (totals->elapsed_ns.runs > 1)
		fprintf(out, ", as the mean of %u runs", totals->elapsed_ns.runs);
	fputs(":\n\n", out);
	VEC_FOREACH(counter, &totals->counters)
		if (counter->is_supported || counter->was_named)
			write_counter(totals, counter, out);
	fputc('\n', out);
	write_seconds(&totals->elapsed_ns, "time elapsed", out);
	write_seconds(&totals->user_ns, "user", out);
	write_seconds(&totals->system_ns, "sys", out);
	if (totals->jvm.count)
		write_jvm(totals, out);
	fputc('\n', out);
	write_notes(totals, out);
}

struct fields {
	const struct stat_totals *totals;
	const char *prefix, *separator;
	FILE *out;
};

static void write_line(const struct fields *fields, const struct counter_total *counter,
		       const char *unit, struct metric metric)
{
	const char *gap = fields->separator;
	FILE *out = fields->out;
	fprintf(out, "%s%s%s%s%s%s%s", fields->prefix, format_value(counter, false).text, gap, unit,
		gap, counter->name, gap);
	if (fields->totals->elapsed_ns.runs > 1)
		fprintf(out, "%.2f%%", figure_error_percent(&counter->value));
	fprintf(out, "%s%" PRIu64 "%s%.2f%s", fields->totals->elapsed_ns.runs > 1 ? gap : "",
		per_run(fields->totals, counter->running_ns), gap, running_percent(counter), gap);
	if (metric.unit)
		fprintf(out, "%.3f", metric.value);
	fprintf(out, "%s%s\n", gap, metric.unit ?: "");
}

static void write_jvm_line(const struct fields *fields, const char *name, const char *unit,
			   uint64_t sum)
{
	struct counter_total like = {name, .value = {1, (double)per_run(fields->totals, sum)}};
	write_line(fields, &like, unit, (struct metric){0});
}

void stat_report_write_fields(const struct stat_totals *totals, const char *prefix,
			      const char *separator, FILE *out)
{
	struct fields fields = {totals, prefix, separator, out};
	VEC_FOREACH(counter, &totals->counters)
		write_line(&fields, counter, counter_is_clock(counter) ? "msec" : "",
			   stat_totals_metric(totals, counter));
	const struct jvm_totals *jvm = &totals->jvm;
	if (jvm->has_allocation)
		write_jvm_line(&fields, "jvm-allocated", "bytes", sum_pools(jvm).allocated_bytes);
	if (!jvm->has_counters)
		return;
	struct collector_total all = {0};
	VEC_FOREACH(collector, &jvm->collectors) {
		all.count += collector->count;
		all.time_ns += collector->time_ns;
	}
	write_jvm_line(&fields, "jvm-collections", "", all.count);
	write_jvm_line(&fields, "jvm-collection-time", "ns", all.time_ns);
	write_jvm_line(&fields, "jvm-safepoints", "", jvm->safepoints);
	write_jvm_line(&fields, "jvm-safepoint-time", "ns", jvm->safepoint_ns);
}
