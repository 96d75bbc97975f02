// Tests how a side stack is merged where the native walk goes wrong. The native frames here have
// only frame pointers; tests/e2e/python_test.c has real frames.

#include "support/check.h"
#include "unwind/host_walk.h"

#define CODE 0x400000
#define STACK 0x7000000
#define ANCHOR(word) \
	{ \
		STACK + 8 * (word), RAW_TAG(RAW_ANCHOR, 0) \
	}
#define FUNCTION(letter) \
	{ \
		letter, RAW_TAG(RAW_PYTHON, 0) \
	}

static uint64_t words[512];

static bool read_words(UNUSED void *context, void *to, size_t size, uint64_t address)
{
	if (address < STACK || address + size > STACK + sizeof(words))
		return false;
	memcpy(to, (char *)words + (address - STACK), size);
	return true;
}

// Frame N has the words from 10 * N - 8 up to its record at 10 * N. The last record is `root_fp`.
// The result has a digit for each native frame, a letter for each function, and '-' for a gap.
static char *walk(const struct side_stack *side, uint64_t root_fp, enum walk_status expected)
{
	for (uint64_t frame = 1; frame <= 3; frame++) {
		words[10 * frame] = frame < 3 ? STACK + 80 * (frame + 1) : root_fp;
		words[10 * frame + 1] = CODE + frame + 2;
	}
	static struct process_tables tables;
	process_tables_reset(&tables, 1);
	tables.runtime.python.scheme = PYTHON_ENTRY_FRAMES;
	tables.mappings[0] = (struct mapping_entry){CODE, 4096, .table = TABLE_MISSING};
	struct host_source source = {&tables, read_words, read_words, .side = side};
	struct walk_start start = {.registers = {CODE + 1, STACK + 16, STACK + 80}};
	CLEANUP(host_walker_destroy) struct host_walker *walker = host_walker_create(64);
	const struct raw_stack *stack = host_walker_walk(walker, &source, &start);
	cr_expect_eq(stack->status, expected);
	char text[65] = "";
	for (size_t i = 0; i < stack->depth; i++) {
		uint64_t kind = RAW_KIND(stack->frames[i].tag), address = stack->frames[i].address;
		text[i] = (char)(kind == RAW_GAP      ? '-'
				 : kind == RAW_PYTHON ? address
						      : address - CODE + '0');
	}
	return format("%s", text);
}

Test(side_stack, groups_follow_the_frames_that_hold_their_anchors)
{
	static const struct side_stack side = {
		.count = 5,
		.status = WALK_COMPLETE,
		.entries = {ANCHOR(15), FUNCTION('a'), FUNCTION('b'), ANCHOR(25), FUNCTION('c')}};
	cr_expect_str_eq(walk(&side, 0, WALK_COMPLETE), "12ab3c4");
}

Test(side_stack, functions_past_a_break_of_the_native_walk_follow_a_gap)
{
	static const struct side_stack side = {.count = 6,
					       .status = WALK_COMPLETE,
					       .entries = {ANCHOR(5), FUNCTION('a'), ANCHOR(100),
							   FUNCTION('b'), ANCHOR(200),
							   FUNCTION('c')}};
	cr_expect_str_eq(walk(&side, 7, WALK_COMPLETE), "1a234-bc");
}

Test(side_stack, one_that_is_cut_ends_the_walk_with_its_status)
{
	static const struct side_stack side = {
		.count = 2, .status = WALK_BAD_SIDE_FRAME, .entries = {ANCHOR(15), FUNCTION('a')}};
	cr_expect_str_eq(walk(&side, 0, WALK_BAD_SIDE_FRAME), "12a");
}

Test(side_stack, a_copy_that_came_without_one_is_not_called_whole)
{
	cr_expect_str_eq(walk(NULL, 0, WALK_RUNTIME_STARTING), "1234");
}
