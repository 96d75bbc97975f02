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

bool graph_hangs(const struct graph *graph)
{
	return graph->view->reverse != graph->view->inverted;
}
