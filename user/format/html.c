// Writes the viewer as one file that works offline, with its style, its script and the profile.
#include "base/clock.h"
#include "base/escape.h"
#include "base/version.h"
#include "format/format.h"
#include "format/viewer_data.h"
#include "viewer/assets.h"

// This is the time that the heat map's finest cell covers.
#define HTML_RESOLUTION_NS (20 * NS_PER_MS)

static const char *opening_view(const struct view *view)
{
	return view->reverse ? "reversed" : view->inverted ? "icicle" : "flame";
}

// This script comes first, so that a file that was cut off still has it. The last script sets
// `isWhole`.
static const char truncation_check[] =
	"<script>document.currentScript.remove();\n"
	"addEventListener('DOMContentLoaded', () => {\n"
	"\tif (!window.isWhole)\n"
	"\t\tdocument.body.textContent = 'This file is truncated, so its profile cannot be shown. '"
	" +\n\t\t\t'Copy or download it again.';\n"
	"});</script>\n";

// The root's data attributes are the state that the viewer opens in.
static void write_page(const struct graph *graph, const char *view, const char *attribute,
		       FILE *out)
{
	fprintf(out, "<!DOCTYPE html>\n<html lang=\"en\" data-view=\"%s\"%s%s%s>\n", view,
		attribute, graph->view->idle ? " data-idle=\"1\"" : "",
		graph->absolute ? " data-absolute=\"1\"" : "");
	fprintf(out, "<meta charset=\"utf-8\">\n%s", truncation_check);
	fputs("<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
	      "<meta name=\"generator\" content=\"Smolder " SMOLDER_VERSION "\">\n"
	      "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
	      "script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:\">\n"
	      "<link rel=\"icon\" href=\"data:,\">\n<title>",
	      out);
	CLEANUP(free) char *title = graph_title(graph, NULL);
	escape_xml(out, title);
	fprintf(out, "</title>\n<style>\n%s</style>\n<body>\n", viewer_page_style);
	fputs("<noscript>This page needs JavaScript. The format svg works without "
	      "JavaScript.</noscript>\n",
	      out);
	viewer_data_embed(graph, VIEWER_EVERYTHING, "script", out);
	fprintf(out, "<script>\n%s</script>\n</body>\n</html>\n", viewer_page_script);
}

void graph_write_html(const struct graph *graph, FILE *out)
{
	write_page(graph, opening_view(graph->view), "", out);
}

static void write_tree_page(const struct graph *graph, FILE *out)
{
	write_page(graph, "tree", graph->view->reverse ? " data-upward=\"1\"" : "", out);
}

// The viewer reverses stacks itself, so that its other views stay right.
static void adjust_view(struct view *view)
{
	view->reverse = false;
	viewer_adjust_view(view);
}

static struct error *write_html(const struct profile *profile, const struct view *view, FILE *out)
{
	return viewer_write(profile, view, graph_write_html, out);
}

static struct error *write_tree(const struct profile *profile, const struct view *view, FILE *out)
{
	return viewer_write(profile, view, write_tree_page, out);
}

static void write_heatmap_page(const struct graph *graph, FILE *out)
{
	write_page(graph, opening_view(graph->view), " data-heat=\"1\"", out);
}

static struct error *write_heatmap(const struct profile *profile, const struct view *view,
				   FILE *out)
{
	bool has_times = !profile->samples.count;
	VEC_FOREACH(sample, &profile->samples)
		has_times |= sample->time_ns != 0;
	if (!has_times)
		return error_hint(
			error_create("a heat map needs times, and these samples have none"),
			"pprof, JFR and `perf script` text keep the times of samples; folded "
			"stacks do not");
	return viewer_write(profile, view, write_heatmap_page, out);
}

static struct error *write_html_diff(const struct diff *diff, const struct view *view, FILE *out)
{
	return graph_write_diff(diff, view, false, graph_write_html, out);
}

#define PAGE_FORMAT \
	.write_diff = write_html_diff, .content_type = "text/html; charset=utf-8", \
	.resolution_ns = HTML_RESOLUTION_NS, .has_viewer = true, .adjust_view = adjust_view

const struct format html_format = {
	.name = "html", .extensions = {".html"}, PAGE_FORMAT, .write = write_html};
const struct format flamegraph_format = {.name = "flamegraph", PAGE_FORMAT, .write = write_html};
const struct format tree_format = {.name = "tree", PAGE_FORMAT, .write = write_tree};
const struct format heatmap_format = {.name = "heatmap", PAGE_FORMAT, .write = write_heatmap};
