#include "format/jfr/settings.h"

#include "base/clock.h"
#include "base/text.h"
#include "base/units.h"
#include "format/import/events.h"

// These are the default periods of the JDK and of async-profiler.
#define JDK_PERIOD_NS (20 * NS_PER_MS)
#define PROFILER_CPU_NS (10 * NS_PER_MS)
#define PROFILER_WALL_NS (50 * NS_PER_MS)

// Parses "20 ms" from a JDK, or a bare number from a profiler. For anything else it returns false
// and leaves `*ret` alone.
static bool parse_period(const char *value, uint64_t *ret)
{
	struct span rest = span_of(value), number = span_take_while(&rest, char_is_digit);
	char text[48];
	snprintf(text, sizeof(text), "%.*s%.*s", SPAN_ARGUMENTS(number),
		 SPAN_ARGUMENTS(span_trim(rest)));
	uint64_t period = 0;
	if (error_discard(duration_parse(text, 1, &period)) || !period)
		return false;
	*ret = period;
	return true;
}

static void set_profiled_event(struct jfr_settings *settings, const char *name,
			       struct profile *profile)
{
	// These are the values of async-profiler's -e that sample by a timer.
	static const struct {
		const char *value;
		enum event_id id;
	} timers[] = {
		{"", EVENT_CPU},       {"cpu", EVENT_CPU},   {"itimer", EVENT_CPU},
		{"ctimer", EVENT_CPU}, {"wall", EVENT_WALL},
	};
	enum event_id id = EVENT_GENERIC;
	for (size_t i = 0; i < ARRAY_SIZE(timers); i++)
		if (text_equals(timers[i].value, name))
			id = timers[i].id;
	if (id == EVENT_GENERIC)
		settings->execution = event_from_perf(profile, span_of(name));
	settings->interval_is_wall = id == EVENT_WALL;
}

static void apply(struct jfr_settings *settings, const char *type, const char *name,
		  const char *value, struct profile *profile)
{
	if (text_equals(name, "event"))
		set_profiled_event(settings, value, profile);
	else if (text_equals(name, "interval") && text_equals(type, "jdk.ExecutionSample"))
		parse_period(value, settings->interval_is_wall ? &settings->wall_ns
							       : &settings->execution.period);
	else if (text_equals(name, JFR_VERSION_SETTING))
		settings->additions_version = strtoull(value, NULL, 10);
	else if (text_equals(name, "nativemem"))
		settings->nativemem_interval = strtoull(value, NULL, 10);
	else if (text_equals(name, "wall"))
		parse_period(value, &settings->wall_ns);
	else if (text_equals(name, JFR_WALL_EVENT_SETTING))
		settings->wall_name = profile_keep_string(profile, value);
	else if (text_equals(name, "period") && text_equals(type, "jdk.ExecutionSample"))
		settings->has_period |= parse_period(value, &settings->execution.period);
	else if (text_equals(name, "period") && text_equals(type, "jdk.NativeMethodSample"))
		parse_period(value, &settings->native_ns);
	else if (text_equals(name, "enabled") && text_equals(type, "jdk.ObjectAllocationInNewTLAB"))
		settings->has_tlab_events = text_equals(value, "true");
}

void jfr_settings_read(struct jfr_settings *settings, struct jfr_chunk *chunk, bool from_profiler,
		       struct profile *profile)
{
	if (!settings->execution.name || settings->from_profiler != from_profiler)
		*settings = (struct jfr_settings){
			.execution = {event_descriptor(EVENT_CPU)->name, UNIT_NANOSECONDS,
				      from_profiler ? PROFILER_CPU_NS : JDK_PERIOD_NS},
			.wall_name = event_descriptor(EVENT_WALL)->name,
			.wall_ns = from_profiler ? PROFILER_WALL_NS : JDK_PERIOD_NS,
			.native_ns = JDK_PERIOD_NS,
			.from_profiler = from_profiler,
		};
	settings->additions_version = 0;
	const struct jfr_type *setting_type = jfr_chunk_type(chunk, "jdk.ActiveSetting");
	VEC_FOREACH(offset, &chunk->settings) {
		struct reader body = jfr_chunk_at(chunk, *offset);
		struct jfr_record setting = {0};
		jfr_read_record(&body, setting_type, &setting);
		const struct jfr_type *type = map_get(&chunk->types_by_id, setting.of[SLOT_ID]);
		char name[32]; // longer than any that is read
		snprintf(name, sizeof(name), "%.31s", jfr_string_at(chunk, setting.of[SLOT_NAME]));
		apply(settings, type ? type->name : "", name,
		      jfr_string_at(chunk, setting.of[SLOT_VALUE]), profile);
	}
}
