#include "support/folded.h"

#include "base/alloc.h"
#include "base/text.h"
#include "support/check.h"

uint64_t folded_sum(const char *folded, const char *pattern)
{
	CLEANUP(free) char *copy = xstrdup(folded);
	uint64_t sum = 0;
	for (char *rest = copy, *line; (line = strsep(&rest, "\n"));) {
		char *space = strrchr(line, ' ');
		if (!space)
			continue;
		*space = '\0';
		if (text_matches(line, pattern))
			sum += strtoull(space + 1, NULL, 10);
	}
	return sum;
}

double folded_share(const char *folded, const char *pattern, const char *whole_pattern)
{
	uint64_t whole = folded_sum(folded, whole_pattern);
	cr_assert_gt(whole, 0, "no stack matches '%s' in:\n%.4000s", whole_pattern, folded);
	return 100.0 * (double)folded_sum(folded, pattern) / (double)whole;
}
