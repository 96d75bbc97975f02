#include "format/format.h"

#include "base/alloc.h"
#include "base/text.h"

#define FORMATS(ROW) \
	/* to read */ \
	ROW(text) \
	ROW(summary) \
	ROW(flat) \
	ROW(traces) \
	ROW(collapsed) \
	/* to look at */ \
	ROW(svg) \
	ROW(html) \
	ROW(flamegraph) \
	ROW(tree) \
	ROW(heatmap) \
	ROW(viewer) \
	/* for other tools */ \
	ROW(pprof) \
	ROW(jfr) \
	ROW(script) \
	ROW(speedscope) \
	ROW(otlp)

#define DECLARE_FORMAT(name) extern const struct format name##_format;
FORMATS(DECLARE_FORMAT)

#define FORMAT_ADDRESS(name) &name##_format,
static const struct format *const formats[] = {FORMATS(FORMAT_ADDRESS)};

// Returns a list such as "text (.txt), collapsed (.folded)".
static char *list_formats(void)
{
	char *list = xstrdup("");
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		CLEANUP(free) char *before = list;
		const char *extension = formats[i]->extensions[0];
		list = extension ? xasprintf("%s%s%s (%s)", before, i ? ", " : "", formats[i]->name,
					     extension)
				 : xasprintf("%s%s%s", before, i ? ", " : "", formats[i]->name);
	}
	return list;
}

struct error *format_by_name(const char *name, const struct format **ret)
{
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		if (text_equals(formats[i]->name, name)) {
			*ret = formats[i];
			return NULL;
		}
	}
	struct error *err = error_usage("'%s' is not a format", name);
	if (strpbrk(name, "./"))
		return error_hint(err, "-o names a format; to write to a file, use -f %s", name);
	CLEANUP(free) char *list = list_formats();
	return error_hint(err, "the formats are %s", list);
}

struct error *format_by_path(const char *path, const struct format **ret)
{
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		const char *const *extensions = formats[i]->extensions;
		for (size_t k = 0; k < ARRAY_SIZE(formats[i]->extensions) && extensions[k]; k++) {
			if (text_ends_with(path, extensions[k])) {
				*ret = formats[i];
				return NULL;
			}
		}
	}
	CLEANUP(free) char *list = list_formats();
	return error_hint(error_usage("cannot tell the format of '%s' from its name", path),
			  "change the extension, or add -o FORMAT: %s", list);
}

struct error *format_check_diff(const struct format *format)
{
	if (format->write_diff)
		return NULL;
	return error_hint(error_usage("%s cannot show a comparison", format->name),
			  "choose text, svg or html");
}

void format_keep_labels(struct view *view)
{
	view->merge_processes = true;
}

struct error *format_apply_view(const struct format *format, const struct profile *profile,
				const struct view *view, struct profile **ret)
{
	struct view adjusted = *view;
	if (format->adjust_view)
		format->adjust_view(&adjusted);
	*ret = NULL;
	return view_changes(&adjusted, profile) ? view_apply(&adjusted, profile, ret) : NULL;
}

struct error *format_write(const struct format *format, const struct profile *profile,
			   const struct view *view, FILE *out)
{
	CLEANUP(profile_destroy) struct profile *viewed = NULL;
	struct error *err = format_apply_view(format, profile, view, &viewed);
	return err ? err : format->write(viewed ? viewed : profile, view, out);
}
