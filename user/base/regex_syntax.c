#include "base/regex_syntax.h"

#include "base/alloc.h"
#include "base/text.h"
#include "base/vec.h"

#define DIGITS "0123456789"
#define NO_ATOM SIZE_MAX

struct translator {
	const char *at;
	VEC(char) out;
	struct u64_vec open_groups; // where each starts in `out`
	size_t atom;		    // where in `out` the thing starts that a repeat would apply to
	bool atom_is_repeated;
};

static void put_bytes(struct translator *translator, const char *text, size_t length)
{
	VEC_APPEND(&translator->out, text, length);
}

static void put(struct translator *translator, const char *text)
{
	put_bytes(translator, text, strlen(text));
}

static void put_literal(struct translator *translator, char byte)
{
	char escape[sizeof("\\xff")];
	snprintf(escape, sizeof(escape), "\\x%02x", (unsigned char)byte);
	put(translator, escape);
}

static void start_atom(struct translator *translator, size_t start)
{
	translator->atom = start;
	translator->atom_is_repeated = false;
}

// Nothing that this writes can be repeated.
static void put_operator(struct translator *translator, const char *text)
{
	put(translator, text);
	translator->atom = NO_ATOM;
}

static bool take(struct translator *translator, const char *prefix)
{
	bool found = text_starts_with(translator->at, prefix);
	translator->at += found ? strlen(prefix) : 0;
	return found;
}

// Translates one character of a list. It can also be written as [.c.] or [=c=], which are the only
// such forms in the C locale.
static const char *translate_member(struct translator *translator)
{
	const char *at = translator->at;
	bool is_named = take(translator, "[.") || take(translator, "[=");
	if (!*translator->at)
		return "a [ is not closed";
	put_literal(translator, *translator->at++);
	if (is_named && !take(translator, at[1] == '.' ? ".]" : "=]"))
		return "[. .] and [= =] take one character";
	return NULL;
}

static const char *translate_class(struct translator *translator)
{
	size_t length = strspn(translator->at, "abcdefghijklmnopqrstuvwxyz");
	put(translator, "[:");
	put_bytes(translator, translator->at, length);
	put(translator, ":]");
	translator->at += length;
	return take(translator, ":]") ? NULL : "a class is written like [[:alpha:]]";
}

// In a list, a backslash is an ordinary character, and so is a ] that comes first.
static const char *translate_list(struct translator *translator)
{
	put(translator, take(translator, "^") ? "[^" : "[");
	do {
		const char *fault = take(translator, "[:") ? translate_class(translator)
							   : translate_member(translator);
		if (!fault && !text_starts_with(translator->at, "-]") && take(translator, "-")) {
			put(translator, "-");
			fault = translate_member(translator);
		}
		if (fault)
			return fault;
	} while (!take(translator, "]"));
	put(translator, "]");
	return NULL;
}

static const char *translate_escape(struct translator *translator)
{
	static const char *const anchors[][2] = {
		{"<", "\\b(?=\\w)"}, {">", "\\b(?<=\\w)"}, {"b", "\\b"},
		{"B", "\\B"},	     {"`", "\\A"},	   {"'", "\\z"},
	};
	for (size_t i = 0; i < ARRAY_SIZE(anchors); i++) {
		if (take(translator, anchors[i][0])) {
			put_operator(translator, anchors[i][1]);
			return NULL;
		}
	}
	char escaped = *translator->at;
	if (!escaped)
		return "it ends in a backslash";
	translator->at++;
	if (strchr("wWsS", escaped))
		put(translator, (char[]){'\\', escaped, '\0'});
	else if (escaped >= '1' && escaped <= '9')
		put(translator, (char[]){'\\', 'g', '{', escaped, '}', '\0'});
	else
		put_literal(translator, escaped);
	return NULL;
}

static void group_atom(struct translator *translator)
{
	CLEANUP(free)
	char *atom = xstrndup(translator->out.items + translator->atom,
			      translator->out.count - translator->atom);
	translator->out.count = translator->atom;
	put(translator, "(?:");
	put(translator, atom);
	put(translator, ")");
}

// Translates {N}, {N,}, {N,M} and {,M}, after the opening brace.
static const char *translate_bounds(struct translator *translator)
{
	const char *start = translator->at;
	translator->at += strspn(translator->at, DIGITS);
	if (take(translator, ","))
		translator->at += strspn(translator->at, DIGITS);
	if (translator->at == start || !take(translator, "}"))
		return "a count is written like {2} or {2,5}";
	put(translator, *start == ',' ? "{0" : "{");
	put_bytes(translator, start, translator->at - start);
	return NULL;
}

static const char *translate_repeat(struct translator *translator, char repeat)
{
	if (translator->atom == NO_ATOM)
		return "there is nothing before a repeat";
	// PCRE2 would read a second repeat as "lazy" or "possessive". Its one-pass algorithm keeps
	// a path for each length of x+, but only one for (?:x)+.
	if (translator->atom_is_repeated || repeat == '+')
		group_atom(translator);
	translator->atom_is_repeated = true;
	if (repeat == '{')
		return translate_bounds(translator);
	put_bytes(translator, &repeat, 1);
	return NULL;
}

static const char *translate_next(struct translator *translator)
{
	char next = *translator->at++;
	if (strchr("*+?{", next))
		return translate_repeat(translator, next);
	start_atom(translator, translator->out.count);
	struct u64_vec *groups = &translator->open_groups;
	if (next == '[')
		return translate_list(translator);
	if (next == '\\')
		return translate_escape(translator);
	if (next == '(') {
		VEC_PUSH(groups, translator->out.count);
		put_operator(translator, "(");
	} else if (next == ')' && groups->count) {
		start_atom(translator, groups->items[--groups->count]);
		put(translator, ")");
	} else if (next == '|') {
		put_operator(translator, "|");
	} else if (next == '^' || next == '$') {
		put_operator(translator, next == '^' ? "\\A" : "\\z");
	} else if (next == '.') {
		put(translator, ".");
	} else {
		put_literal(translator, next);
	}
	return NULL;
}

const char *regex_translate(const char *expression, char **ret)
{
	struct translator translator = {.at = expression, .atom = NO_ATOM};
	const char *fault = NULL;
	while (*translator.at && !fault)
		fault = translate_next(&translator);
	VEC_PUSH(&translator.out, '\0');
	if (!fault)
		*ret = TAKE(translator.out.items);
	VEC_FREE(&translator.out);
	VEC_FREE(&translator.open_groups);
	return fault;
}
