#include "base/units.h"

#include "base/clock.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <strings.h>

struct scale {
	const char *name;
	uint64_t factor;
};

// Splits "1.5ms" into its number and its unit; NULL if it starts with no plain decimal number.
static const char *split_number(const char *text, long double *number)
{
	char *end;
	*number = strtold(text, &end);
	if (end == text || end != text + strspn(text, "0123456789."))
		return NULL;
	return end + strspn(end, " ");
}

static bool scale_number(long double number, uint64_t scale, uint64_t *ret)
{
	long double scaled = number * scale + 0.5L;
	if (!scale || scaled >= (long double)INT64_MAX)
		return false;
	*ret = (uint64_t)scaled;
	return true;
}

struct error *duration_parse(const char *text, uint64_t bare_ns, uint64_t *ret_ns)
{
	const struct scale units[] = {
		{"", bare_ns},		{"ns", 1},
		{"us", NS_PER_US},	{"ms", NS_PER_MS},
		{"s", NS_PER_S},	{"m", 60 * NS_PER_S},
		{"h", 3600 * NS_PER_S}, {"d", 86400 * NS_PER_S},
	};
	long double number;
	const char *unit = split_number(text, &number);
	for (size_t i = 0; unit && i < ARRAY_SIZE(units); i++)
		if (strcmp(unit, units[i].name) == 0 &&
		    scale_number(number, units[i].factor, ret_ns))
			return NULL;
	return error_hint(error_usage("'%s' is not a duration", text),
			  "write a number and one of ns, us, ms, s, m, h or d, such as 30s");
}

static uint64_t size_scale(const char *unit)
{
	static const char *const prefixes[] = {"", "k", "m", "g", "t"};
	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
		size_t length = strlen(prefixes[i]);
		if (strncasecmp(unit, prefixes[i], length) != 0)
			continue;
		const char *rest = unit + length;
		if (!*rest || strcasecmp(rest, "b") == 0 || (i && strcasecmp(rest, "ib") == 0))
			return 1ULL << (10 * i);
	}
	return 0;
}

struct error *size_parse(const char *text, uint64_t *ret_bytes)
{
	long double number;
	const char *unit = split_number(text, &number);
	if (unit && scale_number(number, size_scale(unit), ret_bytes))
		return NULL;
	return error_hint(error_usage("'%s' is not a size", text),
			  "write a number of bytes, or add k, M, G or T, such as 512k");
}

struct error *count_parse(const char *text, uint64_t min, uint64_t max, uint64_t *ret)
{
	errno = 0;
	uint64_t value = strtoull(text, NULL, 10);
	if (!*text || text[strspn(text, "0123456789")] || errno || value < min || value > max)
		return error_usage("'%s' is not a whole number from %" PRIu64 " to %" PRIu64, text,
				   min, max);
	*ret = value;
	return NULL;
}

// Formats three significant digits, in the largest of the rising `units` that fits.
static struct quantity_text format_scaled(uint64_t value, const struct scale *units, size_t count)
{
	const struct scale *unit = units;
	while (unit + 1 < units + count && value >= unit[1].factor)
		unit++;
	double scaled = (double)value / (double)unit->factor;
	int decimals = value % unit->factor == 0 || scaled >= 99.95 ? 0 : scaled >= 9.995 ? 1 : 2;
	struct quantity_text out;
	snprintf(out.text, sizeof(out.text), "%.*f %s", decimals, scaled, unit->name);
	return out;
}

struct quantity_text duration_format(uint64_t ns)
{
	static const struct scale seconds[] = {
		{"ns", 1}, {"us", NS_PER_US}, {"ms", NS_PER_MS}, {"s", NS_PER_S}};
	static const struct scale longer[] = {{"min", 60 * NS_PER_S}, {"h", 3600 * NS_PER_S}};
	return ns < 1000 * NS_PER_S ? format_scaled(ns, seconds, ARRAY_SIZE(seconds))
				    : format_scaled(ns, longer, ARRAY_SIZE(longer));
}

struct quantity_text size_format(uint64_t bytes)
{
	static const struct scale units[] = {{"B", 1},
					     {"KiB", 1 << 10},
					     {"MiB", 1 << 20},
					     {"GiB", 1 << 30},
					     {"TiB", 1ULL << 40}};
	return format_scaled(bytes, units, ARRAY_SIZE(units));
}

struct quantity_text count_format(uint64_t count)
{
	char digits[24];
	int length = snprintf(digits, sizeof(digits), "%" PRIu64, count);
	struct quantity_text out = {0};
	char *at = out.text;
	for (int i = 0; i < length; i++) {
		if (i && (length - i) % 3 == 0)
			*at++ = ',';
		*at++ = digits[i];
	}
	return out;
}
