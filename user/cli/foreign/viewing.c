// Holds the conditions and translations for the options that say what to read, select and write.
#include "base/alloc.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/foreign/values.h"
#include "profile/model/state.h"

#define MAX_PATTERNS 256
// To jfrconv, a number of milliseconds that is at least this large is a Unix time.
#define FIRST_UNIX_MS 1500000000000LL

struct error *drop(UNUSED struct line *line, UNUSED const struct foreign_row *row,
		   UNUSED const char *value)
{
	return NULL;
}

// The flag that was just read is the event's name.
struct error *choose_event(struct line *line, UNUSED const struct foreign_row *row,
			   UNUSED const char *value)
{
	line_add(line, "-e", line->next[-1] + strlen("--"));
	return NULL;
}

bool names_usual_fields(UNUSED const struct line *line, const char *value)
{
	CLEANUP(free) char *list = xstrdup(value);
	for (char *rest = list, *field; (field = strsep(&rest, ","));)
		if (!matches_any_word(field + (*field == '+'),
				      "comm pid tid time period event ip sym dso"))
			return false;
	return true;
}

// -o traces=200,flat=200
struct error *choose_texts(struct line *line, UNUSED const struct foreign_row *row,
			   const char *value)
{
	const char *format = "summary";
	CLEANUP(free) char *list = xstrdup(value);
	for (char *rest = list, *count; (count = strsep(&rest, ","));) {
		const char *part = strsep(&count, "=");
		bool flat = text_equals(part, "flat");
		if (flat || text_equals(part, "traces")) {
			format = line_keep(line, "%s", part);
			line_add(line, flat ? "--top-methods" : "--top-stacks",
				 count ? line_keep(line, "%s", count) : "2147483647");
		} else if (!text_equals(part, "summary")) {
			return error_hint(error_usage("-o %s mixes formats", value),
					  "only summary, flat and traces go together; for several "
					  "files, repeat -f");
		}
	}
	line_add(line, "-o", format);
	return NULL;
}

// Smolder's patterns have only the wildcard '*'. A value without such a wildcard is a regular
// expression of jfrconv if it starts with ".*", or holds a backslash or a '|'.
bool is_regular_expression(UNUSED const struct line *line, const char *value)
{
	for (const char *star = value; (star = strchr(star, '*')); star++)
		if (star == value || !strchr(".])dw", star[-1]) ||
		    (star[-1] != '.' && !strchr(value, '\\') && !strstr(value, ".*")))
			return false;
	return text_starts_with(value, ".*") || strpbrk(value, "\\|");
}

struct expansion {
	struct line *line;
	const char *at;
	bool failed;
};

static struct string_vec expand_choices(struct expansion *expansion, int depth);

// Expands one character, one ".*" or one group.
static struct string_vec expand_item(struct expansion *expansion, int depth)
{
	const char *at = expansion->at++;
	if (*at == '(' && depth < 8) {
		struct string_vec choices = expand_choices(expansion, depth + 1);
		expansion->failed |= *expansion->at != ')';
		expansion->at += *expansion->at == ')';
		return choices;
	}
	bool is_any = at[0] == '.' && at[1] == '*';
	bool is_escape = at[0] == '\\' && at[1] && strchr(".$()[]|/<>", at[1]);
	expansion->at += is_any || is_escape;
	expansion->failed |= !is_escape && strchr("\\([]{}*+?^$", *at);
	struct string_vec one = {0};
	VEC_PUSH(&one, line_keep(expansion->line, "%c", at[is_any || is_escape]));
	return one;
}

static struct string_vec expand_choices(struct expansion *expansion, int depth)
{
	struct string_vec all = {0};
	do {
		expansion->at += all.count > 0; // the '|'
		CLEANUP(vec_free) struct string_vec starts = {0};
		VEC_PUSH(&starts, "");
		while (!expansion->failed && *expansion->at && !strchr("|)", *expansion->at)) {
			CLEANUP(vec_free) struct string_vec ends = expand_item(expansion, depth);
			CLEANUP(vec_free) struct string_vec before = starts;
			starts = (struct string_vec){0};
			VEC_FOREACH(start, &before)
				VEC_FOREACH(end, &ends)
					VEC_PUSH(&starts,
						 line_keep(expansion->line, "%s%s", *start, *end));
			expansion->failed |= starts.count > MAX_PATTERNS;
		}
		VEC_APPEND(&all, starts.items, starts.count);
		expansion->failed |= all.count > MAX_PATTERNS;
	} while (!expansion->failed && *expansion->at == '|');
	return all;
}

// The text itself stays a pattern too, in case a frame has these very characters.
struct error *expand_expression(struct line *line, const struct foreign_row *row, const char *value)
{
	const char *option = line_keep(line, "%.2s", row->words);
	struct expansion expansion = {line, value, strlen(value) > 1000};
	CLEANUP(vec_free) struct string_vec patterns = expand_choices(&expansion, 0);
	if (expansion.failed || *expansion.at)
		return error_hint(error_usage("%s takes a pattern, and cannot translate the "
					      "regular expression '%s' into one",
					      option, value),
				  "write * for any text, and repeat %s for each choice", option);
	line_add(line, option, value);
	VEC_FOREACH(pattern, &patterns)
		line_add(line, option, *pattern);
	return NULL;
}

// Gives the first letters of the states in the list, or "" if one of them is not jfrconv's.
static const char *find_states(const char *value, char letters[4])
{
	static const char *const names[] = {"runnable", "sleeping", "default"};
	memset(letters, 0, 4);
	for (const char *at = value;; at++) {
		size_t length = strcspn(at, ","), i = 0;
		while (i < ARRAY_SIZE(names) && strncasecmp(at, names[i], length) != 0)
			i++;
		if (!length || i == ARRAY_SIZE(names))
			return "";
		if (!strchr(letters, names[i][0]))
			letters[strlen(letters)] = names[i][0];
		at += length;
		if (!*at)
			return letters;
	}
}

// After -s the value must not name a file, and after --state it must not be a list of Smolder's
// states.
bool is_state_of_jfrconv(const struct line *line, const char *value)
{
	char letters[4];
	if (!*find_states(value, letters))
		return false;
	return text_starts_with(line->next[-1], "--")
		       ? error_discard(state_parse_list(value, &(unsigned){0}))
		       : access(value, F_OK) != 0;
}

bool lacks_end(const struct line *line, UNUSED const char *value)
{
	return !line_has(line, "--to") && !line_has(line, "--to=*");
}

bool is_runnable_in_jfr(const struct line *line, const char *value)
{
	return text_equals(value, state_name(STATE_RUNNABLE)) && line_has(line, "*.jfr");
}

struct error *choose_states(struct line *line, UNUSED const struct foreign_row *row,
			    const char *value)
{
	char letters[4];
	find_states(value, letters);
	// Only the samples of CPU time have the state "default".
	if (text_equals(letters, "d"))
		line_add(line, "-e", event_descriptor(EVENT_CPU)->name);
	CLEANUP(vec_free) struct string_vec states = {0};
	for (enum thread_state state = 0; state < STATE_COUNT; state++)
		if (strpbrk(letters, state_is_blocked(state) ? "s" : "rd"))
			VEC_PUSH(&states, state_name(state));
	CLEANUP(free) char *list = text_join(states.items, states.count, ",");
	line_add(line, "--state", line_keep(line, "%s", list));
	return NULL;
}

bool is_milliseconds(UNUSED const struct line *line, const char *value)
{
	return is_numeric(value + (*value == '-'), "");
}

struct error *convert_milliseconds(struct line *line, const struct foreign_row *row,
				   const char *value)
{
	long long ms = strtoll(value, NULL, 10);
	if (ms >= FIRST_UNIX_MS)
		line_add(line, row->words, line_keep(line, "@%lld.%03lld", ms / 1000, ms % 1000));
	else if (ms)
		line_add(line, row->words, line_keep(line, "%+lldms", ms));
	return NULL;
}

void finish_diff(struct line *line)
{
	struct string_vec *files = &line->operands;
	if (!line_has(line, "--diff"))
		return;
	if (files->count == 3) {
		line_add(line, "-f", files->items[--files->count]);
	} else if (files->count == 2 && !line_has(line, "-f* --file* -o* --output*")) {
		const char *name = files->items[1], *dot = strrchr(text_basename(name), '.');
		int length = (int)(dot ? (size_t)(dot - name) : strlen(name));
		line_add(line, "-f", line_keep(line, "%.*s.diff.html", length, name));
	}
}

struct error *take_input(struct line *line, UNUSED const struct foreign_row *row, const char *value)
{
	VEC_PUSH(&line->operands, value);
	return NULL;
}

// Options that come later win, so what is only a default goes first.
static void add_default(struct line *line, const char *option)
{
	struct string_vec *options = &line->options;
	VEC_PUSH(options, option);
	memmove(options->items + 1, options->items, (options->count - 1) * sizeof(*options->items));
	options->items[0] = option;
}

struct error *finish_report(struct line *line)
{
	if (!line->operands.count && access("perf.data", F_OK) != 0)
		return error_hint(error_create("there is no perf.data in this folder"),
				  "name a file with -i. `smolder record` prints its report itself, "
				  "and saves a profile only with -f FILE.pb.gz");
	if (!line->operands.count)
		VEC_PUSH(&line->operands, "perf.data");
	const char *format = line->scope == SCOPE_SCRIPT ? "--output=script" : line->format;
	VEC_FOREACH(option, &line->options)
		if (matches_any_word(*option, "-f --file*"))
			format = NULL;
	if (format)
		add_default(line, format);
	return NULL;
}

struct error *show_counts(struct line *line, UNUSED const struct foreign_row *row,
			  UNUSED const char *value)
{
	line->format = "--output=traces";
	add_default(line, "--top-stacks=200");
	add_default(line, "--top-methods=200");
	return NULL;
}

struct error *sort_by_keys(struct line *line, UNUSED const struct foreign_row *row,
			   const char *value)
{
	static const char *const keys[][2] = {
		{"sym symbol overhead", NULL}, {"comm", "--by=thread"},
		{"pid tid", "--threads"},      {"dso", "--lib"},
		{"srcline", "--lines"},	       {"time", "--by=time"}};
	CLEANUP(free) char *list = xstrdup(value);
	for (char *rest = list, *key; (key = strsep(&rest, ","));) {
		size_t i = 0;
		while (i < ARRAY_SIZE(keys) && !matches_any_word(key, keys[i][0]))
			i++;
		if (i == ARRAY_SIZE(keys))
			return error_hint(error_usage("there is no sort key '%s' here", key),
					  "use `--sort comm,dso,sym`, or pid, srcline or time; "
					  "`--by LABEL` groups by any label");
		if (keys[i][1])
			line_add(line, keys[i][1], NULL);
	}
	if (strstr(value, "dso") && !strstr(value, "sym"))
		return error_hint(error_usage("there are no totals by library alone"),
				  "use `--sort %s,sym`, which names the library of each function",
				  value);
	return NULL;
}

// The row's `ours` starts with "--where KEY=".
struct error *select_by_label(struct line *line, const struct foreign_row *row, const char *value)
{
	CLEANUP(vec_free) VEC(char) choices = {0};
	for (const char *at = value; *at; at++) {
		if (strchr("\\^$.|?*+()[]{}", *at))
			VEC_PUSH(&choices, '\\');
		VEC_PUSH(&choices, *at == ',' ? '|' : *at);
	}
	VEC_PUSH(&choices, '\0');
	const char *key = row->ours + strlen("--where ");
	line_add(line, "--where",
		 line_keep(line, "%.*s=~^(%s)$", (int)strcspn(key, "="), key, choices.items));
	return NULL;
}
