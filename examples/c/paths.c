// Works at the end of 50,000 different call paths, which spell the numbers from 0 to 49999.
// A path whose digits add up to an even number ends in `heavy`, which works three times as long
// as `light`, where the others end. So a sample that lands on another stack is likely to show.
//
// Usage: paths CPU_SECONDS

#include "example.h"

#define DIGITS 5
#define PATHS 50000

FRAME static void heavy(void)
{
	spin(15000);
	NO_TAIL_CALL;
}

FRAME static void light(void)
{
	spin(5000);
	NO_TAIL_CALL;
}

static void (*const digits[10])(unsigned, int, unsigned);

#define TEN(each) each(0) each(1) each(2) each(3) each(4) each(5) each(6) each(7) each(8) each(9)
#define DEFINE_DIGIT(digit) \
	FRAME static void digit_##digit(unsigned rest, int left, unsigned sum) \
	{ \
		if (left > 1) \
			digits[rest % 10](rest / 10, left - 1, sum + digit); \
		else \
			((sum + digit) % 2 ? light : heavy)(); \
		NO_TAIL_CALL; \
	}
#define LIST_DIGIT(digit) digit_##digit,

TEN(DEFINE_DIGIT)

static void (*const digits[10])(unsigned, int, unsigned) = {TEN(LIST_DIGIT)};

int main(int argc, char **argv)
{
	double seconds = argc > 1 ? strtod(argv[1], NULL) : 5;
	while (seconds_on(CLOCK_THREAD_CPUTIME_ID) < seconds)
		for (unsigned path = 0; path < PATHS; path++)
			digits[path % 10](path / 10, DIGITS, 0);
	printf("cpu %f\n", seconds_on(CLOCK_THREAD_CPUTIME_ID));
	return 0;
}
