#include "store/damage.h"

#include "base/alloc.h"
#include "base/attributes.h"
#include "base/cleanup.h"
#include "base/clock.h"

#include <string.h>

#define MAX_LISTED_RANGES 5
#define MAX_WINDOW_NS (3600 * NS_PER_S)
#define WORDING " damaged and left out: "

void damage_add(struct damage *damage, uint64_t start_ns, uint64_t end_ns)
{
	VEC_PUSH(&damage->windows,
		 {start_ns, end_ns - start_ns <= MAX_WINDOW_NS ? end_ns : start_ns});
}

static int compare_starts(const void *left, const void *right)
{
	const struct damaged_range *a = left, *b = right;
	return COMPARE(a->start_ns, b->start_ns);
}

static char *append_range(char *list, struct damaged_range range)
{
	CLEANUP(free) char *before = list;
	char start[64], end[64];
	struct tm local;
	bool has_end = range.end_ns / NS_PER_S > range.start_ns / NS_PER_S;
	strftime(start, sizeof(start), has_end ? "%F %T to " : "%F %T %Z",
		 localtime_r(&(time_t){range.start_ns / NS_PER_S}, &local));
	strftime(end, sizeof(end), "%F %T %Z",
		 localtime_r(&(time_t){range.end_ns / NS_PER_S}, &local));
	return xasprintf("%s%s%s%s", before, *before ? ", " : "", start, has_end ? end : "");
}

char *damage_describe(struct damage *damage)
{
	VEC_SORT(&damage->windows, compare_starts);
	const struct damaged_range *windows = damage->windows.items;
	size_t count = damage->windows.count, next = 0;
	CLEANUP(free) char *list = xstrdup("");
	for (size_t listed = 0; next < count && listed < MAX_LISTED_RANGES; listed++) {
		struct damaged_range range = windows[next];
		for (; next < count && windows[next].start_ns <= range.end_ns; next++)
			range.end_ns = MAX(range.end_ns, windows[next].end_ns);
		list = append_range(list, range);
	}
	return xasprintf("%zu %s" WORDING "%s%s", count, count == 1 ? "window is" : "windows are",
			 list, next < count ? ", and later ones" : "");
}

void damage_clear(struct damage *damage)
{
	VEC_FREE(&damage->windows);
}

bool damage_is_warning(const char *warning)
{
	return strstr(warning, WORDING);
}
