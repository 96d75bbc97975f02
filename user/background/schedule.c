#include "background/schedule.h"

#include "base/clock.h"
#include "base/units.h"

#include <string.h>

struct error *schedule_parse(const char *text, struct schedule *ret)
{
	*ret = (struct schedule){0};
	if (!strchr(text, ':')) {
		struct error *err = duration_parse(text, NS_PER_S, &ret->length_ns);
		return err || ret->length_ns ? err : error_usage("the duration is zero");
	}
	struct tm time = {0};
	const char *rest = strptime(text, "%H:%M", &time);
	if (rest && *rest == ':')
		rest = strptime(rest + 1, "%S", &time);
	if (!rest || *rest)
		return error_hint(error_usage("'%s' is not a time of day", text),
				  "write HH:MM[:SS], or a duration such as 10m");
	*ret = (struct schedule){0, true, time.tm_hour, time.tm_min, time.tm_sec};
	return NULL;
}

uint64_t schedule_wait_ns(const struct schedule *schedule, uint64_t unix_ns)
{
	if (!schedule->is_daily)
		return schedule->length_ns;
	time_t now = (time_t)(unix_ns / NS_PER_S);
	struct tm today;
	localtime_r(&now, &today);
	for (int days = 0;; days++) {
		time_t due = mktime(&(struct tm){.tm_year = today.tm_year,
						 .tm_mon = today.tm_mon,
						 .tm_mday = today.tm_mday + days,
						 .tm_hour = schedule->hour,
						 .tm_min = schedule->minute,
						 .tm_sec = schedule->second,
						 .tm_isdst = -1});
		if (due > now)
			return due * NS_PER_S - unix_ns;
	}
}
