#include "capture/requests/rows.h"

#include "base/alloc.h"

static struct sample label_sample(const struct request_row *row, struct profile *profile,
				  struct sample sample, bool listed)
{
	sample.labels = profile_set_label(profile, sample.labels, LABEL_ENDPOINT,
					  endpoint_label(row->endpoint));
	if (listed)
		sample.context = profile_set_label(profile, sample.context, LABEL_REQUEST,
						   request_id_format(row->id).text);
	return sample;
}

void request_row_release_samples(struct request_row *row, struct profile *names, bool listed)
{
	VEC_FOREACH(sample, &row->samples)
		profile_add_sample(names, label_sample(row, names, *sample, listed));
	VEC_FREE(&row->samples);
}

static int compare_slowness(const void *left, const void *right)
{
	const struct request_row *a = left, *b = right;
	return COMPARE(b->slowness, a->slowness);
}

static void rate_slowness(struct request_rows *rows)
{
	CLEANUP(map_clear) struct map medians = {0};
	VEC_FOREACH(row, &rows->kept) {
		uint64_t *median_ns = &map_insert(&medians, (uintptr_t)row->endpoint)->number;
		if (!*median_ns)
			*median_ns =
				histogram_percentile(&row->endpoint->durations.histogram, 50) + 1;
		row->slowness = (float)row->request.duration_ns / (float)*median_ns;
	}
}

static size_t count_ids_up_to(const struct request_rows *rows, uint64_t limit)
{
	size_t count = 0;
	VEC_FOREACH(row, &rows->kept)
		count += row->id <= limit;
	return count;
}

// Keeps the slowest requests, up to a quarter of the limit, and up to another quarter with the
// lowest ids, which are random. The bound on the ids only falls, so each request of the window has
// the same chance to be kept for its id.
static void thin(struct request_rows *rows, struct profile *names)
{
	size_t quarter = rows->limit / 4, count = 0;
	rate_slowness(rows);
	VEC_SORT(&rows->kept, compare_slowness);
	uint64_t id_limit = rows->random_id_limit ?: UINT64_MAX;
	while (id_limit > 1 && count_ids_up_to(rows, id_limit) > quarter)
		id_limit /= 2;
	rows->random_id_limit = id_limit;
	VEC_FOREACH(row, &rows->kept) {
		if (count < quarter || (row->id <= id_limit && count < 2 * quarter)) {
			rows->kept.items[count++] = *row;
			continue;
		}
		rows->held_samples -= row->samples.count;
		request_row_release_samples(row, names, false);
	}
	rows->dropped += rows->kept.count - count;
	rows->kept.count = count;
}

void request_rows_add(struct request_rows *rows, struct request_row *row, struct profile *names)
{
	if (rows->kept.count == rows->limit)
		thin(rows, names);
	if (rows->held_samples + row->samples.count > MAX_HELD_SAMPLES)
		request_row_release_samples(row, names, true);
	rows->held_samples += row->samples.count;
	VEC_PUSH(&rows->kept, *row);
	*row = (struct request_row){0};
}

static void copy_row(const struct request_row *row, struct copier *copier)
{
	struct profile *to = copier->to;
	// A request has the same two labels as a sample.
	struct sample labelled = {.labels = copier_labels(copier, row->request.labels)};
	if (*row->trace_id)
		labelled.context = profile_set_label(to, 0, LABEL_TRACE_ID, row->trace_id);
	labelled = label_sample(row, to, labelled, true);
	struct request request = row->request;
	request.labels = labelled.labels;
	request.context = labelled.context;
	profile_add_request(to, &request);
	VEC_FOREACH(sample, &row->samples) {
		struct sample copy = *sample;
		copy.event = profile_add_event(to, &copier->from->events.items[sample->event]);
		copy.stack = copier_stack(copier, sample->stack);
		copy.labels = copier_labels(copier, sample->labels);
		copy.context = copier_labels(copier, sample->context);
		profile_add_sample(to, label_sample(row, to, copy, true));
	}
}

void request_rows_close_window(struct request_rows *rows, struct copier *copier)
{
	VEC_FOREACH(row, &rows->kept)
		copy_row(row, copier);
	profile_add_loss(copier->to, LOSS_REQUESTS, rows->dropped);
	request_rows_clear(rows);
}

void request_rows_clear(struct request_rows *rows)
{
	VEC_FOREACH(row, &rows->kept)
		VEC_FREE(&row->samples);
	VEC_FREE(&rows->kept);
	*rows = (struct request_rows){.limit = rows->limit};
}
