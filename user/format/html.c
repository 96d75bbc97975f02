// The viewer in one file that works offline: its style, its script and the profile.
#include "base/clock.h"
#include "base/escape.h"
#include "base/version.h"
#include "format/format.h"
#include "format/viewer_data.h"
#include "viewer/assets.h"

// Of the heat map's finest cell.
#define HTML_RESOLUTION_NS (20 * NS_PER_MS)

static const char *opening_view(const struct view *view)
{
	return view->reverse ? "reversed" : view->inverted ? "icicle" : "flame";
}

// The root's data attributes are the state that the viewer opens in.
static void write_page(const struct graph *graph, const char *view, bool heat, FILE *out)
{
	fprintf(out, "<!DOCTYPE html>\n<html lang=\"en\" data-view=\"%s\"%s%s%s>\n", view,
		heat ? " data-heat=\"1\"" : "", graph->view->idle ? " data-idle=\"1\"" : "",
		graph->absolute ? " data-absolute=\"1\"" : "");
	fputs("<meta charset=\"utf-8\">\n"
	      "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
	      "<meta name=\"generator\" content=\"Smolder " SMOLDER_VERSION "\">\n"
	      "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
	      "script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:\">\n"
	      "<link rel=\"icon\" href=\"data:,\">\n<title>",
	      out);
	CLEANUP(free) char *title = graph_title(graph, NULL);
	escape_xml(out, title);
	fprintf(out, "</title>\n<style>\n%s</style>\n<body>\n", viewer_page_style);
	fputs("<noscript>This page needs JavaScript. The format svg does not.</noscript>\n", out);
	viewer_data_embed(graph, VIEWER_EVERYTHING, "script", out);
	fprintf(out, "<script>\n%s</script>\n</body>\n</html>\n", viewer_page_script);
}

void graph_write_html(const struct graph *graph, FILE *out)
{
	write_page(graph, opening_view(graph->view), false, out);
}

// The viewer reverses stacks itself, so that its other views stay right.
static void keep_direction(struct view *view)
{
	view->reverse = false;
}

static struct error *write_html(const struct profile *profile, const struct view *view, FILE *out)
{
	graph_write_html(&(struct graph){.profile = profile, .view = view}, out);
	return NULL;
}

static struct error *write_tree(const struct profile *profile, const struct view *view, FILE *out)
{
	write_page(&(struct graph){.profile = profile, .view = view}, "tree", false, out);
	return NULL;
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
			"pprof, JFR and `perf script` text keep them; folded stacks do not");
	write_page(&(struct graph){.profile = profile, .view = view}, opening_view(view), true,
		   out);
	return NULL;
}

static struct error *write_html_diff(const struct diff *diff, const struct view *view, FILE *out)
{
	return graph_write_diff(diff, view, false, graph_write_html, out);
}

#define PAGE_FORMAT \
	.write_diff = write_html_diff, .content_type = "text/html; charset=utf-8", \
	.resolution_ns = HTML_RESOLUTION_NS

const struct format html_format = {.name = "html",
				   .extensions = {".html"},
				   PAGE_FORMAT,
				   .adjust_view = keep_direction,
				   .write = write_html};
const struct format flamegraph_format = {
	.name = "flamegraph", PAGE_FORMAT, .adjust_view = keep_direction, .write = write_html};
const struct format tree_format = {.name = "tree", PAGE_FORMAT, .write = write_tree};
const struct format heatmap_format = {
	.name = "heatmap", PAGE_FORMAT, .adjust_view = keep_direction, .write = write_heatmap};
