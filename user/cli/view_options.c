#include "profile/view/view_options.h"

#include "cli/output.h"

#define HELP_ROW(name, letter, value, type, field, help) {name, letter, value, help},

static const struct option_spec options[] = {VIEW_OPTIONS(HELP_ROW){0}};

static struct error *set(void *view, const char *name, const char *value)
{
	return view_set(view, name, value);
}

const struct option_group view_options = {"View", options, set};
