#include "base/protobuf.h"
#include "base/text.h"
#include "base/version.h"
#include "format/format.h"
#include "format/import/span.h"
#include "format/otlp.h"
#include "format/otlp/dictionary.h"
#include "format/otlp/fields.h"
#include "format/pprof.h"
#include "format/rounding.h"
#include "profile/analysis/measure.h"

// These labels have names in the semantic conventions. Other labels keep their own names.
static const struct {
	const char *label, *key;
	bool is_number;
} conventions[] = {
	{LABEL_THREAD, "thread.name"},
	{LABEL_TID, "thread.id", true},
	{LABEL_PROCESS, "process.executable.name"},
	{LABEL_PID, "process.pid", true},
};

// The points of one stack, one set of labels and one context make one Sample.
struct point {
	uint32_t stack, labels, context;
	uint64_t time_ns, value;
};

// Pyroscope refuses a Sample with several values, unless its event has no period.
enum shape {
	SHAPE_SUM,	   // one value, and no times
	SHAPE_TIMES,	   // no values: each time is one sample
	SHAPE_VALUES,	   // a value for each time
	SHAPE_SINGLE_POINT // the same, but with a Sample for each point
};

struct series {
	VEC(struct point) points;
	bool timed, are_all_one;
	uint64_t start_ns, end_ns;
};

static int compare_samples(const struct point *a, const struct point *b)
{
	return COMPARE(a->stack, b->stack) ?: COMPARE(a->labels, b->labels) ?: COMPARE(a->context, b->context);
}

static int compare_points(const void *left, const void *right)
{
	const struct point *a = left, *b = right;
	return compare_samples(a, b) ?: COMPARE(a->time_ns, b->time_ns);
}

static struct series collect(struct otlp_dictionary *dictionary, const struct measure *measure,
			     bool timestamps)
{
	const struct profile *profile = measure->profile;
	struct series series = {.timed = timestamps,
				.are_all_one = measure->in_samples,
				.start_ns = profile->start_ns,
				.end_ns = profile->end_ns};
	struct rounding rounding = {measure->scale};
	VEC_FOREACH(sample, &profile->samples) {
		uint64_t value = rounding_next(&rounding, measure_amount(measure, sample));
		if (!value)
			continue;
		series.timed &= sample->time_ns != 0;
		series.are_all_one &= value == 1;
		VEC_PUSH(&series.points, {otlp_stack(dictionary, sample->stack), sample->labels,
					  sample->context, sample->time_ns, value});
	}
	VEC_SORT(&series.points, compare_points);
	// The window has to hold every timestamp, and a wait may have begun before it.
	for (size_t i = 0; series.timed && i < series.points.count; i++) {
		uint64_t time_ns = series.points.items[i].time_ns;
		series.start_ns = series.start_ns ? MIN(series.start_ns, time_ns) : time_ns;
		series.end_ns = MAX(series.end_ns, time_ns + 1);
	}
	return series;
}

static uint32_t add_label(struct otlp_dictionary *dictionary, uint32_t labels, struct label label)
{
	const struct profile *profile = dictionary->profile;
	const char *key = profile_string(profile, label.key);
	const char *text = profile_string(profile, label.value);
	for (size_t i = 0; i < ARRAY_SIZE(conventions); i++) {
		if (!text_equals(key, conventions[i].label) ||
		    profile_label(profile, labels, conventions[i].key))
			continue;
		uint64_t number;
		if (conventions[i].is_number && span_to_number(span_of(text), 10, &number))
			return otlp_number_attribute(dictionary, conventions[i].key, number);
		return otlp_text_attribute(dictionary, conventions[i].key, text);
	}
	return otlp_text_attribute(dictionary, key, text);
}

static bool is_part_of_link(const struct profile *profile, struct label label)
{
	const char *key = profile_string(profile, label.key);
	return text_equals(key, LABEL_TRACE_ID) || text_equals(key, LABEL_SPAN_ID);
}

static void put_sample(struct otlp_dictionary *dictionary, const struct point *points, size_t count,
		       enum shape shape, struct byte_vec *out)
{
	size_t sample = protobuf_begin(out, PROFILE_SAMPLE);
	protobuf_number(out, SAMPLE_STACK, points->stack);
	struct labels labels = profile_labels(dictionary->profile, points->labels);
	size_t packed = protobuf_begin(out, SAMPLE_ATTRIBUTE);
	for (size_t i = 0; i < labels.count; i++)
		protobuf_varint(out, add_label(dictionary, points->labels, labels.items[i]));
	uint32_t link = otlp_link(dictionary, points->context);
	struct labels context = profile_labels(dictionary->profile, points->context);
	for (size_t i = 0; i < context.count; i++)
		if (!link || !is_part_of_link(dictionary->profile, context.items[i]))
			protobuf_varint(out,
					add_label(dictionary, points->labels, context.items[i]));
	protobuf_end(out, packed);
	protobuf_number(out, SAMPLE_LINK, link);

	if (shape != SHAPE_TIMES) {
		packed = protobuf_begin(out, SAMPLE_VALUE);
		uint64_t sum = 0;
		for (size_t i = 0; i < count; i++) {
			sum += points[i].value;
			if (shape != SHAPE_SUM || i + 1 == count)
				protobuf_varint(out, shape == SHAPE_SUM ? sum : points[i].value);
		}
		protobuf_end(out, packed);
	}
	if (shape != SHAPE_SUM) {
		packed = protobuf_begin(out, SAMPLE_TIME_NS);
		for (size_t i = 0; i < count; i++)
			VEC_APPEND(out, &points[i].time_ns, sizeof(uint64_t));
		protobuf_end(out, packed);
	}
	protobuf_end(out, sample);
}

static void put_type(struct otlp_dictionary *dictionary, uint32_t field, struct pprof_type type,
		     struct byte_vec *out)
{
	size_t start = protobuf_begin(out, field);
	protobuf_number(out, TYPE_NAME, otlp_string(dictionary, type.name));
	protobuf_number(out, TYPE_UNIT, otlp_string(dictionary, type.unit));
	protobuf_end(out, start);
}

// OpenTelemetry has names of its own for these events.
static const struct known_type {
	const char *name;
	bool lacks_period;
} known_types[EVENT_ID_COUNT] = {
	[EVENT_OFFCPU] = {"off_cpu", .lacks_period = true},
	[EVENT_ALLOC] = {"allocated_space"},
};

static void put_types(struct otlp_dictionary *dictionary, const struct measure *measure,
		      struct byte_vec *out)
{
	const struct event *event = &measure->profile->events.items[measure->event];
	const struct known_type *known = &known_types[event_describe(event)->id];
	struct pprof_type own = {known->name ?: event->name, pprof_unit_name(event->unit)};
	put_type(dictionary, PROFILE_SAMPLE_TYPE,
		 measure->in_samples ? (struct pprof_type){"samples", "count"} : own, out);
	if (known->lacks_period)
		return;
	// Receivers multiply a count by the period, so where the samples' periods differ, this
	// writes the mean period.
	put_type(dictionary, PROFILE_PERIOD_TYPE, own, out);
	uint64_t mean = measure->samples ? measure->weight / measure->samples : 0;
	protobuf_number(out, PROFILE_PERIOD, measure->in_samples && mean ? mean : event->period);
}

static enum shape choose_shape(const struct series *series, const struct event *event)
{
	if (!series->timed)
		return SHAPE_SUM;
	if (series->are_all_one)
		return SHAPE_TIMES;
	return known_types[event_describe(event)->id].lacks_period ? SHAPE_VALUES
								   : SHAPE_SINGLE_POINT;
}

static void put_profile(struct otlp_dictionary *dictionary, const struct otlp_options *options,
			uint32_t event, struct byte_vec *out)
{
	struct measure measure = measure_event(
		dictionary->profile, &(struct view){.total = options->total}, event, IDLE_KEPT);
	struct series series = collect(dictionary, &measure, options->timestamps);
	size_t start = protobuf_begin(out, GROUP_MEMBER);
	put_types(dictionary, &measure, out);
	const struct point *points = series.points.items;
	enum shape shape = choose_shape(&series, &dictionary->profile->events.items[event]);
	for (size_t first = 0, end = 1; first < series.points.count; first = end++) {
		while (shape != SHAPE_SINGLE_POINT && end < series.points.count &&
		       !compare_samples(&points[end], &points[first]))
			end++;
		put_sample(dictionary, points + first, end - first, shape, out);
	}
	protobuf_fixed64(out, PROFILE_TIME_NS, series.start_ns);
	if (series.start_ns && series.end_ns > series.start_ns)
		protobuf_number(out, PROFILE_DURATION_NS, series.end_ns - series.start_ns);
	if (options->id[0] || options->id[1])
		protobuf_bytes(out, PROFILE_ID,
			       (uint64_t[]){options->id[0], options->id[1] + event},
			       sizeof(options->id));
	uint64_t lost = profile_lost(dictionary->profile);
	if (lost)
		protobuf_number(out, PROFILE_ATTRIBUTE,
				otlp_number_attribute(dictionary, "smolder.lost", lost));
	protobuf_end(out, start);
	VEC_FREE(&series.points);
}

// These strings are inline: receivers such as Pyroscope do not look them up in the dictionary.
static void put_resource(const struct otlp_options *options, struct byte_vec *out)
{
	size_t resource = protobuf_begin(out, GROUP_OWNER);
	for (size_t i = 0; i < options->attribute_count; i++) {
		const struct property *attribute = &options->attributes[i];
		if (!attribute->value || !*attribute->value)
			continue;
		size_t pair = protobuf_begin(out, RESOURCE_ATTRIBUTE);
		protobuf_string(out, ATTRIBUTE_KEY, attribute->key);
		size_t value = protobuf_begin(out, ATTRIBUTE_VALUE);
		protobuf_string(out, VALUE_TEXT, attribute->value);
		protobuf_end(out, value);
		protobuf_end(out, pair);
	}
	protobuf_end(out, resource);
}

void otlp_encode(const struct profile *profile, const struct otlp_options *options,
		 struct byte_vec *out)
{
	CLEANUP(otlp_dictionary_clear) struct otlp_dictionary dictionary;
	otlp_dictionary_init(&dictionary, profile);
	size_t by_resource = protobuf_begin(out, DATA_RESOURCE_PROFILES);
	put_resource(options, out);
	size_t by_scope = protobuf_begin(out, GROUP_MEMBER);
	size_t scope = protobuf_begin(out, GROUP_OWNER);
	protobuf_string(out, SCOPE_NAME, "smolder");
	protobuf_string(out, SCOPE_VERSION, SMOLDER_VERSION);
	protobuf_end(out, scope);
	for (uint32_t event = 0; event < profile->events.count; event++)
		put_profile(&dictionary, options, event, out);
	protobuf_end(out, by_scope);
	protobuf_end(out, by_resource);

	size_t tables = protobuf_begin(out, DATA_DICTIONARY);
	otlp_dictionary_put(&dictionary, out);
	protobuf_end(out, tables);
}

static struct error *write_otlp(const struct profile *profile, const struct view *view, FILE *out)
{
	const struct property attributes[] = {
		{"service.name", profile_property(profile, PROPERTY_PROCESS)},
		{"host.name", profile_property(profile, PROPERTY_HOST)},
		{"process.runtime.description", profile_property(profile, PROPERTY_JVM)},
	};
	struct otlp_options options = {attributes, ARRAY_SIZE(attributes), .timestamps = true,
				       .total = view->total};
	CLEANUP(vec_free) struct byte_vec message = {0};
	otlp_encode(profile, &options, &message);
	fwrite(message.items, 1, message.count, out);
	return NULL;
}

const struct format otlp_format = {
	.name = "otlp",
	.extensions = {".otlp"},
	.content_type = "application/x-protobuf",
	.binary = true,
	.resolution_ns = RESOLUTION_EXACT,
	.adjust_view = format_keep_labels,
	.write = write_otlp,
};
