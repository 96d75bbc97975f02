// Reads what a pprof message says about itself: Smolder's header, or else the sample types.
#include "base/clock.h"
#include "base/text.h"
#include "format/pprof.h"
#include "format/pprof/fields.h"
#include "format/pprof/message.h"

#include <inttypes.h>

enum {
	MAX_HEADER_FIELDS = 4096,
	// Any number of entries can name the same long string, so the sum of their texts needs a
	// limit.
	MAX_HEADER_TEXT_SIZE = 16 << 20,
};

static const struct known_unit {
	const char *name;
	enum unit unit;
	uint64_t scale;
} units[] = {
	{"count", UNIT_EVENTS, 1},
	{"nanoseconds", UNIT_NANOSECONDS, 1},
	{"ns", UNIT_NANOSECONDS, 1},
	{"us", UNIT_NANOSECONDS, NS_PER_US},
	{"ms", UNIT_NANOSECONDS, NS_PER_MS},
	{"s", UNIT_NANOSECONDS, NS_PER_S},
	{"microseconds", UNIT_NANOSECONDS, NS_PER_US},
	{"milliseconds", UNIT_NANOSECONDS, NS_PER_MS},
	{"seconds", UNIT_NANOSECONDS, NS_PER_S},
	{"bytes", UNIT_BYTES, 1},
	{"kilobytes", UNIT_BYTES, 1024},
	{"megabytes", UNIT_BYTES, 1024 * 1024},
	// These count things.
	{"", UNIT_EVENTS, 1},
	{"samples", UNIT_EVENTS, 1},
	{"objects", UNIT_EVENTS, 1},
	{"events", UNIT_EVENTS, 1},
};

// These are Go's names for events that Smolder calls by other names.
static const struct {
	const char *type;
	enum event_id id;
} known_types[] = {{"alloc_space", EVENT_ALLOC},
		   {"delay", EVENT_LOCK},
		   {"off_cpu", EVENT_OFFCPU},
		   {"", EVENT_SAMPLES}};

struct type {
	const char *name;
	const struct known_unit *unit;
	const char *unknown_unit; // or NULL; `unit` is then a count
};

static const char *read_text(struct pprof_message *message, uint64_t index)
{
	message->malformed |= message->header_text_size > MAX_HEADER_TEXT_SIZE;
	const char *text = message->malformed ? "" : pprof_message_text(message, index);
	message->header_text_size += strlen(text);
	return text;
}

static struct type read_type(struct pprof_message *message, struct reader part)
{
	struct pprof_numbers numbers = pprof_message_numbers(message, part);
	struct type type = {read_text(message, numbers.of[TYPE_NAME]), &units[0]};
	type.unknown_unit = read_text(message, numbers.of[TYPE_UNIT]);
	for (size_t i = 0; i < ARRAY_SIZE(units); i++)
		if (text_equals(units[i].name, type.unknown_unit))
			return (struct type){type.name, &units[i]};
	return type;
}

static struct error *add_column(struct pprof_message *message, const struct event *event,
				struct pprof_column column, struct pprof_columns *columns)
{
	struct error *err = import_add_event(message->import, event, &column.event);
	if (err)
		return err;
	VEC_FOREACH(other, columns)
		if (other->event == column.event && !message->malformed)
			return error_create("two of its sample types are both the event '%s'",
					    event->name);
	VEC_PUSH(columns, column);
	return NULL;
}

// Adds the event whose count and weight are the values at these indexes.
static struct error *add_foreign_event(struct pprof_message *message, size_t count, size_t weight,
				       struct pprof_columns *columns)
{
	struct type type = read_type(message, message->types.items[weight]);
	struct type period = read_type(message, message->period_type);
	uint64_t scale = type.unit->scale;
	if (text_equals(type.name, TYPE_NAME_SAMPLES) && message->types.count == 1 &&
	    message->period && *period.name) {
		type = period;
		scale = message->period * period.unit->scale;
	}
	if (type.unknown_unit)
		profile_warn(
			message->import->profile,
			"%s: the unit '%s' of '%s' is unknown, so its values are shown as counts",
			message->import->name, type.unknown_unit, type.name);
	struct event event = {.name = type.name, .unit = type.unit->unit};
	for (size_t i = 0; i < ARRAY_SIZE(known_types); i++)
		if (text_equals(type.name, known_types[i].type))
			event.name = event_descriptor(known_types[i].id)->name;
	if (period.unit->unit == event.unit)
		event.period = message->period * period.unit->scale;
	event.weighted = event.unit != UNIT_EVENTS &&
			 (count == SIZE_MAX || event_describe(&event)->id != EVENT_CPU);
	return add_column(message, &event, (struct pprof_column){0, count, weight, scale}, columns);
}

static bool is_count(struct pprof_message *message, size_t index)
{
	return read_type(message, message->types.items[index]).unit->unit == UNIT_EVENTS;
}

// A count and the time or size after it are one event, as in samples/count, cpu/nanoseconds.
static struct error *add_foreign_type(struct pprof_message *message, size_t index,
				      struct pprof_columns *columns)
{
	if (!is_count(message, index))
		return add_foreign_event(
			message, index && is_count(message, index - 1) ? index - 1 : SIZE_MAX,
			index, columns);
	if (index + 1 < message->types.count && !is_count(message, index + 1))
		return NULL;
	return add_foreign_event(message, index, index, columns);
}

static struct error *read_foreign_types(struct pprof_message *message,
					struct pprof_columns *columns)
{
	// The type that pprof would show comes first.
	const char *default_name = read_text(message, message->default_type);
	size_t count = message->types.count, first = count - 1;
	for (size_t i = 0; i < count && *default_name; i++)
		if (text_equals(read_type(message, message->types.items[i]).name, default_name))
			first = i;
	struct error *err = NULL;
	for (size_t i = 0; i < count && !err; i++)
		err = add_foreign_type(message, (first + i) % count, columns);
	return err;
}

static struct error *read_own_event(struct pprof_message *message, struct pprof_numbers numbers,
				    struct pprof_columns *columns)
{
	size_t count = 2 * columns->count, weight = count + 1;
	if (weight >= message->types.count) {
		message->malformed = true;
		return NULL;
	}
	struct event event = {
		.name = read_text(message, numbers.of[EVENT_NAME]),
		.unit = read_type(message, message->types.items[weight]).unit->unit,
		.period = numbers.of[EVENT_PERIOD],
		.weighted = numbers.of[EVENT_WEIGHTED],
	};
	return add_column(message, &event, (struct pprof_column){0, count, weight, 1}, columns);
}

static void add_context_key(struct pprof_message *message, const char *key)
{
	map_insert(&message->context_keys, profile_add_string(message->import->profile, key));
}

static struct error *read_own_header(struct pprof_message *message, struct pprof_columns *columns)
{
	struct profile *profile = message->import->profile;
	struct pprof_numbers header = pprof_message_numbers(message, message->header);
	if (header.of[HEADER_VERSION] > PPROF_VERSION)
		return error_hint(
			error_create("a newer Smolder wrote it, in version %" PRIu64
				     " of the format; this Smolder reads up to version %d",
				     header.of[HEADER_VERSION], PPROF_VERSION),
			"upgrade Smolder");
	message->cut |= message->sample_count < header.of[HEADER_SAMPLE_COUNT];
	profile->end_ns = MAX(profile->end_ns, header.of[HEADER_END_NS]);

	struct reader reader = message->header;
	size_t seen = 0;
	PROTOBUF_FOREACH(field, &reader) {
		if (++seen > MAX_HEADER_FIELDS)
			return error_create("its header has over %d entries", MAX_HEADER_FIELDS);
		if (field.id == HEADER_CONTEXT_KEY)
			add_context_key(message, read_text(message, field.number));
		if (field.id < HEADER_EVENT || field.id > HEADER_WARNING)
			continue;
		struct pprof_numbers numbers = pprof_message_numbers(message, field.data);
		const char *key = read_text(message, numbers.of[PAIR_KEY]);
		uint64_t value = numbers.of[PAIR_VALUE];
		struct error *err = NULL;
		if (field.id == HEADER_EVENT)
			err = read_own_event(message, numbers, columns);
		else if (field.id == HEADER_LOSS)
			profile_add_loss(profile, key, value);
		else if (field.id == HEADER_WARNING)
			profile_warn(profile, "%s", key);
		else
			profile_merge_property(profile, key, read_text(message, value));
		if (err)
			return err;
	}
	return NULL;
}

struct error *pprof_read_header(struct pprof_message *message, struct pprof_columns *columns)
{
	struct profile *profile = message->import->profile;
	if (message->start_ns && (!profile->start_ns || message->start_ns < profile->start_ns))
		profile->start_ns = message->start_ns;
	if (message->header.start)
		return read_own_header(message, columns);
	add_context_key(message, LABEL_TRACE_ID);
	add_context_key(message, LABEL_SPAN_ID);
	if (message->start_ns)
		profile->end_ns = MAX(profile->end_ns, message->start_ns + message->duration_ns);
	const char *dropped = read_text(message, message->drop_frames);
	if (*dropped)
		profile_warn(profile,
			     "%s asks for some frames to be dropped; pprof drops those frames, but "
			     "Smolder keeps them",
			     message->import->name);
	return read_foreign_types(message, columns);
}
