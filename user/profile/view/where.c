#include "profile/view/where.h"

#include "base/alloc.h"
#include "base/text.h"

struct error *where_parse(const char *text, struct where **ret)
{
	size_t key_length = strcspn(text, "!=");
	const char *rest = text + key_length;
	bool negated = text_starts_with(rest, "!="), regex = text_starts_with(rest, "=~");
	if (!key_length || (!negated && *rest != '='))
		return error_hint(error_usage("'%s' is not a condition on a label", text),
				  "write KEY=VALUE, KEY!=VALUE or KEY=~REGEX, such as thread=main");

	CLEANUP(where_destroy) struct where *where = xcalloc(1, sizeof(*where));
	where->key = xstrndup(text, key_length);
	where->value = xstrdup(rest + (negated || regex ? 2 : 1));
	where->op = regex ? WHERE_MATCHES : negated ? WHERE_NOT_EQUAL : WHERE_EQUAL;
	struct error *err = regex ? regex_create(where->value, &where->regex) : NULL;
	if (!err)
		*ret = TAKE(where);
	return err;
}

void where_destroy(struct where *where)
{
	if (!where)
		return;
	regex_destroy(where->regex);
	free(where->key);
	free(where->value);
	free(where);
}

bool where_matches(const struct where *where, const char *value)
{
	value = value ? value : "";
	// After one search has reached a limit, the result is an error anyway.
	if (where->op == WHERE_MATCHES)
		return !regex_reached_limit(where->regex) && regex_matches(where->regex, value);
	return text_equals(value, where->value) == (where->op == WHERE_EQUAL);
}

struct error *where_check(const struct where *where)
{
	return where && where->regex ? regex_check(where->regex) : NULL;
}
