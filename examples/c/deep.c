// Works at the bottom of a deep stack, and prints its progress ten times a second.
//
// Usage: deep recursive|distinct FRAMES SECONDS. `distinct` goes through up to 100 functions.

#include "example.h"

#include <string.h>

static double end;

FRAME static void work(void)
{
	announce("ready");
	for (uint64_t done = 0; report_progress(done, end); done++)
		spin(20000);
}

FRAME static void recurse(long left)
{
	if (left > 1)
		recurse(left - 1);
	else
		work();
	NO_TAIL_CALL;
}

// clang-format off
#define TEN(each, tens) \
	each(tens##0) each(tens##1) each(tens##2) each(tens##3) each(tens##4) each(tens##5) \
		each(tens##6) each(tens##7) each(tens##8) each(tens##9)
#define HUNDRED(each) \
	TEN(each, 0) \
	TEN(each, 1) TEN(each, 2) TEN(each, 3) TEN(each, 4) TEN(each, 5) TEN(each, 6) TEN(each, 7) \
		TEN(each, 8) TEN(each, 9)
// clang-format on

static void (*const levels[100])(long);

#define DEFINE_LEVEL(number) \
	FRAME static void level_##number(long left) \
	{ \
		if (left > 1) \
			levels[(left - 1) % 100](left - 1); \
		else \
			work(); \
		NO_TAIL_CALL; \
	}
#define LIST_LEVEL(number) level_##number,

HUNDRED(DEFINE_LEVEL)

static void (*const levels[100])(long) = {HUNDRED(LIST_LEVEL)};

int main(int argc, char **argv)
{
	if (argc != 4)
		return 2;
	long frames = strtol(argv[2], NULL, 10);
	end = now() + strtod(argv[3], NULL);
	(strcmp(argv[1], "distinct") == 0 ? levels[frames % 100] : recurse)(frames);
	return 0;
}
