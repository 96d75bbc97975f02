#include "cli/foreign/translate.h"

#include "base/alloc.h"
#include "base/text.h"
#include "cli/foreign/values.h"
#include "record/target.h"

#include <ctype.h>

// The sections are in the order of docs/coming-from.md.
const struct foreign_section *const foreign_sections[] = {
	&asprof_actions,      &asprof_options,
	&event_spellings,     &jfrconv_options,
	&perf_commands,	      &perf_record_options,
	&perf_report_options, &perf_script_options,
	&perf_stat_options,   NULL};

static const struct verb {
	const char *name;
	const struct command *command;
	enum scope scope;
} verbs[] = {
	{"record", &record_command, SCOPE_RECORD},    {"requests", &requests_command, SCOPE_RECORD},
	{"top", &top_command, SCOPE_RECORD},	      {"start", &start_command, SCOPE_START},
	{"resume", &resume_command, SCOPE_START},     {"dump", &dump_command, SCOPE_DUMP},
	{"stop", &stop_command, SCOPE_DUMP},	      {"convert", &convert_command, SCOPE_CONVERT},
	{"diff", &diff_command, SCOPE_DIFF},	      {"report", &convert_command, SCOPE_REPORT},
	{"script", &convert_command, SCOPE_SCRIPT},   {"stat", &stat_command, SCOPE_STAT},
	{"status", &status_command, SCOPE_PROCESS},   {"list", &list_command, SCOPE_PROCESS},
	{"threads", &threads_command, SCOPE_PROCESS},
};

struct walk {
	struct line line;
	const struct command *command;
	struct translation *translation;
	bool has_ended;	     // the remaining arguments are passed on unread
	bool starts_command; // they are a COMMAND that had no "--" before it
	// The line belongs to this verb instead, which was the argument at `verb_at` if that is
	// set.
	const char *other_verb;
	char **verb_at;
};

static void cleanup_walk_clear(struct walk *walk)
{
	VEC_FREE(&walk->line.options);
	VEC_FREE(&walk->line.operands);
	VEC_FREE(&walk->line.events);
}

static const struct option_spec *find_own(const struct command *command, const char *spelling)
{
	for (const struct option_group *const *group = command->groups; *group; group++)
		for (const struct option_spec *option = (*group)->options; option->name; option++)
			if (spelling[1] == '-' ? text_equals(option->name, spelling + 2)
					       : option->letter == spelling[1])
				return option;
	return NULL;
}

static bool row_matches(const struct foreign_row *row, const struct line *line, bool is_own,
			const char *spelling, const char *value)
{
	if (row->verdict == SAME || !matches_any_word(spelling, row->words))
		return false;
	if (is_own && row->beats_ours)
		return row->beats_ours(line, value);
	if (is_own && !row->if_value && !row->applies)
		return false;
	return (!row->if_value || matches_any_word(value, row->if_value)) &&
	       (!row->applies || row->applies(line, value));
}

static const struct foreign_row *find_row(const struct line *line, enum scope scope, bool is_own,
					  const char *spelling, const char *value)
{
	bool prefers_perf = matches_any_word(line->verb ?: "", "record top");
	const struct foreign_row *found = NULL;
	for (const struct foreign_section *const *next = foreign_sections; *next; next++) {
		for (const struct foreign_row *row = (*next)->rows; row->words; row++) {
			if (!((row->scope ?: (*next)->scope) & scope) ||
			    !row_matches(row, line, is_own, spelling, value))
				continue;
			if ((*next)->is_perf == prefers_perf)
				return row;
			found = found ?: row;
		}
	}
	return found;
}

// Replaces the value's name in the text with the value. The name is in capitals, and no option is.
static const char *fill_in(struct line *line, const char *text, const struct foreign_row *row,
			   const char *value)
{
	const char *name = row->value && value && isupper((unsigned char)*row->value)
				   ? strstr(text, row->value)
				   : NULL;
	return name ? line_keep(line, "%.*s%s%s", (int)(name - text), text, value,
				name + strlen(row->value))
		    : line_keep(line, "%s", text);
}

static struct error *explain(struct line *line, const struct foreign_row *row, const char *spelling,
			     const char *value)
{
	bool shows_value = row->value && value && (row->if_value || row->applies);
	struct error *err = error_usage(
		"%s%s%s %s: %s", spelling, shows_value ? " " : "", shows_value ? value : "",
		row->verdict == DIFFERS ? "means something else here" : "is not available",
		row->note);
	return error_hint(err, "%s `%s`",
			  row->verdict == DIFFERS ? "for the other tool's meaning, use"
						  : "the nearest thing is",
			  fill_in(line, row->ours, row, value && *value != '-' ? value : NULL));
}

static void add_words(struct line *line, const struct foreign_row *row, const char *value)
{
	CLEANUP(free) char *words = xstrdup(row->ours);
	for (char *rest = words, *word; (word = strsep(&rest, " "));)
		line_add(line, fill_in(line, word, row, value), NULL);
}

// `attached` is what follows the option in the same argument, or NULL. It is set to NULL if it was
// taken as the value.
static struct error *apply_row(struct walk *walk, const struct foreign_row *row,
			       const char *spelling, const char **attached)
{
	struct line *line = &walk->line;
	if (row->command && !text_equals(row->command, walk->command->name)) {
		walk->other_verb = row->command;
		return NULL;
	}
	const char *value = !row->value ? NULL : *attached ? TAKE(*attached) : *line->next;
	if (value && value == *line->next)
		line->next++;
	if (row->verdict == REFUSED)
		return explain(line, row, spelling, value);
	if (row->value && (!value || (!row->translate && is_no_value(line, value))))
		return error_usage("%s needs a value: %s", spelling, row->value);
	if (row->translate)
		return row->translate(line, row, value);
	if (row->verdict == MEANS)
		add_words(line, row, value);
	// Some of perf's flags take a value if it is attached, as in -z3 and --aio=2.
	if (row->verdict == NEEDLESS && *attached &&
	    (spelling[1] == '-' || is_numeric(*attached, "")))
		*attached = NULL;
	return NULL;
}

static struct error *take_option(struct walk *walk, const char *spelling, const char **attached)
{
	struct line *line = &walk->line;
	const struct option_spec *own = find_own(walk->command, spelling);
	const char *seen = *attached ?: *line->next ?: "";
	const struct foreign_row *row = find_row(line, line->scope, own, spelling, seen);
	if (row && row->verdict != DIFFERS)
		return apply_row(walk, row, spelling, attached);
	if (row)
		VEC_PUSH(&walk->translation->warnings, explain(line, row, spelling, seen));
	if (spelling[1] == '-' && *attached) {
		line_add(line, line_keep(line, "%s=%s", spelling, TAKE(*attached)), NULL);
	} else if (own && own->value && (*attached || *line->next)) {
		line_add(line, spelling, TAKE(*attached) ?: *line->next++);
	} else {
		line_add(line, spelling, NULL);
		// The command's own parser prints the help, or says what is wrong.
		walk->has_ended = !own || own->value;
	}
	return NULL;
}

static struct error *take_options(struct walk *walk, const char *argument)
{
	struct line *line = &walk->line;
	if (argument[1] == '-') {
		int length = (int)strcspn(argument, "=");
		const char *attached = argument[length] ? argument + length + 1 : NULL;
		const char *spelling = line_keep(line, "%.*s", length, argument);
		struct error *err = take_option(walk, spelling, &attached);
		return err || !attached || walk->other_verb
			       ? err
			       : error_usage("%s takes no value", spelling);
	}
	struct error *err = NULL;
	for (const char *letters = argument + 1;
	     !err && letters && !walk->has_ended && !walk->other_verb;) {
		const char *spelling = line_keep(line, "-%c", *letters);
		letters = letters[1] ? letters + 1 : NULL;
		err = take_option(walk, spelling, &letters);
	}
	return err;
}

static bool is_verb(const struct line *line, const char *word)
{
	return matches_any_word(word, "start resume stop dump status list") ||
	       find_row(line, SCOPE_VERB, false, word, "");
}

// Says whether this word starts a COMMAND, which in perf needs no "--". A lone name, or a name
// before an option, more likely means a running process, and starting a second copy of that could
// do harm.
static bool starts_command(const struct line *line, const char *word)
{
	if (line->scope == SCOPE_STAT || !line->verb)
		return line->scope == SCOPE_STAT;
	return line->scope == SCOPE_RECORD &&
	       (strchr(word, '/') || (*line->next && **line->next != '-'));
}

static struct error *take_name(struct walk *walk, const char *word)
{
	struct line *line = &walk->line;
	if (!line->verb && is_verb(line, word)) {
		walk->other_verb = word;
		walk->verb_at = line->next - 1;
		return NULL;
	}
	pid_t pid = 0;
	bool may_be_jvm = line->scope != SCOPE_STAT && !starts_command(line, word);
	struct error *err = may_be_jvm ? target_find_jvm(word, &pid) : NULL;
	if (err || pid) {
		VEC_PUSH(&line->operands, line_keep(line, "%d", pid));
		return err;
	}
	if (starts_command(line, word)) {
		line->next--;
		walk->has_ended = walk->starts_command = true;
		return NULL;
	}
	if (walk->command == &list_command)
		return error_hint(error_usage("'%s' is not a pid, and no JVM has that name", word),
				  "to search the events, use `smolder list | grep %s`", word);
	if (line->scope != SCOPE_RECORD)
		return error_hint(
			error_usage("'%s' is not a pid, and no JVM has that name", word),
			"`smolder ps` lists the JVMs, and `smolder status` the recordings");
	// The remaining arguments may be a program's options. They are dropped, so that the
	// command's error is about this word.
	VEC_PUSH(&line->operands, word);
	while (*line->next)
		line->next++;
	return NULL;
}

static struct error *take_operand(struct walk *walk, const char *word)
{
	struct line *line = &walk->line;
	if (line->scope == SCOPE_SCRIPT && access(word, F_OK) != 0)
		return error_hint(
			error_usage("Smolder does not have perf's own scripts, such as '%s'", word),
			"for a flame graph, use `smolder convert perf.data out.html`; for "
			"folded stacks, `smolder convert perf.data -o collapsed`");
	if (line->scope == SCOPE_REPORT && access(word, F_OK) != 0)
		return error_hint(error_usage("'%s' is no file", word),
				  "to select a function, use `-I '*%s*'`", word);
	bool are_files = line->scope & (SCOPE_CONVERT | SCOPE_DIFF | SCOPE_REPORT | SCOPE_SCRIPT);
	if (!are_files && !isdigit((unsigned char)*word))
		return take_name(walk, word);
	VEC_PUSH(&line->operands, word);
	return NULL;
}

static struct error *walk_line(struct walk *walk)
{
	struct line *line = &walk->line;
	struct error *err = NULL;
	while (!err && *line->next && !text_equals(*line->next, "--") && !walk->has_ended &&
	       !walk->other_verb) {
		const char *argument = *line->next++;
		err = argument[0] == '-' && argument[1] ? take_options(walk, argument)
							: take_operand(walk, argument);
	}
	if (err || walk->other_verb || (walk->has_ended && !walk->starts_command))
		return err;
	if (line->scope == SCOPE_DIFF)
		finish_diff(line);
	if (line->scope & (SCOPE_REPORT | SCOPE_SCRIPT))
		return finish_report(line);
	return finish_events(line);
}

static void write_line(const struct walk *walk, struct string_vec *out)
{
	const struct line *line = &walk->line;
	VEC_PUSH(out, walk->command->name);
	// An option that lacks its value must stay the last argument.
	VEC_APPEND(out, line->operands.items, line->operands.count);
	VEC_APPEND(out, line->options.items, line->options.count);
	if (walk->starts_command)
		VEC_PUSH(out, "--");
	for (char **rest = line->next; *rest; rest++)
		VEC_PUSH(out, *rest);
}

static void forget_warnings(struct translation *translation)
{
	VEC_FOREACH(warning, &translation->warnings)
		error_destroy(*warning);
	VEC_FREE(&translation->warnings);
}

static const struct verb *find_verb(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(verbs); i++)
		if (text_equals(verbs[i].name, name))
			return &verbs[i];
	return NULL;
}

static struct error *translate(const char *typed, char **given, struct translation *translation);

static struct error *translate_again(const struct walk *walk)
{
	CLEANUP(vec_free) VEC(char *) given = {0};
	for (char **argument = walk->line.given; *argument; argument++)
		if (argument != walk->verb_at)
			VEC_PUSH(&given, *argument);
	VEC_PUSH(&given, NULL);
	forget_warnings(walk->translation);
	return translate(walk->other_verb, given.items, walk->translation);
}

// `typed` is the verb, or NULL if the line has none.
static struct error *translate(const char *typed, char **given, struct translation *translation)
{
	CLEANUP(walk_clear)
	struct walk walk = {{typed, 0, given, given, .texts = &translation->texts},
			    .translation = translation};
	const struct foreign_row *row =
		typed ? find_row(&walk.line, SCOPE_VERB, false, typed, *given ?: "") : NULL;
	if (row && row->verdict == REFUSED)
		return explain(&walk.line, row, typed, *given);
	const struct verb *verb = find_verb(row ? row->command : typed ?: "record");
	if (!verb) {
		VEC_PUSH(&translation->arguments, typed);
		for (; *given; given++)
			VEC_PUSH(&translation->arguments, *given);
		return NULL;
	}
	walk.command = verb->command;
	walk.line.scope = verb->scope;
	struct error *err = row && row->translate ? row->translate(&walk.line, row, NULL) : NULL;
	err = err ?: walk_line(&walk);
	if (!err && walk.other_verb)
		return translate_again(&walk);
	if (!err)
		write_line(&walk, &translation->arguments);
	return err;
}

struct error *foreign_translate(char **argv, struct translation *translation)
{
	const char *first = *argv;
	struct error *err = NULL;
	if (first) {
		bool lacks_verb = (*first == '-' || isdigit((unsigned char)*first)) &&
				  !matches_any_word(first, "-h --help -v --version");
		err = translate(lacks_verb ? NULL : first, argv + !lacks_verb, translation);
	}
	VEC_RESERVE(&translation->arguments, 1);
	translation->arguments.items[translation->arguments.count] = NULL;
	return err;
}

void translation_clear(struct translation *translation)
{
	forget_warnings(translation);
	VEC_FREE(&translation->arguments);
	intern_clear(&translation->texts);
}
