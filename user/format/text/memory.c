#include "format/text/memory.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/escape.h"
#include "base/text.h"
#include "format/text/levels.h"

#define MAX_FINDINGS 3
#define KIND_ROWS 20
#define CLASS_ROWS 6
#define PATH_ROWS 10

// A field is spelled like a method, with slashes in its class's name.
static void write_dotted(const char *name, FILE *out)
{
	CLEANUP(free) char *dotted = xstrdup(name);
	for (char *at = dotted; (at = strchr(at, '/'));)
		*at = '.';
	escape_terminal(out, dotted);
}

// Writes a phrase such as "the static field Shop.ORDERS".
static void write_holder(const struct level_node *nodes, uint32_t holder, FILE *out)
{
	uint32_t root = holder;
	while (nodes[root].parent)
		root = nodes[root].parent;
	bool is_first = nodes[holder].parent == root,
	     is_field = frame_kind_is_java(nodes[holder].kind);
	const char *what = is_first && text_equals(nodes[root].name, "[thread-local]")
				   ? "the thread-local"
			   : is_first && is_field && text_equals(nodes[root].name, "[static]")
				   ? "the static field"
			   : is_field ? "the field"
				      : NULL;
	if (what)
		fprintf(out, "%s ", what);
	else
		fputs(holder == root ? "what is under " : "a ", out);
	write_dotted(nodes[holder].name, out);
	if (!what && holder != root) {
		fputs(" under ", out);
		escape_terminal(out, nodes[root].name);
	}
}

static void write_objects(const struct level_node *nodes, const struct memory_finding *finding,
			  bool compares, FILE *out)
{
	fprintf(out, "%s %s", count_format(finding->count).text, compares ? "more " : "");
	escape_terminal(out, nodes[finding->content].name);
}

static const char *advice_for(enum memory_kind kind)
{
	switch (kind) {
	case MEMORY_JAVA_HEAP:
	case MEMORY_DIRECT:
		return "`smolder -e live -d 30 %d` shows who allocates the objects that stay.\n"
		       "  It needs a garbage collection in that time. `jcmd %d GC.run` forces a "
		       "collection, which pauses the JVM.";
	case MEMORY_MALLOC_USED:
	case MEMORY_OTHER:
		return "`smolder -e nativemem --leak -d 30 %d` shows who allocates it.";
	case MEMORY_MALLOC_FREE:
		return "malloc keeps this freed memory for reuse. It keeps less in a process that "
		       "is started with MALLOC_ARENA_MAX=2.";
	case MEMORY_METASPACE:
		return "Metaspace holds the loaded classes. Look for class loaders in `smolder -e "
		       "retained %d`.";
	case MEMORY_STACKS:
		return "`smolder threads %d` lists the threads.";
	default:
		return NULL;
	}
}

static void write_advice(const struct memory_screen *screen, enum memory_kind kind, FILE *out)
{
	const char *advice = advice_for(kind);
	if (!advice)
		return;
	fputs("  ", out);
	for (const char *pid; (pid = strstr(advice, "%d")); advice = pid + 2)
		fprintf(out, "%.*s%d", (int)(pid - advice), advice, screen->pid);
	fprintf(out, "%s\n", advice);
}

static uint64_t resident_bytes(const struct memory_screen *screen, enum level_side side)
{
	return screen->readings.rss.nodes.items[0].bytes[side];
}

static uint64_t per_second(const struct memory_screen *screen, uint64_t bytes)
{
	return (uint64_t)((double)bytes * NS_PER_S / (double)MAX(screen->elapsed_ns, 1));
}

static void write_finding(const struct memory_screen *screen, const struct memory_finding *finding,
			  bool is_first, FILE *out)
{
	const struct level_node *nodes = screen->readings.retained.nodes.items;
	bool compares = memory_readings_compare(&screen->readings);
	bool on_heap = finding->kind == MEMORY_JAVA_HEAP;
	fputs(!is_first ? "Also: " : compares ? "Grew: " : "Largest: ", out);
	if (on_heap)
		write_holder(nodes, finding->holder, out);
	else
		fprintf(out, "%s%s", memory_kind_name(finding->kind),
			finding->kind == MEMORY_OTHER ? " anonymous memory" : "");
	if (compares)
		fprintf(out, ", by %s (%s/s)", size_format(finding->bytes).text,
			size_format(per_second(screen, finding->bytes)).text);
	else
		fprintf(out, ", with %s", size_format(finding->bytes).text);
	if (finding->content && !on_heap) {
		fputs(": ", out);
		write_holder(nodes, finding->holder, out);
		fprintf(out, " holds %s%s of them", count_format(finding->count).text,
			compares ? " more" : "");
	} else if (finding->content) {
		fputs(": it holds ", out);
		write_objects(nodes, finding, compares, out);
	}
	fputc('\n', out);
}

static void write_findings(const struct memory_screen *screen,
			   const struct memory_findings *findings, FILE *out)
{
	const struct memory_readings *readings = &screen->readings;
	for (size_t i = 0; i < MIN(findings->count, MAX_FINDINGS); i++)
		write_finding(screen, &findings->items[i], i == 0, out);
	bool lacks_heap = level_tree_child(&readings->rss, 0, memory_kind_name(MEMORY_JAVA_HEAP)) &&
			  !memory_readings_know_heap(readings);
	if (findings->count)
		write_advice(screen, findings->items[0].kind, out);
	else if (memory_readings_compare(readings))
		fprintf(out, "Nothing%s grew by much in %s.\n",
			lacks_heap ? " outside the Java heap" : ", apart from garbage,",
			duration_format(screen->elapsed_ns).text);
	else if (screen->has_exited)
		fputs("The process exited before it could be read again.\n", out);
	else
		fprintf(out, "Nothing%s stands out. Add `-d 30` to see what grows.\n",
			lacks_heap ? " outside the Java heap" : "");
	if (lacks_heap)
		fputs("  Smolder could not read what keeps the Java heap alive, so it cannot tell "
		      "whether the heap leaks.\n",
		      out);
}

static void write_totals(const struct memory_screen *screen, FILE *out)
{
	const char *jvm = profile_property(screen->facts, PROPERTY_JVM);
	uint64_t resident = resident_bytes(screen, LEVEL_AFTER);
	fputc('\n', out);
	escape_terminal(out, screen->title);
	fputs(jvm ? " on " : "", out);
	escape_terminal(out, jvm ?: "");
	fprintf(out, ": %s resident", size_format(resident).text);
	if (memory_readings_compare(&screen->readings))
		fprintf(out, ", from %s in %s",
			size_format(resident_bytes(screen, LEVEL_BEFORE)).text,
			duration_format(screen->elapsed_ns).text);
	fputs(screen->has_exited ? "; then it exited\n" : "\n", out);
	if (!screen->limit_bytes) {
		fputs("No memory limit was found in its cgroup.\n", out);
		return;
	}
	uint64_t needed =
		screen->charged_bytes - MIN(screen->reclaimable_bytes, screen->charged_bytes);
	fprintf(out,
		"Its cgroup uses %s of a limit of %s (%.0f%%), not counting %s of cached files.\n",
		size_format(needed).text, size_format(screen->limit_bytes).text,
		100.0 * (double)needed / (double)screen->limit_bytes,
		size_format(screen->charged_bytes - needed).text);
}

static void write_table(const struct level_tree *tree, enum event_id id, size_t max_rows,
			bool by_growth, FILE *out)
{
	const struct level_node *root = tree->nodes.items;
	bool has_before = root->bytes[LEVEL_BEFORE];
	// If the process has exited, the last reading has no heap, and there is no table to write.
	if (root->bytes[LEVEL_AFTER])
		text_write_level(&(struct level_table){tree, event_descriptor(id), max_rows,
						       .has_before = has_before,
						       .by_growth = by_growth && has_before},
				 out);
}

void text_write_memory(const struct memory_screen *screen, FILE *out)
{
	const struct memory_readings *readings = &screen->readings;
	CLEANUP(vec_free) struct memory_findings findings = {0};
	memory_find(readings, &findings);
	bool heap_grew = false;
	VEC_FOREACH(finding, &findings)
		heap_grew |= finding->kind == MEMORY_JAVA_HEAP;
	write_findings(screen, &findings, out);
	write_totals(screen, out);
	write_table(&readings->rss, EVENT_RSS, KIND_ROWS, false, out);
	write_table(&readings->retained, EVENT_RETAINED, PATH_ROWS, heap_grew, out);
	write_table(&readings->heap, EVENT_HEAP, CLASS_ROWS, false, out);
}
