// Gives the scripts and style sheets that run in the browser, which are bundled from this folder
// when Smolder is built. The SVG and HTML writers and the server read them. They are constant, so
// any thread may read them.
#pragma once

// A flame graph in SVG: the style sheet, and the script that makes it zoom and search.
extern const char viewer_svg_style[], viewer_svg_script[];
// The viewer as a page of its own.
extern const char viewer_page_style[], viewer_page_script[];

// The colour of a tone of draw/palette.css, as #rrggbb: seven characters without a NUL after them.
const char *viewer_color(const char *tone);

struct viewer_asset {
	const char *path;
	const char *content_type;
	const char *text;
};

// Returns the file of the web UI at this URL path ("/" is its page), or NULL. The files hold no
// data, so they need no token. The UI reads profiles in the encoding of format/viewer_data.h.
const struct viewer_asset *viewer_asset_find(const char *path);

// The files of the web UI are served with this Content-Security-Policy.
#define VIEWER_CONTENT_POLICY \
	"default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src data:; " \
	"connect-src 'self'; frame-ancestors 'none'; base-uri 'none'; form-action 'none'"
