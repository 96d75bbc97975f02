#include "profile/model/recent.h"

#include "profile/model/copy.h"

#include <string.h>

void recent_windows_add(struct recent_windows *recent, struct profile *window)
{
	struct profile **windows = recent->windows.items;
	if (recent->windows.count == recent->limit) {
		profile_destroy(windows[0]);
		memmove(windows, windows + 1, --recent->windows.count * sizeof(*windows));
	}
	VEC_PUSH(&recent->windows, window);
}

struct profile *recent_windows_sum(const struct recent_windows *recent)
{
	struct profile *sum = profile_create(RESOLUTION_NONE);
	VEC_FOREACH(window, &recent->windows)
		profile_merge(sum, *window);
	return sum;
}

void recent_windows_clear(struct recent_windows *recent)
{
	VEC_FOREACH(window, &recent->windows)
		profile_destroy(*window);
	VEC_FREE(&recent->windows);
}
