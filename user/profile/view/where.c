#include "profile/view/where.h"

#include "base/alloc.h"
#include "base/text.h"

// Conditions also come over HTTP. The C library unrolls counted repeats, so that a short pattern
// can take gigabytes, and it backtracks without bound on a back-reference.
static bool is_affordable(const char *pattern)
{
	const size_t max_unrolled = 4096;
	size_t unrolled = strlen(pattern);
	for (const char *at = pattern; *at && unrolled <= max_unrolled; at++) {
		if (*at == '\\' && at[1]) {
			if (strchr("123456789", *++at))
				return false;
		} else if (*at == '+' && at > pattern && strchr(")+*?}", at[-1])) {
			unrolled *= 2;
		} else if (*at == '{') {
			char *end;
			size_t least = strtoul(at + 1, &end, 10);
			size_t most = *end == ',' ? strtoul(end + 1, NULL, 10) : 0;
			size_t repeats = MIN(MAX(least, most), max_unrolled);
			bool of_group = at > pattern && strchr(")+*?}", at[-1]);
			unrolled = of_group ? unrolled * (repeats + 1) : unrolled + repeats;
		}
	}
	return unrolled <= max_unrolled;
}

static struct error *compile(struct where *where)
{
	if (!is_affordable(where->value))
		return error_hint(
			error_usage("the regular expression '%s' is too complex", where->value),
			"do without back-references and nested repeats");
	int code = regcomp(&where->regex, where->value, REG_EXTENDED | REG_NOSUB);
	if (code) {
		char reason[128];
		regerror(code, &where->regex, reason, sizeof(reason));
		return error_hint(
			error_usage("'%s' is no regular expression: %s", where->value, reason),
			"the syntax is that of `grep -E`");
	}
	where->op = WHERE_MATCHES;
	return NULL;
}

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
	where->op = negated ? WHERE_NOT_EQUAL : WHERE_EQUAL;
	struct error *err = regex ? compile(where) : NULL;
	if (!err)
		*ret = TAKE(where);
	return err;
}

void where_destroy(struct where *where)
{
	if (!where)
		return;
	if (where->op == WHERE_MATCHES)
		regfree(&where->regex);
	free(where->key);
	free(where->value);
	free(where);
}

bool where_matches(const struct where *where, const char *value)
{
	value = value ? value : "";
	if (where->op == WHERE_MATCHES)
		return regexec(&where->regex, value, 0, NULL, 0) == 0;
	return text_equals(value, where->value) == (where->op == WHERE_EQUAL);
}
