#include "store/clickhouse/rows.h"

#include "base/alloc.h"
#include "base/hash.h"
#include "format/pprof.h"
#include "http/backoff.h"
#include "profile/model/copy.h"
#include "profile/model/distribution.h"
#include "profile/model/pause.h"
#include "profile/model/request.h"
#include "store/clickhouse/row_binary.h"

const char *const unit_names[] = {
	[UNIT_EVENTS] = "events", [UNIT_NANOSECONDS] = "nanoseconds", [UNIT_BYTES] = "bytes"};

struct hashed_sample {
	uint64_t series_id, stack_id;
	struct sample sample;
};

struct hashed_window {
	const struct profile *profile;
	uint64_t id;
	uint16_t day;
	struct u64_vec string_ids, frame_ids, stack_ids; // by their ids in the profile
	struct byte_vec header;
	VEC(struct hashed_sample) samples; // sorted, one for each series and stack
};

static uint64_t hash_text(const char *text)
{
	return hash_bytes(text, strlen(text));
}

static uint64_t hash_frame(const struct hashed_window *window, uint32_t id)
{
	const struct frame *frame = profile_frame(window->profile, id);
	const uint64_t *strings = window->string_ids.items;
	uint64_t fields[] = {strings[frame->name], strings[frame->signature],
			     strings[frame->file], strings[frame->library],
			     frame->line,	   hash_text(frame_kind_name(frame->kind))};
	return hash_bytes(fields, sizeof(fields));
}

static uint64_t hash_stack(const struct hashed_window *window, uint32_t id, struct u64_vec *scratch)
{
	struct stack stack = profile_stack(window->profile, id);
	scratch->count = 0;
	for (size_t i = 0; i < stack.depth; i++)
		VEC_PUSH(scratch, window->frame_ids.items[stack.frames[i]]);
	return hash_bytes(scratch->items, scratch->count * sizeof(uint64_t));
}

static uint64_t hash_series(const struct hashed_window *window, const struct sample *sample)
{
	// The hashes of the labels are added up, because the order of labels differs between
	// profiles.
	uint64_t labels_sum = 0;
	struct labels labels = profile_labels(window->profile, sample->labels);
	for (size_t i = 0; i < labels.count; i++) {
		uint64_t pair[] = {window->string_ids.items[labels.items[i].key],
				   window->string_ids.items[labels.items[i].value]};
		labels_sum += hash_bytes(pair, sizeof(pair));
	}
	const struct event *event = &window->profile->events.items[sample->event];
	uint64_t fields[] = {hash_text(event->name), hash_text(unit_names[event->unit]),
			     event->period, event->weighted, labels_sum};
	return hash_bytes(fields, sizeof(fields));
}

static int compare_samples(const void *a, const void *b)
{
	const struct hashed_sample *x = a, *y = b;
	return COMPARE(x->series_id, y->series_id) ?: COMPARE(x->stack_id, y->stack_id);
}

// Samples that differ only in time would have one key, and replace each other.
static void merge_samples(struct hashed_window *window)
{
	VEC_SORT(&window->samples, compare_samples);
	struct hashed_sample *kept = window->samples.items;
	size_t count = 0;
	VEC_FOREACH(next, &window->samples) {
		if (count && compare_samples(&kept[count - 1], next) == 0) {
			kept[count - 1].sample.count += next->sample.count;
			kept[count - 1].sample.weight += next->sample.weight;
		} else {
			kept[count++] = *next;
		}
	}
	window->samples.count = count;
}

// The header has no times and no losses. So most windows of a fleet have the same header, and a
// query reads it once.
static void encode_header(const struct profile *profile, struct byte_vec *out)
{
	CLEANUP(profile_destroy) struct profile *header = profile_create(RESOLUTION_NONE);
	profile_merge_header(header, profile);
	header->start_ns = header->end_ns = header->losses.count = 0;
	pprof_encode(header, out);
}

struct hashed_window *hashed_window_create(const struct window *source)
{
	const struct profile *profile = source->profile;
	struct hashed_window *window = xcalloc(1, sizeof(*window));
	window->profile = profile;
	window->id = hash_bytes(&source->id, sizeof(source->id));
	window->day = profile->start_ns / NS_PER_DAY;
	for (uint32_t id = 0; id < intern_count(&profile->strings); id++)
		VEC_PUSH(&window->string_ids, hash_text(profile_string(profile, id)));
	for (uint32_t id = 0; id < intern_count(&profile->frames); id++)
		VEC_PUSH(&window->frame_ids, hash_frame(window, id));
	CLEANUP(vec_free) struct u64_vec scratch = {0};
	for (uint32_t id = 0; id < intern_count(&profile->stacks); id++)
		VEC_PUSH(&window->stack_ids, hash_stack(window, id, &scratch));
	VEC_FOREACH(sample, &profile->samples)
		if (sample->count || sample->weight)
			VEC_PUSH(&window->samples,
				 {hash_series(window, sample),
				  window->stack_ids.items[sample->stack], *sample});
	merge_samples(window);
	encode_header(profile, &window->header);
	return window;
}

void hashed_window_destroy(struct hashed_window *window)
{
	if (!window)
		return;
	VEC_FREE(&window->string_ids);
	VEC_FREE(&window->frame_ids);
	VEC_FREE(&window->stack_ids);
	VEC_FREE(&window->samples);
	VEC_FREE(&window->header);
	free(window);
}

struct writer {
	struct rows *rows;
	const struct hashed_window *window;
	const struct profile *profile;
	struct map *known;
};

static struct byte_vec *start_row(const struct writer *writer, enum table table)
{
	struct byte_vec *row = &writer->rows->tables[table];
	row_put_integer(row, writer->window->day, sizeof(writer->window->day));
	return row;
}

static bool is_new(const struct writer *writer, uint64_t id)
{
	size_t count = writer->known->count;
	map_insert(writer->known, id + writer->window->day);
	return writer->known->count > count;
}

static void add_frame(const struct writer *writer, uint32_t frame)
{
	uint64_t id = writer->window->frame_ids.items[frame];
	if (!is_new(writer, id))
		return;
	struct frame_text text = profile_frame_text(writer->profile, frame);
	struct byte_vec *row = start_row(writer, TABLE_FRAMES);
	row_put_u64(row, id);
	row_put_string(row, text.name);
	row_put_string(row, text.signature);
	row_put_string(row, text.file);
	row_put_string(row, text.library);
	row_put_integer(row, text.line, sizeof(text.line));
	row_put_string(row, frame_kind_name(text.kind));
}

// Stacks are kept by service, so that a query of one service reads no stack of another.
static void add_stack(const struct writer *writer, const char *service, uint32_t id)
{
	uint64_t hash = writer->window->stack_ids.items[id];
	if (!is_new(writer, hash_seeded(service, strlen(service), hash)))
		return;
	struct stack stack = profile_stack(writer->profile, id);
	struct byte_vec *row = start_row(writer, TABLE_STACKS);
	row_put_string(row, service);
	row_put_u64(row, hash);
	row_put_length(row, stack.depth);
	for (size_t i = 0; i < stack.depth; i++) {
		row_put_u64(row, writer->window->frame_ids.items[stack.frames[i]]);
		add_frame(writer, stack.frames[i]);
	}
}

struct series {
	uint64_t id;
	const struct event *event;
	const char *service;
	struct labels labels;
};

static struct byte_vec *start_series_row(const struct writer *writer, enum table table,
					 const struct series *series)
{
	struct byte_vec *row = start_row(writer, table);
	row_put_string(row, series->event->name);
	row_put_string(row, series->service);
	return row;
}

// The keys and the values are an array each.
static void put_labels(const struct writer *writer, struct byte_vec *row, struct labels labels)
{
	row_put_length(row, labels.count);
	for (size_t i = 0; i < labels.count; i++)
		row_put_string(row, profile_string(writer->profile, labels.items[i].key));
	row_put_length(row, labels.count);
	for (size_t i = 0; i < labels.count; i++)
		row_put_string(row, profile_string(writer->profile, labels.items[i].value));
}

static void add_series(const struct writer *writer, const struct series *series)
{
	if (!is_new(writer, series->id))
		return;
	struct byte_vec *row = start_series_row(writer, TABLE_SERIES, series);
	row_put_u64(row, series->id);
	row_put_string(row, unit_names[series->event->unit]);
	row_put_u64(row, series->event->period);
	row_put_integer(row, series->event->weighted, 1);
	put_labels(writer, row, series->labels);
}

// The columns that `samples` and `totals` share.
static struct byte_vec *add_sums(const struct writer *writer, enum table table,
				 const struct series *series, const struct sample *sums)
{
	struct byte_vec *row = start_series_row(writer, table, series);
	uint64_t columns[] = {writer->profile->start_ns, writer->window->id, series->id,
			      sums->count, sums->weight};
	VEC_APPEND(row, columns, sizeof(columns));
	return row;
}

// Adds the run of samples that have the series of `first`, and returns its end.
static const struct hashed_sample *add_run(const struct writer *writer,
					   const struct hashed_sample *first,
					   const struct hashed_sample *end)
{
	struct series series = {
		.id = first->series_id,
		.event = &writer->profile->events.items[first->sample.event],
		.service =
			profile_label(writer->profile, first->sample.labels, LABEL_SERVICE) ?: "",
		.labels = profile_labels(writer->profile, first->sample.labels),
	};
	add_series(writer, &series);
	struct sample total = {0};
	const struct hashed_sample *next = first;
	for (; next < end && next->series_id == series.id; next++) {
		add_stack(writer, series.service, next->sample.stack);
		row_put_u64(add_sums(writer, TABLE_SAMPLES, &series, &next->sample),
			    next->stack_id);
		total.count += next->sample.count;
		total.weight += next->sample.weight;
	}
	add_sums(writer, TABLE_TOTALS, &series, &total);
	return next;
}

static void add_header(const struct writer *writer)
{
	const struct profile *profile = writer->profile;
	struct byte_vec *row = start_row(writer, TABLE_WINDOWS);
	row_put_u64(row, profile->start_ns);
	row_put_u64(row, writer->window->id);
	row_put_u64(row, MAX(profile->start_ns, profile->end_ns));
	row_put_length(row, profile->losses.count);
	VEC_FOREACH(loss, &profile->losses)
		row_put_string(row, loss->cause);
	row_put_length(row, profile->losses.count);
	VEC_FOREACH(loss, &profile->losses)
		row_put_u64(row, loss->count);
	row_put_length(row, writer->window->header.count);
	VEC_APPEND(row, writer->window->header.items, writer->window->header.count);
}

// Writes the columns with which all tables of details start, and then `stack` unless it is NULL.
// The id 0 stands for an empty stack there.
static struct byte_vec *start_detail(const struct writer *writer, enum table table, size_t position,
				     uint32_t labels, const uint32_t *stack)
{
	const char *service = profile_label(writer->profile, labels, LABEL_SERVICE) ?: "";
	struct byte_vec *row = start_row(writer, table);
	row_put_string(row, service);
	row_put_u64(row, writer->profile->start_ns);
	row_put_u64(row, writer->window->id);
	row_put_integer(row, position, sizeof(uint32_t));
	put_labels(writer, row, profile_labels(writer->profile, labels));
	if (stack && *stack)
		add_stack(writer, service, *stack);
	if (stack)
		row_put_u64(row, *stack ? writer->window->stack_ids.items[*stack] : 0);
	return row;
}

static void add_distribution(const struct writer *writer, size_t position)
{
	const struct distribution *source = &writer->profile->distributions.items[position];
	const struct histogram *histogram = &source->histogram;
	struct byte_vec *row =
		start_detail(writer, TABLE_DISTRIBUTIONS, position, source->labels, &source->stack);
	row_put_string(row, distribution_kind_name(source->kind));
	row_put_integer(row, source->estimated, 1);
	uint64_t times[] = {source->longest_start_ns, histogram->sum_ns, histogram->max_ns};
	VEC_APPEND(row, times, sizeof(times));
	row_put_length(row, histogram->buckets.count);
	VEC_FOREACH(bucket, &histogram->buckets)
		row_put_integer(row, bucket->index, sizeof(uint16_t));
	row_put_length(row, histogram->buckets.count);
	VEC_FOREACH(bucket, &histogram->buckets)
		row_put_u64(row, bucket->count);
}

static void add_pause(const struct writer *writer, size_t position)
{
	const struct profile *profile = writer->profile;
	const struct pause *pause = &profile->pauses.items[position];
	struct byte_vec *row =
		start_detail(writer, TABLE_PAUSES, position, pause->labels, &pause->late_stack);
	put_labels(writer, row, profile_labels(profile, pause->late_labels));
	uint64_t times[] = {pause->start_ns, pause->duration_ns, pause->reach_ns};
	VEC_APPEND(row, times, sizeof(times));
	row_put_string(row, profile_string(profile, pause->cause));
	row_put_string(row, profile_string(profile, pause->gc_cause));
}

static void add_context_sample(const struct writer *writer, size_t position)
{
	const struct profile *profile = writer->profile;
	const struct sample *sample = &profile->samples.items[position];
	struct byte_vec *row = start_detail(writer, TABLE_CONTEXT_SAMPLES, position, sample->labels,
					    &sample->stack);
	put_labels(writer, row, profile_labels(profile, sample->context));
	row_put_string(row, profile->events.items[sample->event].name);
	row_put_u64(row, sample->count);
	row_put_u64(row, sample->weight);
}

static void add_request(const struct writer *writer, size_t position)
{
	const struct request *request = &writer->profile->requests.items[position];
	struct byte_vec *row =
		start_detail(writer, TABLE_REQUESTS, position, request->labels, NULL);
	put_labels(writer, row, profile_labels(writer->profile, request->context));
	uint64_t columns[] = {request->start_ns,   request->duration_ns, request->queued_ns,
			      request->running_ns, request->runnable_ns, request->throttled_ns,
			      request->blocked_ns, request->flags};
	VEC_APPEND(row, columns, sizeof(columns));
}

static void add_details(const struct writer *writer)
{
	const struct profile *profile = writer->profile;
	for (size_t i = 0; i < profile->distributions.count; i++)
		add_distribution(writer, i);
	for (size_t i = 0; i < profile->pauses.count; i++)
		add_pause(writer, i);
	for (size_t i = 0; i < profile->samples.count; i++)
		if (profile->samples.items[i].context)
			add_context_sample(writer, i);
	for (size_t i = 0; i < profile->requests.count; i++)
		add_request(writer, i);
}

void hashed_window_write(const struct hashed_window *window, struct map *known, struct rows *rows)
{
	struct writer writer = {rows, window, window->profile, known};
	const struct hashed_sample *samples = window->samples.items;
	for (size_t done = 0; done < window->samples.count;)
		done = add_run(&writer, samples + done, samples + window->samples.count) - samples;
	add_header(&writer);
	add_details(&writer);
	uint64_t start_ns = window->profile->start_ns;
	map_insert(&rows->arrivals, start_ns - start_ns % tier_span_ns(TIER_TEN_MINUTES))->number++;
}

void rows_write_arrivals(struct rows *rows)
{
	struct byte_vec *row = &rows->tables[TABLE_ARRIVALS];
	row->count = 0;
	MAP_FOREACH(bucket, &rows->arrivals) {
		row_put_integer(row, bucket->key / NS_PER_DAY, sizeof(uint16_t));
		uint64_t columns[] = {bucket->key, bucket->value.number,
				      jitter_ns(UINT64_MAX - 1) + 1};
		VEC_APPEND(row, columns, sizeof(columns));
	}
}

void rows_clear(struct rows *rows)
{
	for (enum table table = 0; table < BATCH_TABLE_COUNT; table++)
		VEC_FREE(&rows->tables[table]);
	map_clear(&rows->arrivals);
}
