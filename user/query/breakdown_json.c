// Breakdowns as the API gives them (docs/api.md).
#include "query/breakdown.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/escape.h"
#include "base/map.h"

#include <inttypes.h>

void breakdown_write_header(const struct breakdown *breakdown, FILE *out)
{
	static const char *const units[] = {[UNIT_EVENTS] = "events",
					    [UNIT_NANOSECONDS] = "nanoseconds",
					    [UNIT_BYTES] = "bytes"};
	const struct profile *profile = breakdown->profile;
	fputs("{\"event\": ", out);
	escape_json(out, breakdown->event ? breakdown->event->name : "");
	fprintf(out, ", \"unit\": \"%s\", \"events\": [",
		units[breakdown->event ? breakdown->event->unit : UNIT_NANOSECONDS]);
	VEC_FOREACH(event, &profile->events) {
		fputs(event == profile->events.items ? "" : ", ", out);
		escape_json(out, event->name);
	}
	fprintf(out, "], \"seconds\": %.3f, \"total\": %" PRIu64,
		(double)(profile->end_ns - profile->start_ns) / NS_PER_S, breakdown->total);
}

// Leaves the object open.
static void write_share(const struct share *share, FILE *out)
{
	fputs("{\"value\": ", out);
	escape_json(out, share->value);
	fprintf(out, ", \"total\": %" PRIu64, share->total);
}

void breakdown_write_labels(const struct breakdown *breakdown, size_t limit, FILE *out)
{
	breakdown_write_header(breakdown, out);
	fputs(", \"labels\": [", out);
	for (size_t first = 0, count; first < breakdown->shares.count; first += count) {
		const struct share *shares = &breakdown->shares.items[first];
		count = breakdown_count_values(breakdown, shares);
		fputs(first ? ",\n{\"key\": " : "\n{\"key\": ", out);
		escape_json(out, shares->key);
		fprintf(out, ", \"distinct\": %zu, \"values\": [", count);
		for (size_t i = 0; i < MIN(count, limit); i++) {
			fputs(i ? ", " : "", out);
			write_share(&shares[i], out);
			fputc('}', out);
		}
		fputs("]}", out);
	}
	fputs("]}\n", out);
}

// A row of buckets for each of the first `named` shares, and one for the rest.
static uint64_t *fill_buckets(const struct breakdown *breakdown, const char *by, size_t named)
{
	const struct profile *profile = breakdown->profile;
	uint64_t *weights = xcalloc((named + 1) * breakdown->buckets + 1, sizeof(*weights));
	CLEANUP(map_clear) struct map rows = {0}; // by the address of the interned value
	for (size_t i = 0; i < named; i++)
		map_insert(&rows, (uintptr_t)breakdown->shares.items[i].value)->number = i;
	VEC_FOREACH(sample, &profile->samples) {
		const char *value =
			profile_label(profile, sample->labels, by) ?: profile_string(profile, 0);
		const union map_value *row = map_find(&rows, (uintptr_t)value);
		size_t bucket = (sample->time_ns - breakdown->start_ns) / breakdown->step_ns;
		if (bucket < breakdown->buckets)
			weights[(row ? row->number : named) * breakdown->buckets + bucket] +=
				sample->weight;
	}
	return weights;
}

static void write_weights(const uint64_t *weights, size_t count, FILE *out)
{
	fputs(", \"weights\": [", out);
	for (size_t i = 0; i < count; i++)
		fprintf(out, "%s%" PRIu64, i ? "," : "", weights[i]);
	fputs("]}", out);
}

void breakdown_write_timeline(const struct breakdown *breakdown, const char *by, size_t limit,
			      FILE *out)
{
	breakdown_write_header(breakdown, out);
	size_t buckets = breakdown->buckets, named = MIN(breakdown->shares.count, limit);
	fprintf(out, ", \"start\": %llu, \"step\": %llu, \"buckets\": %zu, \"by\": ",
		breakdown->start_ns / NS_PER_S, breakdown->step_ns / NS_PER_S, buckets);
	escape_json(out, by ?: "");
	fputs(", \"series\": [", out);
	CLEANUP(free) uint64_t *weights = fill_buckets(breakdown, by ?: "", named);
	uint64_t rest = breakdown->total;
	for (size_t i = 0; i < named; i++) {
		fputs(i ? ",\n" : "\n", out);
		write_share(&breakdown->shares.items[i], out);
		write_weights(weights + i * buckets, buckets, out);
		rest -= breakdown->shares.items[i].total;
	}
	fputs("],\n\"other\": ", out);
	if (named < breakdown->shares.count) {
		fprintf(out, "{\"total\": %" PRIu64, rest);
		write_weights(weights + named * buckets, buckets, out);
	} else {
		fputs("null", out);
	}
	fputs("}\n", out);
}
