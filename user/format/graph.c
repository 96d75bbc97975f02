#include "format/graph.h"

#include "base/alloc.h"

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
