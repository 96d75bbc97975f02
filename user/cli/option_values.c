// Turns the text of an option's value into the field that its row names.
#include "base/alloc.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/options.h"

static struct error *blame(const struct option_spec *option, struct error *err)
{
	return err ? error_wrap(err, "bad --%s", option->name) : NULL;
}

static struct error *set_text(const struct option_spec *option, void *field, const char *value)
{
	struct error *err = option->check ? option->check(value) : NULL;
	if (err)
		return blame(option, err);
	if (option->type == OPTION_LIST) {
		VEC_PUSH((struct string_vec *)field, value);
		return NULL;
	}
	const char **text = field;
	if (option->once && *text && !text_equals(*text, value))
		return error_usage("--%s can be given only once", option->name);
	*text = value;
	return NULL;
}

static struct error *set_choice(const struct option_spec *option, unsigned *field,
				const char *value)
{
	const char *const *choices = option->choices;
	CLEANUP(free) char *listed = xstrdup("");
	for (unsigned i = 0; choices[i]; i++) {
		if (text_equals(choices[i], value)) {
			*field = i;
			return NULL;
		}
		CLEANUP(free) char *before = listed;
		const char *separator = choices[i + 1] ? ", " : " or ";
		listed = xasprintf("%s%s%s", before, i ? separator : "", choices[i]);
	}
	return error_usage("--%s takes %s, not '%s'", option->name, listed, value);
}

static struct error *set_number(const struct option_spec *option, void *field, const char *value)
{
	bool narrow = option->width == sizeof(uint32_t);
	uint64_t number = 0, max = option->max ?: narrow ? UINT32_MAX : UINT64_MAX;
	struct error *err;
	if (option->type == OPTION_COUNT)
		err = count_parse(value, option->min, max, &number);
	else if (option->type == OPTION_SIZE)
		err = size_parse(value, &number);
	else
		err = duration_parse(value, option->bare_ns, &number);
	if (err)
		return err;
	if (number < option->min || number > max) {
		err = error_usage("%s", option->out_of_range);
		return option->range_hint ? error_hint(err, "%s", option->range_hint) : err;
	}
	if (narrow)
		*(uint32_t *)field = (uint32_t)number;
	else
		*(uint64_t *)field = number;
	return NULL;
}

static struct error *store(const struct option_group *group, const struct option_spec *option,
			   void *state, const char *value)
{
	void *field = (char *)state + option->offset;
	switch (option->type) {
	case OPTION_PARSED:
		return option->parse ? option->parse(state, value)
				     : group->set(state, option->name, value);
	case OPTION_IGNORED:
		break;
	case OPTION_FLAG:
		*(bool *)field = true;
		break;
	case OPTION_STRING:
	case OPTION_LIST:
		return set_text(option, field, value);
	case OPTION_CHOICE:
		return set_choice(option, field, value);
	case OPTION_COUNT:
	case OPTION_DURATION:
	case OPTION_SIZE:
		return blame(option, set_number(option, field, value));
	}
	return NULL;
}

struct error *option_set(const struct option_group *group, const struct option_spec *option,
			 void *state, const char *value)
{
	struct error *err = store(group, option, state, value ?: option->stands_for);
	return err || !group->check ? err : group->check(state);
}
