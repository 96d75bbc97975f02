#include "profile/view/time_range.h"

#include "base/clock.h"
#include "base/units.h"

#include <ctype.h>
#include <string.h>

// Each of these reads from `*at` and moves it on.

static bool read_char(const char **at, const char *choices)
{
	if (!**at || !strchr(choices, **at))
		return false;
	++*at;
	return true;
}

static bool read_number(const char **at, int max_digits, int min, int max, int *ret)
{
	const char *first = *at;
	for (*ret = 0; isdigit((unsigned char)**at) && *at - first < max_digits; ++*at)
		*ret = *ret * 10 + (**at - '0');
	return *at > first && *ret >= min && *ret <= max;
}

static uint64_t read_fraction_ns(const char **at)
{
	uint64_t ns = 0;
	if (read_char(at, "."))
		for (uint64_t place = NS_PER_S / 10; isdigit((unsigned char)**at); place /= 10)
			ns += place * (*(*at)++ - '0');
	return ns;
}

static bool read_clock(const char **at, struct tm *tm, uint64_t *fraction_ns)
{
	tm->tm_sec = 0;
	*fraction_ns = 0;
	if (!read_number(at, 2, 0, 23, &tm->tm_hour) || !read_char(at, ":") ||
	    !read_number(at, 2, 0, 59, &tm->tm_min))
		return false;
	if (!read_char(at, ":"))
		return true;
	bool valid = read_number(at, 2, 0, 60, &tm->tm_sec);
	*fraction_ns = read_fraction_ns(at);
	return valid;
}

static bool read_date(const char **at, struct tm *tm)
{
	if (!read_number(at, 4, 1970, 2261, &tm->tm_year) || !read_char(at, "-") ||
	    !read_number(at, 2, 1, 12, &tm->tm_mon) || !read_char(at, "-") ||
	    !read_number(at, 2, 1, 31, &tm->tm_mday))
		return false;
	tm->tm_year -= 1900;
	tm->tm_mon--;
	struct tm normalised = *tm;
	timegm(&normalised);
	return normalised.tm_mday == tm->tm_mday;
}

static bool read_zone(const char **at, int *east_s)
{
	int sign = **at == '-' ? -1 : 1, hours = 0, minutes = 0;
	bool valid =
		read_char(at, "Zz") || (read_char(at, "+-") && read_number(at, 2, 0, 23, &hours) &&
					read_char(at, ":") && read_number(at, 2, 0, 59, &minutes));
	*east_s = sign * (hours * 3600 + minutes * 60);
	return valid;
}

static uint64_t local_ns(struct tm tm)
{
	tm.tm_isdst = -1;
	time_t seconds = mktime(&tm);
	return seconds > 0 ? seconds * NS_PER_S : 0;
}

static bool parse_date_time(const char *at, uint64_t *ret)
{
	struct tm tm = {0};
	uint64_t fraction_ns = 0;
	if (!read_date(&at, &tm) || (read_char(&at, "Tt ") && !read_clock(&at, &tm, &fraction_ns)))
		return false;
	if (!*at) {
		*ret = local_ns(tm) + fraction_ns;
		return true;
	}
	int east_s;
	if (!read_zone(&at, &east_s) || *at)
		return false;
	time_t seconds = timegm(&tm) - east_s;
	*ret = MAX(seconds, 0) * NS_PER_S + fraction_ns;
	return true;
}

static bool parse_time_of_day(const char *at, struct time_range window, uint64_t *ret)
{
	struct tm tm;
	time_t end = window.to_ns / NS_PER_S;
	uint64_t fraction_ns;
	if (!localtime_r(&end, &tm) || !read_clock(&at, &tm, &fraction_ns) || *at)
		return false;
	uint64_t today_ns = local_ns(tm) + fraction_ns;
	tm.tm_mday--;
	uint64_t yesterday_ns = local_ns(tm) + fraction_ns;
	*ret = today_ns > window.to_ns && yesterday_ns > window.from_ns ? yesterday_ns : today_ns;
	return true;
}

static bool parse_unix(const char *at, uint64_t *ret)
{
	if (!read_char(&at, "@") || !isdigit((unsigned char)*at))
		return false;
	char *end;
	uint64_t seconds = strtoull(at, &end, 10);
	at = end;
	*ret = seconds * NS_PER_S + read_fraction_ns(&at);
	return !*at && seconds < INT64_MAX / NS_PER_S;
}

// `start_ns` is what "+" counts from. A time of day falls inside `window` if it can.
static struct error *parse_time(const char *text, uint64_t start_ns, struct time_range window,
				uint64_t *ret)
{
	uint64_t offset_ns;
	if (text[0] == '+' && !start_ns)
		return error_hint(error_usage("'%s' counts from the start of the range, and this "
					      "range has no start",
					      text),
				  "count back from now, as in -15m");
	if (text[0] == '+' && !error_discard(duration_parse(text + 1, 0, &offset_ns)))
		*ret = start_ns + offset_ns;
	else if (text[0] == '-' && !error_discard(duration_parse(text + 1, 0, &offset_ns)))
		*ret = window.to_ns - MIN(offset_ns, window.to_ns);
	else if (!parse_unix(text, ret) && !parse_date_time(text, ret) &&
		 !parse_time_of_day(text, window, ret))
		return error_hint(error_usage("'%s' is not a time", text),
				  "write +30s (from the start), -15m (from the end), 14:05[:30], "
				  "2026-01-31T14:05:30Z or @UNIX_SECONDS");
	return NULL;
}

struct error *time_range_parse(const char *from, const char *to, struct time_range window,
			       struct time_range *ret)
{
	*ret = window;
	struct error *err = from ? parse_time(from, window.from_ns, window, &ret->from_ns) : NULL;
	if (!err && to)
		err = parse_time(to, window.from_ns ? window.from_ns : ret->from_ns, *ret,
				 &ret->to_ns);
	if (err || ret->from_ns < ret->to_ns)
		return err;
	if (from && to)
		return error_usage("--from %s is not before --to %s", from, to);
	return from ? error_usage("--from %s is after the end of the profile", from)
		    : error_usage("--to %s is before the start of the profile", to ? to : "");
}

struct error *time_range_check(const char *text)
{
	uint64_t ns;
	return parse_time(text, 1, (struct time_range){1, 1}, &ns);
}
