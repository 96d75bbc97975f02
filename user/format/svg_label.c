#include "format/svg_label.h"

#include "base/alloc.h"
#include "base/cleanup.h"

#include <ctype.h>
#include <string.h>

#define ELLIPSIS "…"

// The widths are for a font of 12 pixels. A character beyond ASCII gets its width at its first
// byte.
static double byte_width(unsigned char byte)
{
	if (byte >= 0x80)
		return byte >= 0xc0 ? 12 : 0;
	if (strchr("ijl.,:;'| ", byte))
		return 3.6;
	if (strchr("ftrIJ/()[]-", byte))
		return 4.7;
	if (strchr("mwMW%@", byte))
		return 11.2;
	return islower(byte) || byte == '_' ? 7.1 : isdigit(byte) ? 7.6 : 8.5;
}

double label_width(const char *text)
{
	double width = 0;
	for (; *text; text++)
		width += byte_width(*text);
	return width;
}

static char *cut(const char *text, double room)
{
	size_t length = 0;
	room -= label_width(ELLIPSIS);
	while (text[length] && (room -= byte_width(text[length])) >= 0)
		length++;
	return length > 1 ? xasprintf("%.*s" ELLIPSIS, (int)length, text) : xstrdup("");
}

// Returns the start of the part of a qualified name that ends at `end`.
static const char *part_start(const char *name, const char *end)
{
	while (end > name && !strchr("./:", end[-1]))
		end--;
	return end;
}

// java/util/HashMap.get becomes j/u/HashMap.get.
static char *with_initials(const char *name, const char *type)
{
	char *text = xstrdup(name), *out = text;
	for (const char *at = name; at < type; at++) {
		if (at == name || strchr("./:", at[-1]) || strchr("./:", *at) || *at & 0x80)
			*out++ = *at;
	}
	memcpy(out, type, strlen(type) + 1);
	return text;
}

char *label_fit(const char *name, enum frame_kind kind, double room)
{
	if (label_width(name) <= room)
		return xstrdup(name);
	const char *suffix = kind == FRAME_PYTHON ? strstr(name, ".py:") : NULL;
	if (suffix) {
		const char *dot = strrchr(suffix, '.');
		const char *function = dot == suffix ? suffix + strlen(".py:") : dot + 1;
		return label_width(function) <= room ? xstrdup(function) : cut(function, room);
	}
	if (!frame_kind_is_java(kind) && kind != FRAME_CLASS && !strstr(name, "::"))
		return cut(name, room);

	const char *method = part_start(name, name + strcspn(name, "(<"));
	const char *type = method;
	while (type > name && strchr(".:", type[-1]))
		type--;
	type = kind == FRAME_CLASS ? method : part_start(name, type);
	CLEANUP(free) char *initials = with_initials(name, type);
	const char *choices[] = {initials, type, method};
	for (size_t i = 0; i < ARRAY_SIZE(choices); i++) {
		if (label_width(choices[i]) <= room)
			return xstrdup(choices[i]);
	}
	return cut(method, room);
}
