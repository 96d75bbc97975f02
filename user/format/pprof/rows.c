#include "format/pprof/rows.h"

#include "profile/model/distribution.h"
#include "profile/model/pause.h"
#include "profile/model/request.h"

// A row's first value is its type. A reader skips rows of unknown types, and ignores extra values
// at the end of a row.
enum {
	ROW_REQUEST = 1,
	ROW_DISTRIBUTION = 2,
	ROW_PAUSE = 3,
};

enum {
	REQUEST_VALUES = 9,
	DISTRIBUTION_VALUES = 7, // before the buckets
	PAUSE_VALUES = 6,
};

#define PUT_VALUES(row, ...) \
	({ \
		const uint64_t values_[] = {__VA_ARGS__}; \
		VEC_APPEND((row)->values, values_, ARRAY_SIZE(values_)); \
	})

static uint32_t string_index(struct intern *strings, const char *text)
{
	return intern_add(strings, text, strlen(text));
}

static void from_request(const struct request *request, struct pprof_row *row)
{
	row->labels = request->labels;
	row->second_labels = request->context;
	PUT_VALUES(row, ROW_REQUEST, request->start_ns, request->duration_ns, request->queued_ns,
		   request->running_ns, request->runnable_ns, request->throttled_ns,
		   request->blocked_ns, request->flags);
}

static void from_distribution(const struct distribution *distribution, struct intern *strings,
			      struct pprof_row *row)
{
	const struct histogram *histogram = &distribution->histogram;
	row->stack = distribution->stack;
	row->labels = distribution->labels;
	PUT_VALUES(row, ROW_DISTRIBUTION,
		   string_index(strings, distribution_kind_name(distribution->kind)),
		   distribution->estimated, distribution->longest_start_ns, histogram->sum_ns,
		   histogram->max_ns, histogram->buckets.count);
	uint32_t last = 0;
	VEC_FOREACH(bucket, &histogram->buckets) {
		PUT_VALUES(row, bucket->index - last, bucket->count);
		last = bucket->index;
	}
}

static void from_pause(const struct profile *profile, const struct pause *pause,
		       struct intern *strings, struct pprof_row *row)
{
	row->stack = pause->late_stack;
	row->labels = pause->labels;
	row->second_labels = pause->late_labels;
	uint32_t cause = string_index(strings, profile_string(profile, pause->cause));
	PUT_VALUES(row, ROW_PAUSE, pause->start_ns, pause->duration_ns, pause->reach_ns, cause,
		   string_index(strings, profile_string(profile, pause->gc_cause)));
}

size_t pprof_row_count(const struct profile *profile)
{
	return profile->distributions.count + profile->pauses.count + profile->requests.count;
}

void pprof_row_from(const struct profile *profile, size_t index, struct intern *strings,
		    struct pprof_row *row)
{
	*row = (struct pprof_row){.values = row->values};
	row->values->count = 0;
	size_t first_pause = profile->distributions.count;
	size_t first_request = first_pause + profile->pauses.count;
	if (index < first_pause)
		from_distribution(&profile->distributions.items[index], strings, row);
	else if (index < first_request)
		from_pause(profile, &profile->pauses.items[index - first_pause], strings, row);
	else
		from_request(&profile->requests.items[index - first_request], row);
}

// The reports add times and durations without checking for overflow.
static bool is_interval(uint64_t start_ns, uint64_t duration_ns)
{
	return start_ns <= INT64_MAX && duration_ns <= INT64_MAX;
}

static bool add_request(struct pprof_message *message, const struct pprof_row *row)
{
	const uint64_t *values = row->values->items;
	if (row->values->count < REQUEST_VALUES || !is_interval(values[1], values[2]))
		return false;
	struct request request = {
		.start_ns = values[1],
		.duration_ns = values[2],
		.queued_ns = values[3],
		.running_ns = values[4],
		.runnable_ns = values[5],
		.throttled_ns = values[6],
		.blocked_ns = values[7],
		.flags = values[8],
		.labels = row->labels,
		.context = row->second_labels,
	};
	profile_add_request(message->import->profile, &request);
	return true;
}

static bool add_distribution(struct pprof_message *message, const struct pprof_row *row)
{
	const uint64_t *values = row->values->items;
	if (row->values->count < DISTRIBUTION_VALUES ||
	    values[6] > (row->values->count - DISTRIBUTION_VALUES) / 2)
		return false;
	CLEANUP(histogram_clear)
	struct histogram histogram = {.sum_ns = values[4], .max_ns = values[5]};
	const uint64_t *pair = values + DISTRIBUTION_VALUES;
	for (uint64_t index = 0, left = values[6]; left; left--, pair += 2) {
		index += MIN(pair[0], HISTOGRAM_BUCKET_COUNT);
		if (!histogram_add_bucket(&histogram, index, pair[1]))
			return false;
	}
	struct distribution distribution = {
		.kind = distribution_kind_from_name(pprof_message_text(message, values[1])),
		.stack = row->stack,
		.labels = row->labels,
		.estimated = values[2],
		.longest_start_ns = values[3],
		.histogram = histogram,
	};
	if (distribution.kind < DISTRIBUTION_KIND_COUNT)
		profile_add_distribution(message->import->profile, &distribution);
	return true;
}

static bool add_pause(struct pprof_message *message, const struct pprof_row *row)
{
	const uint64_t *values = row->values->items;
	if (row->values->count < PAUSE_VALUES || !is_interval(values[1], values[2]))
		return false;
	struct pause pause = {
		.start_ns = values[1],
		.duration_ns = values[2],
		.reach_ns = values[3],
		.labels = row->labels,
		.late_labels = row->second_labels,
		.late_stack = row->stack,
	};
	pause.cause = pprof_message_string(message, values[4]);
	pause.gc_cause = pprof_message_string(message, values[5]);
	profile_add_pause(message->import->profile, &pause);
	return true;
}

void pprof_row_add(struct pprof_message *message, const struct pprof_row *row)
{
	uint64_t type = row->values->count ? row->values->items[0] : 0;
	bool valid = type != 0;
	if (type == ROW_REQUEST)
		valid = add_request(message, row);
	else if (type == ROW_DISTRIBUTION)
		valid = add_distribution(message, row);
	else if (type == ROW_PAUSE)
		valid = add_pause(message, row);
	message->malformed |= !valid;
}
