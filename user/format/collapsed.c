// Writes folded stacks. Each line has the frames, root first and joined by ';', then a space and an
// integer.
#include "base/alloc.h"
#include "format/format.h"
#include "format/rounding.h"
#include "profile/analysis/totals.h"

#include <inttypes.h>
#include <string.h>

// The format has no escapes, so ';' becomes '|', as in async-profiler's signatures.
static char *fold_name(const struct profile *profile, uint32_t frame)
{
	bool kernel = profile_frame(profile, frame)->kind == FRAME_KERNEL;
	char *name = xasprintf("%s%s", profile_frame_name(profile, frame), kernel ? "_[k]" : "");
	for (unsigned char *at = (unsigned char *)name; *at; at++) {
		if (*at == ';')
			*at = '|';
		else if (*at < ' ' || *at == 0x7f)
			*at = '?';
		else if (at[0] == 0xc2 && at[1] < 0xa0) // the C1 control characters
			at[0] = at[1] = '?';
	}
	return name;
}

static void write_stack(const struct totals *totals, struct stack stack, char **names, FILE *out)
{
	if (!stack.depth)
		fputs(MARKER_UNKNOWN, out);
	for (size_t i = 0; i < stack.depth; i++) {
		char **name = &names[totals->method_of[stack.frames[i]]];
		if (!*name)
			*name = fold_name(totals->profile, stack.frames[i]);
		if (i)
			fputc_unlocked(';', out);
		fputs_unlocked(*name, out);
	}
}

static struct error *write_collapsed(const struct profile *profile, const struct view *view,
				     FILE *out)
{
	struct measure measure = measure_event(profile, view, 0, IDLE_KEPT);
	CLEANUP(totals_destroy) struct totals *totals = totals_create(&measure);
	totals_merge_stacks(totals);

	CLEANUP(free) char **names = xcalloc(totals->methods.count, sizeof(*names));
	struct rounding rounding = {measure.scale};
	VEC_FOREACH(total, &totals->stacks) {
		uint64_t value = rounding_next(&rounding, total->amount);
		if (!value)
			continue;
		write_stack(totals, profile_stack(profile, total->stack), names, out);
		fprintf(out, " %" PRIu64 "\n", value);
	}
	for (size_t i = 0; i < totals->methods.count; i++)
		free(names[i]);
	return NULL;
}

const struct format collapsed_format = {
	.name = "collapsed",
	.extensions = {".folded", ".collapsed"},
	.content_type = "text/plain; charset=utf-8",
	.one_event = true,
	.write = write_collapsed,
};
