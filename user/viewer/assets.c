#include "viewer/assets.h"

#include "base/attributes.h"
#include "base/text.h"

#include <stdio.h>

// Defines `name` as the text of a file that mk/viewer.mk made.
#define EMBED(name, file) \
	extern const char name[]; \
	__asm__(".pushsection .rodata\n.global " #name "\n" #name ":\n" \
		".incbin \"" VIEWER_BUNDLES "/" file "\"\n.byte 0\n.popsection")

// NOLINTBEGIN(readability-redundant-declaration)
EMBED(viewer_svg_style, "svg.css");
EMBED(viewer_svg_script, "svg.js");
EMBED(viewer_page_style, "page.css");
EMBED(viewer_page_script, "page.js");
// NOLINTEND(readability-redundant-declaration)
EMBED(viewer_web_page, "web.html");
EMBED(viewer_web_style, "web.css");
EMBED(viewer_web_script, "web.js");

static const struct viewer_asset assets[] = {
	{"/", "text/html; charset=utf-8", viewer_web_page},
	{"/smolder.css", "text/css; charset=utf-8", viewer_web_style},
	{"/smolder.js", "text/javascript; charset=utf-8", viewer_web_script},
};

const char *viewer_color(const char *tone)
{
	char property[32];
	int length = snprintf(property, sizeof(property), "--%s: ", tone);
	return strstr(viewer_svg_style, property) + length;
}

const struct viewer_asset *viewer_asset_find(const char *path)
{
	for (size_t i = 0; i < ARRAY_SIZE(assets); i++) {
		if (text_equals(assets[i].path, path))
			return &assets[i];
	}
	return NULL;
}
