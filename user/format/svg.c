// Writes a flame graph in SVG. The file holds a still picture, which is what a README shows. It
// also holds the profile, from which user/viewer/svg/main.js redraws the graph wherever scripts
// run.
#include "base/clock.h"
#include "base/escape.h"
#include "base/hash.h"
#include "format/format.h"
#include "format/svg_label.h"
#include "format/viewer_data.h"
#include "profile/analysis/tree.h"
#include "viewer/assets.h"

#include <string.h>

// These are in pixels, and must match the script.
#define WIDTH 1200
#define MARGIN 12
#define TOP 80
#define BOTTOM 26
#define ROW_HEIGHT 17
#define BASELINE 12
#define PADDING 4
#define LEAST_WIDTH 0.7

enum side {
	AFTER,
	BEFORE,
	SIDE_COUNT
};

// The nodes of one call on both sides of a comparison. Either side may lack the call.
struct box {
	const struct tree_node *nodes[SIDE_COUNT];
	double x;
	uint32_t depth;
};

struct picture {
	const struct graph *graph;
	struct measure measures[SIDE_COUNT];
	struct tree *trees[SIDE_COUNT];
	double scales[SIDE_COUNT]; // from an amount to pixels
	VEC(struct box) boxes;
	uint32_t rows;
};

struct tone {
	const char *name, *text;
};

// These are in the order of the legend.
static const struct tone kind_tones[] = {
	{"java", "Java"},	{"c2", "Java, C2"},
	{"c1", "Java, C1"},	{"interpreted", "interpreted"},
	{"inlined", "inlined"}, {"stub", "JVM stub"},
	{"python", "Python"},	{"cpp", "C++"},
	{"native", "native"},	{"kernel", "kernel"},
	{"class", "class"},	{NULL},
};

static const struct tone change_tones[] = {
	{"gone", "gone"}, {"fell", "much less"}, {"less", "less"}, {"same", "same"},
	{"more", "more"}, {"rose", "much more"}, {"new", "new"},   {NULL},
};

static void cleanup_picture_clear(struct picture *picture)
{
	for (enum side side = 0; side < SIDE_COUNT; side++)
		tree_destroy(picture->trees[side]);
	VEC_FREE(&picture->boxes);
}

static uint64_t box_amount(const struct box *box, enum side side)
{
	return box->nodes[side] ? box->nodes[side]->total : 0;
}

static double side_width(const struct picture *picture, const struct box *box, enum side side)
{
	return box_amount(box, side) * picture->scales[side];
}

// Both sides of a comparison add to the width, so that code that has vanished is still drawn.
static double box_width(const struct picture *picture, const struct box *box)
{
	return side_width(picture, box, AFTER) + side_width(picture, box, BEFORE);
}

static const char *box_name(const struct picture *picture, const struct box *box, enum side side)
{
	return profile_frame_name(picture->trees[side]->profile, box->nodes[side]->frame);
}

// Takes the first name from the front of two lists of siblings.
static struct box take_child(const struct picture *picture, struct box *next)
{
	struct box child = *next;
	if (child.nodes[AFTER] && child.nodes[BEFORE]) {
		int order = strcmp(box_name(picture, next, AFTER), box_name(picture, next, BEFORE));
		if (order)
			child.nodes[order < 0 ? BEFORE : AFTER] = NULL;
	}
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		if (!child.nodes[side])
			continue;
		const struct tree_node *nodes = picture->trees[side]->nodes.items;
		const struct tree_node *node = child.nodes[side];
		next->nodes[side] = node->end < nodes[node->parent].end ? &nodes[node->end] : NULL;
	}
	next->x += box_width(picture, &child);
	return child;
}

static void add_children(struct picture *picture, struct box parent)
{
	double least = MAX(LEAST_WIDTH,
			   picture->graph->view->min_width_percent * (WIDTH - 2 * MARGIN) / 100);
	struct box next = {.x = parent.x, .depth = parent.depth + 1};
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		const struct tree_node *node = parent.nodes[side];
		if (node && node + 1 < &picture->trees[side]->nodes.items[node->end])
			next.nodes[side] = node + 1;
	}
	while (next.nodes[AFTER] || next.nodes[BEFORE]) {
		struct box child = take_child(picture, &next);
		if (box_width(picture, &child) >= least)
			VEC_PUSH(&picture->boxes, child);
	}
}

static void lay_out(struct picture *picture)
{
	const struct graph *graph = picture->graph;
	const struct profile *profiles[] = {[AFTER] = graph->profile, [BEFORE] = graph->baseline};
	struct box root = {0};
	for (enum side side = 0; side < SIDE_COUNT && profiles[side]; side++) {
		struct measure *measure = &picture->measures[side];
		*measure = measure_event(profiles[side], graph->view, 0, IDLE_AS_VIEWED);
		if (!measure->total)
			continue;
		picture->trees[side] = tree_create(measure);
		picture->scales[side] = (graph->absolute ? measure->weight : 1.0) / measure->total;
		root.nodes[side] = picture->trees[side]->nodes.items;
	}
	double size = box_width(picture, &root);
	if (!size)
		return;
	for (enum side side = 0; side < SIDE_COUNT; side++)
		picture->scales[side] *= (WIDTH - 2 * MARGIN) / size;

	VEC_PUSH(&picture->boxes, root);
	for (size_t i = 0; i < picture->boxes.count; i++) {
		picture->rows = picture->boxes.items[i].depth + 1;
		add_children(picture, picture->boxes.items[i]);
	}
}

static const char *change_tone(double after, double before)
{
	if (!after || !before)
		return after ? "new" : "gone";
	if (after >= before)
		return after >= 1.5 * before ? "rose" : after >= 1.1 * before ? "more" : "same";
	return before >= 1.5 * after ? "fell" : before >= 1.1 * after ? "less" : "same";
}

// The shade varies by package, so that layers of code stand apart.
static double shade_of(const char *name)
{
	const char *slash = strrchr(name, '/');
	return 1 - hash_bytes(name, slash ? (size_t)(slash - name) : strlen(name)) % 4 * 0.045;
}

static void write_amount(const struct picture *picture, const struct box *box, enum side side,
			 FILE *out)
{
	const struct measure *measure = &picture->measures[side];
	uint64_t amount = box_amount(box, side);
	fprintf(out, "%s, %.1f%%", measure_format(measure, amount).text,
		measure_share(measure, amount));
}

static void write_box(const struct picture *picture, const struct box *box, FILE *out)
{
	bool compared = picture->graph->baseline;
	enum side side = box->nodes[AFTER] ? AFTER : BEFORE;
	const char *name = box->depth ? box_name(picture, box, side) : "all";
	enum frame_kind kind =
		box->depth ? tree_node_kind(picture->trees[side], box->nodes[side]) : FRAME_MARKER;
	const char *tone = compared ? change_tone(side_width(picture, box, AFTER),
						  side_width(picture, box, BEFORE))
				    : frame_kind_name(kind);
	double width = box_width(picture, box);
	uint32_t y = ROW_HEIGHT *
		     (graph_hangs(picture->graph) ? box->depth : picture->rows - 1 - box->depth);

	fputs("<g class=\"frame\"><title>", out);
	escape_xml(out, name);
	fputs(" (", out);
	if (compared) {
		write_amount(picture, box, BEFORE, out);
		fputs(" → ", out);
	}
	write_amount(picture, box, AFTER, out);
	fprintf(out,
		")</title><rect x=\"%.1f\" y=\"%u\" width=\"%.1f\" height=\"%d\" rx=\"2\" "
		"fill=\"%.7s\" fill-opacity=\"%.2f\"/>",
		box->x, y, width > 3 ? width - 1 : width, ROW_HEIGHT - 1, viewer_color(tone),
		compared ? 1 : shade_of(name));
	CLEANUP(free) char *label = label_fit(name, kind, width - 2 * PADDING);
	if (*label) {
		fprintf(out, "<text x=\"%.1f\" y=\"%u\">", box->x + PADDING, y + BASELINE);
		escape_xml(out, label);
		fputs("</text>", out);
	}
	fputs("</g>\n", out);
}

static bool has_kind(const struct tree *tree, const char *name)
{
	enum frame_kind kind = frame_kind_from_name(name);
	for (size_t i = 1; tree && i < tree->nodes.count; i++) {
		if (tree_node_kind(tree, &tree->nodes.items[i]) == kind)
			return true;
	}
	return false;
}

static void write_key(const struct picture *picture, FILE *out)
{
	bool compared = picture->graph->baseline;
	double x = MARGIN;
	fputs("<g id=\"key\">", out);
	for (const struct tone *tone = compared ? change_tones : kind_tones; tone->name; tone++) {
		if (!compared && !has_kind(picture->trees[AFTER], tone->name))
			continue;
		fprintf(out,
			"<rect x=\"%.0f\" y=\"58\" width=\"10\" height=\"10\" rx=\"2\" "
			"fill=\"%.7s\"/>"
			"<text x=\"%.0f\" y=\"67\">%s</text>",
			x, viewer_color(tone->name), x + 14, tone->text);
		x += label_width(tone->text) + 28;
	}
	if (compared)
		fprintf(out, "<text x=\"%.0f\" y=\"67\">Widths add up before and after</text>", x);
	fputs("</g>\n", out);
}

static void write_facts(const struct picture *picture, FILE *out)
{
	const struct profile *profile = picture->graph->profile;
	const struct measure *after = &picture->measures[AFTER],
			     *before = &picture->measures[BEFORE];
	fprintf(out, "<text id=\"facts\" x=\"%d\" y=\"46\">", MARGIN);
	const char *jvm = profile_property(profile, PROPERTY_JVM);
	if (jvm) {
		escape_xml(out, jvm);
		fputs(" · ", out);
	}
	struct tm date;
	char text[64];
	if (time_is_date(profile->start_ns) &&
	    localtime_r(&(time_t){profile->start_ns / NS_PER_S}, &date) &&
	    strftime(text, sizeof(text), "%F %T %Z", &date))
		fprintf(out, "%s · ", text);
	if (profile->end_ns > profile->start_ns)
		fprintf(out, "%s · ", duration_format(profile->end_ns - profile->start_ns).text);
	if (picture->graph->baseline)
		fprintf(out, "%s → ", measure_format(before, before->total).text);
	fputs(measure_format(after, after->total).text, out);
	if (after->total && !event_is_level(profile->events.items))
		fprintf(out, " · %.4g%% whole stacks",
			(int)(10 * measure_whole_share(after)) / 10.0);
	if (after->hidden)
		fprintf(out, " · idle and hidden: %s", measure_format(after, after->hidden).text);
	if (profile_lost(profile))
		fprintf(out, " · %s lost", count_format(profile_lost(profile)).text);
	CLEANUP(free) char *filters = graph_describe_filters(picture->graph);
	fputs(*filters ? " · " : "", out);
	escape_xml(out, filters);
	fputs("</text>\n", out);
}

static void write_backdrop(uint32_t height, FILE *out)
{
	fprintf(out, "<rect width=\"100%%\" height=\"%u\" fill=\"%.7s\"/>\n", height,
		viewer_color("page"));
}

static void write_heading(const struct picture *picture, FILE *out)
{
	const struct profile *profile = picture->graph->profile;
	CLEANUP(free)
	char *title = graph_title(picture->graph,
				  profile->events.count ? profile->events.items[0].name : NULL);
	fputs("<g id=\"heading\">", out);
	write_backdrop(TOP - 2, out);
	fprintf(out, "<text id=\"title\" x=\"%d\" y=\"26\">", MARGIN);
	escape_xml(out, title);
	fputs("</text>\n<text id=\"controls\" y=\"26\"/>\n", out);
	write_facts(picture, out);
	write_key(picture, out);
	fputs("</g>\n", out);
}

void graph_write_svg(const struct graph *graph, FILE *out)
{
	CLEANUP(picture_clear) struct picture picture = {.graph = graph};
	lay_out(&picture);
	uint32_t height = TOP + picture.rows * ROW_HEIGHT + BOTTOM;

	fprintf(out,
		"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%u\" "
		"viewBox=\"0 0 %d %u\" data-view=\"%s\"%s>\n<style>\n%s</style>\n",
		WIDTH, height, WIDTH, height, graph_hangs(graph) ? "icicle" : "flame",
		graph->absolute ? " data-absolute=\"1\"" : "", viewer_svg_style);
	write_backdrop(height, out);
	fprintf(out, "<g id=\"frames\" transform=\"translate(%d %d)\">\n", MARGIN, TOP);
	VEC_FOREACH(box, &picture.boxes)
		write_box(&picture, box, out);
	fputs("</g>\n", out);
	write_heading(&picture, out);

	fprintf(out, "<g id=\"footing\" transform=\"translate(0 %u)\">", height - BOTTOM);
	write_backdrop(BOTTOM, out);
	fprintf(out, "<text id=\"status\" x=\"%d\" y=\"17\">%s</text></g>\n", MARGIN,
		picture.rows ? "" : "There are no samples to draw.");
	viewer_data_embed(graph, VIEWER_ONE_GRAPH, "metadata", out);
	fprintf(out, "<script><![CDATA[\n%s]]></script>\n</svg>\n", viewer_svg_script);
}

static struct error *write_svg(const struct profile *profile, const struct view *view, FILE *out)
{
	graph_write_svg(&(struct graph){.profile = profile, .view = view}, out);
	return NULL;
}

static struct error *write_svg_diff(const struct diff *diff, const struct view *view, FILE *out)
{
	return graph_write_diff(diff, view, view->reverse, graph_write_svg, out);
}

const struct format svg_format = {
	.name = "svg",
	.extensions = {".svg"},
	.content_type = "image/svg+xml",
	.one_event = true,
	.write = write_svg,
	.write_diff = write_svg_diff,
};
