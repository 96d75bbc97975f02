#include "format/graph.h"

#include "base/alloc.h"

static struct error *extract(const struct diff *diff, const struct diff_side *side, bool reverse,
			     struct profile **ret)
{
	CLEANUP(profile_destroy) struct profile *profile = diff_extract(diff, side);
	if (reverse)
		return view_apply(&(struct view){.reverse = true, .merge_processes = true}, profile,
				  ret);
	*ret = TAKE(profile);
	return NULL;
}

struct error *graph_write_diff(const struct diff *diff, const struct view *view, bool reverse,
			       void (*write)(const struct graph *graph, FILE *out), FILE *out)
{
	CLEANUP(profile_destroy) struct profile *before = NULL;
	CLEANUP(profile_destroy) struct profile *after = NULL;
	struct error *err = extract(diff, &diff->before, reverse, &before)
				    ?: extract(diff, &diff->after, reverse, &after);
	if (!err)
		write(&(struct graph){after, before, diff->absolute, view}, out);
	return err;
}

char *graph_title(const struct graph *graph, const char *event)
{
	if (graph->view->title)
		return xstrdup(graph->view->title);
	const char *process = profile_property(graph->profile, PROPERTY_PROCESS);
	if (!process)
		return xstrdup(graph->baseline ? "Differential flame graph" : "Flame graph");
	return xasprintf("%s%s%s%s", process, event ? ": " : "", event ?: "",
			 graph->baseline ? ", before and after" : "");
}

static void add_option(char **text, const char *name, const char *value)
{
	CLEANUP(free) char *before = *text;
	*text = xasprintf("%s%s%s%s%s", before, *before ? " " : "", name, value ? " " : "",
			  value ?: "");
}

char *graph_describe_view(const struct view *view)
{
	char *text = xstrdup("");
	VEC_FOREACH(condition, &view->where)
		add_option(&text, "--where", *condition);
	VEC_FOREACH(pattern, &view->include)
		add_option(&text, "-I", *pattern);
	VEC_FOREACH(pattern, &view->exclude)
		add_option(&text, "-X", *pattern);
	const char *const valued[][2] = {{"--state", view->states},
					 {"--from", view->from},
					 {"--to", view->to},
					 {"--slower-than", view->slower_than}};
	for (size_t i = 0; i < ARRAY_SIZE(valued); i++)
		if (valued[i][1])
			add_option(&text, valued[i][0], valued[i][1]);
	if (view->ttsp)
		add_option(&text, "--ttsp", NULL);
	if (view->java_only)
		add_option(&text, "--java-only", NULL);
	return text;
}

char *graph_describe_filters(const struct graph *graph)
{
	const char *of_query = profile_property(graph->profile, PROPERTY_SELECTION);
	char *text = xstrdup(of_query ?: "");
	CLEANUP(free) char *of_view = graph_describe_view(graph->view);
	if (*of_view)
		add_option(&text, of_view, NULL);
	return text;
}

bool graph_hangs(const struct graph *graph)
{
	return graph->view->reverse != graph->view->inverted;
}
