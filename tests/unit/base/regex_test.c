#include "base/regex.h"

#include "support/check.h"

#include <regex.h>

static bool finds(const char *expression, const char *text)
{
	CLEANUP(regex_destroy) struct regex *regex = NULL;
	assert_ok(regex_create(expression, &regex));
	bool found = regex_matches(regex, text);
	assert_ok(regex_check(regex));
	return found;
}

static const char *repeated(const char *part, size_t count)
{
	const char *text = "";
	while (count--)
		text = format("%s%s", text, part);
	return text;
}

Test(regex, reads_what_differs_in_perl_as_grep_does)
{
	cr_expect(finds("\\<exec\\>", "http-exec-1"));
	cr_expect_not(finds("\\<xec|exe\\>", "http-exec-1"));
	cr_expect(finds("^[[:alpha:]]+-[[:digit:]]{,2}$", "pool-12"));
	cr_expect(finds("^\\d[\\w]$", "d\\"));
	cr_expect(finds("^a+?b*+b)$", "b)"));
	cr_expect_not(finds("a$", "a\n"));
	cr_expect(finds("^(a|b)\\11$", "bb1"));
}

static void draw(uint64_t *seed, const char *const *parts, size_t count, char out[static 128])
{
	*out = '\0';
	for (uint64_t length = random_below(seed, 8); length--;)
		out = stpcpy(out, parts[random_below(seed, count)]);
}

Test(regex, agrees_with_the_c_library_on_random_expressions)
{
	const char *const tokens[] = {
		"a",	 "b",	  "d",	  "1",	 "-",	" ",	     "é",	    ".",   "^",
		"$",	 "|",	  "(",	  ")",	 "(a",	"b)",	     "*",	    "+",   "?",
		"{2}",	 "{,1}",  "{1,}", "{",	 "}",	"[",	     "[^",	    "]",   "[a-d]",
		"[.-.]", "[=a=]", "\\",	  "\\<", "\\>", "\\b",	     "\\B",	    "\\w", "\\W",
		"\\s",	 "\\S",	  "\\`",  "\\'", "\\d", "[:digit:]", "[[:alpha:]]", ":",
	};
	const char *const letters[] = {"a", "a", "b", "d", "1", "-", " ", "é", "\\", "]", ")", "_"};
	uint64_t seed = 1;
	unsigned compared = 0;
	for (int round = 0; round < 30000; round++) {
		char expression[128], text[128];
		draw(&seed, tokens, ARRAY_SIZE(tokens), expression);
		regex_t reference;
		if (regcomp(&reference, expression, REG_EXTENDED | REG_NOSUB) != 0)
			continue;
		CLEANUP(regex_destroy) struct regex *regex = NULL;
		if (error_discard(regex_create(expression, &regex)))
			cr_assert_fail("'%s' was refused", expression);
		for (int i = 0; i < 20; i++, compared++) {
			draw(&seed, letters, ARRAY_SIZE(letters), text);
			if (regex_matches(regex, text) != !regexec(&reference, text, 0, NULL, 0))
				cr_assert_fail("'%s' on '%s'", expression, text);
		}
		regfree(&reference);
	}
	cr_expect_gt(compared, 100000);
}

Test(regex, answers_where_anchors_pile_up_or_backtracking_explodes)
{
	cr_expect(finds(format("%smain", repeated("\\b", 1000)), "the main thread"));
	const char *name = repeated("scheduler-", 20);
	cr_expect_not(finds("^(\\w+-?)+$", format("%s!", name)));
	cr_expect(finds("^(\\w+-?)+$|!", format("%s!", name)));
	cr_expect_not(finds("a.+z$", format("%-200000s", "a")));
	cr_expect(finds("a.+z$", format("%-200000sz", "a")));
}

Test(regex, a_search_that_reaches_a_limit_is_an_error)
{
	CLEANUP(regex_destroy) struct regex *regex = NULL;
	assert_ok(regex_create("^(a*)*(a*)*\\1\\2$", &regex));
	cr_expect_not(regex_matches(regex, format("%sb", repeated("a", 100))));
	expect_error(regex_check(regex), "too complex");
}

Test(regex, refuses_what_is_malformed_or_too_large)
{
	struct regex *regex;
	const char *const malformed[] = {"(",	  "[a",	 "*a",	  "a{",		"a{2,1}",
					 "[z-a]", "a\\", "(?i)a", "[[:none:]]", "\\1"};
	for (size_t i = 0; i < ARRAY_SIZE(malformed); i++)
		expect_error(regex_create(malformed[i], &regex), "not a regular expression");
	expect_error(regex_create("((a{200}){200}){200}", &regex), "too complex");
	expect_error(regex_create(format("%9000s", ""), &regex), "too complex");
}
