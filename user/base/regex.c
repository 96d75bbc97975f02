#include "base/regex.h"

#include "base/alloc.h"
#include "base/regex_syntax.h"

#include <string.h>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#define MAX_EXPRESSION_BYTES 8192
// These limit one search. Steps count the points that it can backtrack to.
#define MAX_STEPS 20000
#define MAX_STEPS_PER_BYTE 64
#define MAX_DEPTH 10000
#define MAX_HEAP_KIB 4096
// PCRE2 keeps two lists of paths, with three numbers for each path.
#define MAX_PARALLEL_PATHS 128
#define WORKSPACE_INTS (2 + 2 * 3 * MAX_PARALLEL_PATHS)

struct regex {
	char *expression;
	pcre2_code *code;
	pcre2_match_context *limits;
	pcre2_match_data *match;
	bool reached_limit;
};

static struct error *too_complex(const char *expression)
{
	return error_hint(error_usage("the regular expression '%.200s' is too complex", expression),
			  "avoid back-references and nested repeats");
}

static struct error *malformed(const char *expression, const char *reason)
{
	return error_hint(error_usage("'%s' is not a regular expression: %s", expression, reason),
			  "the syntax is that of `grep -E`");
}

static struct error *compile(const char *expression, pcre2_code **ret)
{
	if (strlen(expression) > MAX_EXPRESSION_BYTES)
		return too_complex(expression);
	CLEANUP(free) char *translated = NULL;
	const char *fault = regex_translate(expression, &translated);
	if (fault)
		return malformed(expression, fault);

	// PCRE2 counts steps anew at each starting point, so the pattern itself skips ahead.
	CLEANUP(free) char *pattern = xasprintf(".*?(?:%s)", translated);
	int code;
	*ret = pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED,
			     PCRE2_ANCHORED | PCRE2_DOTALL, &code, &(PCRE2_SIZE){0}, NULL);
	if (*ret)
		return NULL;
	if (code == PCRE2_ERROR_PATTERN_TOO_LARGE || code == PCRE2_ERROR_PARENTHESES_NEST_TOO_DEEP)
		return too_complex(expression);
	char reason[128];
	pcre2_get_error_message(code, (PCRE2_UCHAR *)reason, sizeof(reason));
	return malformed(expression, reason);
}

struct error *regex_create(const char *expression, struct regex **ret)
{
	CLEANUP(regex_destroy) struct regex *regex = xcalloc(1, sizeof(*regex));
	struct error *err = compile(expression, &regex->code);
	if (err)
		return err;
	regex->expression = xstrdup(expression);
	regex->limits = pcre2_match_context_create(NULL);
	regex->match = pcre2_match_data_create(1, NULL);
	if (!regex->limits || !regex->match)
		abort(); // as base/alloc.h does when memory runs out
	pcre2_set_depth_limit(regex->limits, MAX_DEPTH);
	pcre2_set_heap_limit(regex->limits, MAX_HEAP_KIB);
	*ret = TAKE(regex);
	return NULL;
}

void regex_destroy(struct regex *regex)
{
	if (!regex)
		return;
	pcre2_match_data_free(regex->match);
	pcre2_match_context_free(regex->limits);
	pcre2_code_free(regex->code);
	free(regex->expression);
	free(regex);
}

static bool is_answer(int result)
{
	return result >= 0 || result == PCRE2_ERROR_NOMATCH;
}

bool regex_matches(struct regex *regex, const char *text)
{
	size_t length = strlen(text);
	pcre2_set_match_limit(regex->limits,
			      MIN(MAX_STEPS + MAX_STEPS_PER_BYTE * length, UINT32_MAX));
	int result = pcre2_match(regex->code, (PCRE2_SPTR)text, length, 0, 0, regex->match,
				 regex->limits);
	// Backtracking is exponential for everyday expressions such as ^(\w+-?)+$. PCRE2's other
	// algorithm follows all paths in one pass, but has no back-references and holds few paths.
	if (!is_answer(result)) {
		int workspace[WORKSPACE_INTS];
		result = pcre2_dfa_match(regex->code, (PCRE2_SPTR)text, length, 0,
					 PCRE2_DFA_SHORTEST, regex->match, regex->limits, workspace,
					 ARRAY_SIZE(workspace));
	}
	regex->reached_limit |= !is_answer(result);
	return result >= 0;
}

bool regex_reached_limit(const struct regex *regex)
{
	return regex->reached_limit;
}

struct error *regex_check(const struct regex *regex)
{
	return regex->reached_limit ? too_complex(regex->expression) : NULL;
}
