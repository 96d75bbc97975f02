#include "store/damage.h"

#include "base/alloc.h"
#include "base/attributes.h"
#include "base/cleanup.h"
#include "base/clock.h"

#include <ctype.h>
#include <string.h>

#define MAX_LISTED_RANGES 5
#define MAX_WINDOW_NS (3600 * NS_PER_S)
#define WORDING " damaged and "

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

struct damage_time damage_format_time(uint64_t ns)
{
	struct damage_time time;
	struct tm local;
	strftime(time.text, sizeof(time.text), "%F %T %Z",
		 localtime_r(&(time_t){ns / NS_PER_S}, &local));
	return time;
}

static char *append_range(char *list, struct damaged_range range)
{
	CLEANUP(free) char *before = list;
	bool has_end = range.end_ns / NS_PER_S > range.start_ns / NS_PER_S;
	return xasprintf("%s%s%s%s%s", before, *before ? ", " : "",
			 damage_format_time(range.start_ns).text, has_end ? " to " : "",
			 has_end ? damage_format_time(range.end_ns).text : "");
}

char *damage_describe(struct damage *damage)
{
	VEC_SORT(&damage->windows, compare_starts);
	const struct damaged_range *windows = damage->windows.items;
	size_t count = damage->windows.count, next = 0;
	CLEANUP(free) char *list = xstrdup("");
	for (size_t listed = 0; next < count && listed < MAX_LISTED_RANGES; listed++) {
		struct damaged_range range = windows[next];
		// The times are given in seconds, so ranges that meet within one are joined.
		for (; next < count && windows[next].start_ns / NS_PER_S <= range.end_ns / NS_PER_S;
		     next++)
			range.end_ns = MAX(range.end_ns, windows[next].end_ns);
		list = append_range(list, range);
	}
	return xasprintf("%zu %s" WORDING "%s: %s%s", count,
			 count == 1 ? "window is" : "windows are",
			 damage->is_partial ? "incomplete" : "left out", list,
			 next < count ? ", and later ones" : "");
}

void damage_clear(struct damage *damage)
{
	VEC_FREE(&damage->windows);
}

bool damage_is_warning(const char *warning)
{
	return isdigit((unsigned char)*warning) && strstr(warning, WORDING);
}
