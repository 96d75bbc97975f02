#include "profile/view/view_options.h"

#include "base/clock.h"
#include "base/text.h"
#include "base/units.h"
#include "profile/model/state.h"
#include "profile/view/slower_than.h"
#include "profile/view/time_range.h"
#include "profile/view/where.h"

enum view_option_type {
	TYPE_FLAG,
	TYPE_COUNT,
	TYPE_PERCENT,
	TYPE_GROUPING,
	TYPE_TEXT,
	TYPE_TIME,
	TYPE_STATES,
	TYPE_SLOWNESS,
	TYPE_PATTERNS,
	TYPE_CONDITIONS,
};

// The C type of each type's field. A row with a field of another type does not compile.
#define FIELD_FLAG bool
#define FIELD_COUNT uint32_t
#define FIELD_PERCENT double
#define FIELD_GROUPING struct grouping
#define FIELD_TEXT const char *
#define FIELD_TIME const char *
#define FIELD_STATES const char *
#define FIELD_SLOWNESS const char *
#define FIELD_PATTERNS struct string_vec
#define FIELD_CONDITIONS struct string_vec

struct view_option {
	const char *name;
	enum view_option_type type;
	size_t offset; // in struct view
};

// clang-format off
#define TYPED_ROW(name, letter, value, type, field, help) \
	{name, _Generic(((struct view *)0)->field, FIELD_##type: TYPE_##type), \
	 offsetof(struct view, field)},
// clang-format on

static const struct view_option options[] = {VIEW_OPTIONS(TYPED_ROW)};

static struct error *set_count(const char *name, const char *value, uint32_t *field)
{
	uint64_t count = 0;
	struct error *err = count_parse(value, 0, INT32_MAX, &count);
	*field = (uint32_t)count;
	return err ? error_wrap(err, "bad --%s", name) : NULL;
}

static struct error *set_percent(const char *name, const char *value, double *field)
{
	char *end;
	double percent = strtod(value, &end);
	if (end == value || (*end && !text_equals(end, "%")) || !(percent >= 0 && percent <= 100))
		return error_usage("--%s takes a percentage from 0 to 100, not '%s'", name, value);
	*field = percent;
	return NULL;
}

static struct error *set_grouping(const char *value, struct grouping *field)
{
	bool has_step = text_starts_with(value, "time:");
	*field = (struct grouping){.time = has_step || text_equals(value, "time")};
	field->label = field->time || !*value ? NULL : value;
	if (!has_step)
		return NULL;
	struct error *err = duration_parse(value + strlen("time:"), NS_PER_S, &field->step_ns);
	if (!err && (!field->step_ns || field->step_ns % NS_PER_MS))
		err = error_usage("a step is a whole number of milliseconds, from 1 up");
	return err ? error_wrap(err, "--by %s", value) : NULL;
}

static struct error *check_text(enum view_option_type type, const char *value)
{
	CLEANUP(where_destroy) struct where *where = NULL;
	switch (type) {
	case TYPE_TIME:
		return time_range_check(value);
	case TYPE_STATES:
		return state_parse_list(value, &(unsigned){0});
	case TYPE_SLOWNESS:
		return slower_than_parse(value, &(struct slower_than){0});
	case TYPE_CONDITIONS:
		return where_parse(value, &where);
	default:
		return NULL;
	}
}

static struct error *set_option(const struct view_option *option, const char *value, void *field)
{
	if (option->type == TYPE_FLAG) {
		*(bool *)field =
			!value || !(text_equals(value, "false") || text_equals(value, "0"));
		return NULL;
	}
	if (!value)
		return error_usage("--%s needs a value", option->name);
	if (option->type == TYPE_COUNT)
		return set_count(option->name, value, field);
	if (option->type == TYPE_PERCENT)
		return set_percent(option->name, value, field);
	if (option->type == TYPE_GROUPING)
		return set_grouping(value, field);
	struct error *err = check_text(option->type, value);
	if (err)
		return error_wrap(err, "--%s", option->name);
	if (option->type == TYPE_PATTERNS || option->type == TYPE_CONDITIONS)
		VEC_PUSH((struct string_vec *)field, value);
	else
		*(const char **)field = value;
	return NULL;
}

struct error *view_set(struct view *view, const char *name, const char *value)
{
	for (size_t i = 0; i < ARRAY_SIZE(options); i++)
		if (text_equals(options[i].name, name))
			return set_option(&options[i], value, (char *)view + options[i].offset);
	return error_usage("unknown option '%s'", name);
}
