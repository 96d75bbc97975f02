// Derives views from a view, and spells names as it asks. view_apply.c applies it to a profile.
#include "profile/view/view.h"

#include "base/alloc.h"
#include "base/text.h"
#include "profile/model/spelling.h"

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
	       view->from || view->to || view->slower_than || view->ttsp;
}

struct view view_without_selection(const struct view *view)
{
	struct view rest = *view;
	rest.include = rest.exclude = rest.where = (struct string_vec){0};
	rest.idle_frames = rest.busy_frames = (struct string_vec){0};
	rest.states = rest.from = rest.to = rest.slower_than = NULL;
	rest.ttsp = false;
	return rest;
}

struct view view_only_selection(const struct view *view)
{
	struct view rest = *view;
	rest.threads = rest.pools = rest.peers = false;
	rest.classify = rest.java_only = rest.reverse = false;
	rest.simple = rest.dot = rest.signatures = rest.annotate = rest.lines = false;
	rest.libraries = false;
	rest.skip = 0;
	rest.by.label = NULL;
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
	// A profile that was saved with --ann already has the annotations in its names.
	const char *tier = annotation(frame->kind);
	bool has_library = view->libraries && frame->library && *frame->library &&
			   (frame->kind == FRAME_NATIVE || frame->kind == FRAME_CPP) &&
			   !strstr(name, frame->library);
	char *spelled = xasprintf("%s%s%s%s%s%s", has_library ? frame->library : "",
				  has_library ? "`" : "", name, signature, line,
				  view->annotate && !text_ends_with(name, tier) ? tier : "");
	if (view->dot && java)
		for (char *slash = spelled; (slash = strchr(slash, '/'));)
			*slash = '.';
	return spelled;
}
