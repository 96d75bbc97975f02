#include "format/viewer_spans.h"

#include "base/protobuf.h"
#include "profile/model/pause.h"
#include "profile/model/spelling.h"

// All are ids in the profile. A request has only labels.
struct detail {
	uint32_t labels, cause, gc_cause, late_labels;
};

enum column {
	COLUMN_DETAIL,
	COLUMN_START,
	COLUMN_LENGTH,
	COLUMN_EXTRA,
	COLUMN_COUNT
};

struct table {
	struct viewer_spans *spans;
	uint64_t start_ns, last_start_us;
	size_t count;
	struct byte_vec columns[COLUMN_COUNT];
};

void viewer_add_delta(struct byte_vec *column, uint64_t *last, uint64_t value)
{
	uint64_t difference = value - *last;
	protobuf_varint(column, (int64_t)difference >= 0 ? 2 * difference : -2 * difference - 1);
	*last = value;
}

static void add_row(struct table *table, struct detail detail, uint64_t start_ns,
		    uint64_t length_ns, uint64_t extra)
{
	protobuf_varint(&table->columns[COLUMN_DETAIL],
			intern_add(&table->spans->details, &detail, sizeof(detail)));
	// A row that began before the window has a negative start.
	viewer_add_delta(&table->columns[COLUMN_START], &table->last_start_us,
			 (int64_t)(start_ns - table->start_ns) / 1000);
	protobuf_varint(&table->columns[COLUMN_LENGTH], length_ns / 1000);
	protobuf_varint(&table->columns[COLUMN_EXTRA], extra);
	table->count++;
}

static void finish_table(struct table *table)
{
	struct byte_vec *out = &table->spans->tables;
	protobuf_varint(out, table->count);
	for (enum column i = 0; i < COLUMN_COUNT; i++) {
		VEC_APPEND(out, table->columns[i].items, table->columns[i].count);
		VEC_FREE(&table->columns[i]);
	}
}

void viewer_spans_encode(struct viewer_spans *spans, const struct profile *profile,
			 uint64_t start_ns)
{
	struct table requests = {spans, start_ns}, pauses = requests;
	VEC_FOREACH(request, &profile->requests)
		add_row(&requests, (struct detail){request->labels}, request->start_ns,
			request->duration_ns, request->flags);
	finish_table(&requests);
	VEC_FOREACH(pause, &profile->pauses)
		add_row(&pauses,
			(struct detail){pause->labels, pause->cause, pause->gc_cause,
					pause->late_labels},
			pause->start_ns, pause->duration_ns, pause->reach_ns / 1000);
	finish_table(&pauses);
}

void viewer_write_labels(const struct profile *profile, uint32_t id, struct json_writer *json)
{
	json_begin_object(json, "labels");
	struct labels labels = profile_labels(profile, id);
	for (size_t i = 0; i < labels.count; i++)
		json_put_string(json, profile_string(profile, labels.items[i].key),
				profile_string(profile, labels.items[i].value));
	const char *thread = profile_label(profile, id, LABEL_THREAD);
	if (thread && !profile_label(profile, id, LABEL_POOL)) {
		CLEANUP(free) char *pool = spelling_pool(thread);
		json_put_string(json, LABEL_POOL, pool);
	}
	json_end_object(json);
}

void viewer_spans_write_details(const struct viewer_spans *spans, const struct profile *profile,
				struct json_writer *json)
{
	json_begin_array(json, "details");
	for (size_t i = 0; i < intern_count(&spans->details); i++) {
		const struct detail *detail = intern_data(&spans->details, i);
		const char *late = profile_label(profile, detail->late_labels, LABEL_THREAD);
		json_begin_object(json, NULL);
		viewer_write_labels(profile, detail->labels, json);
		if (detail->cause)
			json_put_string(json, "cause", profile_string(profile, detail->cause));
		if (detail->gc_cause)
			json_put_string(json, "gcCause", profile_string(profile, detail->gc_cause));
		if (late)
			json_put_string(json, "lateThread", late);
		json_end_object(json);
	}
	json_end_array(json);
}

void viewer_spans_clear(struct viewer_spans *spans)
{
	intern_clear(&spans->details);
	VEC_FREE(&spans->tables);
}
