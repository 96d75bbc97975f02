#include "profile/view/slower_than.h"

#include "base/units.h"

#include <string.h>

struct error *slower_than_parse(const char *text, struct slower_than *ret)
{
	*ret = (struct slower_than){0};
	bool valid = false;
	if (*text != 'p') {
		valid = !error_discard(duration_parse(text, 0, &ret->duration_ns));
	} else if (!text[1 + strspn(text + 1, "0123456789.")]) {
		char *end;
		ret->percent = strtod(text + 1, &end);
		valid = !*end && ret->percent > 0 && ret->percent < 100;
	}
	if (valid)
		return NULL;
	return error_hint(error_usage("'%s' is neither a duration nor a percentile", text),
			  "write a duration with its unit, such as 200ms, or a percentile below "
			  "100, such as p99 or p99.9");
}

uint64_t slower_than_limit_ns(const struct slower_than *rule, const struct endpoint_group *group)
{
	return rule->percent > 0 ? endpoint_group_percentile(group, rule->percent)
				 : rule->duration_ns;
}
