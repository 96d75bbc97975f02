// The view's options and its spelling of names. view_apply.c applies it.
#include "profile/view/view.h"

#include "base/alloc.h"
#include "base/text.h"
#include "profile/model/spelling.h"
#include "profile/model/state.h"
#include "profile/view/time_range.h"
#include "profile/view/where.h"

static struct error *check_where(const char *value)
{
	CLEANUP(where_destroy) struct where *where = NULL;
	return where_parse(value, &where);
}

static struct error *check_states(const char *value)
{
	unsigned mask;
	return state_parse_list(value, &mask);
}

static struct error *set_min_width(struct view *view, const char *value)
{
	char *end;
	double percent = strtod(value, &end);
	if (end == value || (*end && !text_equals(end, "%")) || !(percent >= 0 && percent <= 100))
		return error_usage("--minwidth takes a percentage from 0 to 100, not '%s'", value);
	view->min_width_percent = percent;
	return NULL;
}

struct error *view_set(struct view *view, const char *name, const char *value)
{
	const struct {
		const char *name;
		bool *flag;
		const char **text;
		struct string_vec *list;
		struct error *(*check)(const char *value);
	} options[] = {
		{"include", .list = &view->include},
		{"exclude", .list = &view->exclude},
		{"where", .list = &view->where, .check = check_where},
		{"state", .text = &view->states, .check = check_states},
		{"from", .text = &view->from, .check = time_range_check},
		{"to", .text = &view->to, .check = time_range_check},
		{"idle-frame", .list = &view->idle_frames},
		{"busy-frame", .list = &view->busy_frames},
		{"idle", .flag = &view->idle},
		{"threads", .flag = &view->threads},
		{"pools", .flag = &view->pools},
		{"classify", .flag = &view->classify},
		{"java-only", .flag = &view->java_only},
		{"reverse", .flag = &view->reverse},
		{"simple", .flag = &view->simple},
		{"dot", .flag = &view->dot},
		{"sig", .flag = &view->signatures},
		{"ann", .flag = &view->annotate},
		{"lines", .flag = &view->lines},
		{"inverted", .flag = &view->inverted},
		{"total", .flag = &view->total},
		{"title", .text = &view->title},
	};
	if (text_equals(name, "minwidth"))
		return set_min_width(view, value ? value : "");
	for (size_t i = 0; i < ARRAY_SIZE(options); i++) {
		if (!text_equals(options[i].name, name))
			continue;
		if (options[i].flag) {
			*options[i].flag =
				!value || !(text_equals(value, "false") || text_equals(value, "0"));
			return NULL;
		}
		if (!value)
			return error_usage("--%s needs a value", name);
		struct error *err = options[i].check ? options[i].check(value) : NULL;
		if (err)
			return error_wrap(err, "--%s", name);
		if (options[i].list)
			VEC_PUSH(options[i].list, value);
		else
			*options[i].text = value;
		return NULL;
	}
	return error_usage("unknown option '%s'", name);
}

void view_clear(struct view *view)
{
	VEC_FREE(&view->include);
	VEC_FREE(&view->exclude);
	VEC_FREE(&view->where);
	VEC_FREE(&view->idle_frames);
	VEC_FREE(&view->busy_frames);
	*view = (struct view){0};
}

bool view_selects(const struct view *view)
{
	return view->include.count || view->exclude.count || view->where.count || view->states ||
	       view->from || view->to;
}

struct view view_without_selection(const struct view *view)
{
	struct view rest = *view;
	rest.include = rest.exclude = rest.where = (struct string_vec){0};
	rest.idle_frames = rest.busy_frames = (struct string_vec){0};
	rest.states = rest.from = rest.to = NULL;
	return rest;
}

struct view view_only_selection(const struct view *view)
{
	struct view rest = *view;
	rest.threads = rest.pools = rest.classify = rest.java_only = rest.reverse = false;
	rest.simple = rest.dot = rest.signatures = rest.annotate = rest.lines = false;
	rest.merge_processes = true;
	return rest;
}

static const char *annotation(enum frame_kind kind)
{
	switch (kind) {
	case FRAME_INTERPRETED:
		return "_[0]";
	case FRAME_C1:
		return "_[1]";
	case FRAME_C2:
	case FRAME_JAVA:
		return "_[j]";
	case FRAME_INLINED:
	case FRAME_CLASS:
		return "_[i]";
	default:
		return "";
	}
}

char *view_spell(const struct view *view, const struct frame_text *frame)
{
	bool java = frame_kind_is_java(frame->kind);
	const char *name = frame->name;
	if (view->simple && java)
		name = spelling_without_package(name);
	else if (view->simple && frame->kind == FRAME_CLASS && strchr(name, '.'))
		name = strrchr(name, '.') + 1;

	char line[16] = "";
	if (view->lines && frame->line)
		snprintf(line, sizeof(line), ":%u", frame->line);
	const char *signature = view->signatures && frame->signature ? frame->signature : "";
	// A profile that was saved with --ann has them in its names.
	const char *tier = annotation(frame->kind);
	char *spelled = xasprintf("%s%s%s%s", name, signature, line,
				  view->annotate && !text_ends_with(name, tier) ? tier : "");
	if (view->dot && java)
		for (char *slash = spelled; (slash = strchr(slash, '/'));)
			*slash = '.';
	return spelled;
}
