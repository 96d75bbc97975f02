// Writes the heaviest stacks, leaf first, and shortens each stack to a few lines.
#include "base/escape.h"
#include "format/text/sections.h"
#include "profile/analysis/origin.h"

enum {
	STACKS = 5,
	STACKS_OF_WAITS = 3,
	STACKS_AMONG_EVENTS = 2,
	LEAF_FRAMES = 4, // shown whoever's code they are
	LEAF_FRAMES_OF_WAITS = 1,
	APPLICATION_FRAMES = 4, // shown after the leaf frames
	MAX_MARKERS = 5
};

static int compare_amounts(const void *a, const void *b)
{
	return COMPARE(((const struct stack_total *)b)->amount,
		       ((const struct stack_total *)a)->amount);
}

static void write_line(const struct profile *profile, uint32_t frame, bool first, FILE *out)
{
	fputs(first ? "  " : "         ", out);
	text_write_frame(profile, frame, out);
	fputc('\n', out);
}

// The leaf says what ran, and the frames nearest to the application say why. So this shows the
// leaf, the application's innermost frames and the library method that they called. In a stack
// without application frames, the frames of the highest origin take their place.
static void write_stack(const struct profile *profile, struct stack stack, size_t leaf_frames,
			FILE *out)
{
	enum origin nearest = ORIGIN_NONE;
	for (size_t i = 0; i < stack.depth; i++)
		nearest = MAX(nearest, origin_of_frame(profile, stack.frames[i]));

	size_t shown = 0, own = 0, markers = 0, skipped = 0;
	for (size_t i = stack.depth; i--;) {
		enum origin origin = origin_of_frame(profile, stack.frames[i]);
		bool called_by_own =
			i && !own && origin_of_frame(profile, stack.frames[i - 1]) == nearest;
		if (origin == ORIGIN_NONE && markers++ < MAX_MARKERS)
			shown = own = 0; // after a class or [woken by], another stack begins
		else if (!(origin == nearest && own++ < APPLICATION_FRAMES) &&
			 shown >= leaf_frames && !called_by_own) {
			skipped++;
			continue;
		}
		if (skipped == 1)
			write_line(profile, stack.frames[i + 1], false, out);
		else if (skipped)
			fprintf(out, "         ... %zu more\n", skipped);
		write_line(profile, stack.frames[i], i + 1 == stack.depth, out);
		shown++;
		skipped = 0;
	}
	if (skipped == 1 || !stack.depth)
		write_line(profile, stack.depth ? stack.frames[0] : 0, !stack.depth, out);
	else if (skipped)
		fprintf(out, "         ... %zu more\n", skipped);
}

void text_write_stacks(const struct column *column, const struct view *view, bool titled, FILE *out)
{
	struct totals *totals = column->totals;
	totals_merge_stacks(totals);
	VEC_SORT(&totals->stacks, compare_amounts);

	fputs("\n  share  Top stacks", out);
	if (titled) {
		fputs(" of ", out);
		escape_terminal(out, column->title);
	}
	fputs(", leaf first\n", out);
	bool waits = text_is_of_waits(column);
	size_t count = titled ? STACKS_AMONG_EVENTS : waits ? STACKS_OF_WAITS : STACKS;
	for (size_t i = 0; i < MIN(view->top_stacks ?: count, totals->stacks.count); i++) {
		double share = measure_share(&column->measure, totals->stacks.items[i].amount);
		if (i && share < (view->top_stacks ? view->min_width_percent : 0.5))
			break;
		fprintf(out, "%6.1f%%", share);
		write_stack(totals->profile,
			    profile_stack(totals->profile, totals->stacks.items[i].stack),
			    waits ? LEAF_FRAMES_OF_WAITS : LEAF_FRAMES, out);
	}
}
