// Holds the conditions and translations for the options that say what to record, and of which
// target.
#include "base/alloc.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/capture_options.h"
#include "cli/foreign/values.h"
#include "format/format.h"

#include <ctype.h>
#include <inttypes.h>

#define MIN_INTERVAL_NS (10 * NS_PER_US)

static bool says_record(const struct line *line)
{
	return line->verb && text_equals(line->verb, "record");
}

bool always(UNUSED const struct line *line, UNUSED const char *value)
{
	return true;
}

bool is_not_missing(UNUSED const struct line *line, const char *value)
{
	return *value;
}

bool is_plain_recording(const struct line *line, UNUSED const char *value)
{
	return !line->verb || matches_any_word(line->verb, "record collect");
}

bool is_no_number(UNUSED const struct line *line, const char *value)
{
	return !isdigit((unsigned char)value[*value == '.']);
}

// Where Smolder's option takes a number and none follows, the letter is perf's flag.
bool is_perfs_flag(const struct line *line, const char *value)
{
	return *value && is_no_number(line, value + (*value == '-')) &&
	       (says_record(line) || *value == '-');
}

bool is_no_value(UNUSED const struct line *line, const char *value)
{
	return !*value || (value[0] == '-' && value[1]);
}

bool is_perfs_no_value(const struct line *line, const char *value)
{
	return says_record(line) && is_no_value(line, value);
}

bool is_id_list(UNUSED const struct line *line, const char *value)
{
	return is_numeric(value, ",-");
}

bool is_probably_milliseconds(const struct line *line, const char *value)
{
	return (says_record(line) || line->scope == SCOPE_STAT) && is_numeric(value, "") &&
	       strlen(value) >= 3;
}

bool lacks_signs_of_perf(const struct line *line, UNUSED const char *value)
{
	return !line->verb && !line_has(line, "-- -p* --pid* -F* -a* -ga");
}

bool has_perfs_call_graph(const struct line *line, UNUSED const char *value)
{
	return says_record(line) && line_has(line, "-g -ag -ga --call-graph*");
}

bool is_no_format_but_a_file(UNUSED const struct line *line, const char *value)
{
	const struct format *format;
	return error_discard(format_by_name(value, &format)) &&
	       !error_discard(format_by_path(value, &format));
}

// Appends the process of each thread id in the list, and stops at the first id that does not exist.
// It returns true if all ids exist and at least one is not that of a main thread.
static bool find_processes(const char *list, struct pid_vec *processes)
{
	bool has_thread = false;
	for (const char *at = list; is_numeric(list, ",") && *at; at += *at == ',') {
		long id = strtol(at, (char **)&at, 10);
		pid_t pid = 0;
		if (id > INT32_MAX || error_discard(target_find_process((pid_t)id, &pid)))
			return false;
		has_thread |= pid != id;
		if (!processes->count || processes->items[processes->count - 1] != pid)
			VEC_PUSH(processes, pid);
	}
	return has_thread;
}

bool names_a_thread(UNUSED const struct line *line, const char *value)
{
	CLEANUP(vec_free) struct pid_vec processes = {0};
	return find_processes(value, &processes);
}

bool names_a_main_thread(const struct line *line, const char *value)
{
	return says_record(line) && is_numeric(value, ",") &&
	       !line_has(line, "tid=* --where=tid=*");
}

static void put_event(struct line *line, const char *name, const char *interval)
{
	const char *event = line_keep(line, "%s%s%s", name, interval ? "@" : "", interval ?: "");
	VEC_FOREACH(known, &line->events) {
		if (strcspn(*known, "@") != strlen(name) || !text_starts_with(*known, name))
			continue;
		*known = interval ? event : *known;
		return;
	}
	VEC_PUSH(&line->events, event);
}

// An event that is named twice within one -e is left for the capture to refuse.
struct error *add_events(struct line *line, UNUSED const struct foreign_row *row, const char *value)
{
	bool is_first = !line->events.count;
	CLEANUP(free) char *list = xstrdup(value);
	for (char *rest = list, *text; (text = strsep(&rest, ","));) {
		if (is_first) {
			VEC_PUSH(&line->events, line_keep(line, "%s", text));
			continue;
		}
		const char *name = strsep(&text, "@");
		put_event(line, name, text);
	}
	return NULL;
}

// The row's only spelling names the event. To async-profiler, an interval of 0 is the default, and
// for locks the finest.
struct error *add_event_with_interval(struct line *line, const struct foreign_row *row,
				      const char *value)
{
	const struct event_descriptor *event = event_descriptor_named(row->words + strlen("--"));
	bool is_pid = !*line->next && is_numeric(value, "") && !line->operands.count &&
		      !line_has(line, "-p* --pid* --name* --cgroup* --pod* -a --all");
	if ((is_pid || is_no_value(line, value)) && value == line->next[-1]) {
		line->next--;
		value = NULL;
	}
	uint64_t ns = 0;
	if (value && event->traits & TRAIT_NAMES_LOCK &&
	    !error_discard(duration_parse(value, 1, &ns)) && ns < MIN_INTERVAL_NS)
		value = "10us";
	put_event(line, event->name, value && !text_equals(value, "0") ? value : NULL);
	return NULL;
}

struct error *add_waits(struct line *line, UNUSED const struct foreign_row *row,
			UNUSED const char *value)
{
	if (!line_has(line, "-e* --event*"))
		put_event(line, event_descriptor(EVENT_CPU)->name, NULL);
	put_event(line, event_descriptor(EVENT_OFFCPU)->name, NULL);
	return NULL;
}

struct error *keep_one_mode(struct line *line, const struct foreign_row *row,
			    UNUSED const char *value)
{
	line->mode = row->words;
	return NULL;
}

struct error *finish_events(struct line *line)
{
	if (line->events.count) {
		CLEANUP(free) char *list = text_join(line->events.items, line->events.count, ",");
		line_add(line, "-e", line_keep(line, "%s", list));
	}
	if (!line->mode)
		return NULL;
	bool has_waits = line_has(line, "--requests --slower-than*") ||
			 text_equals(line->verb ?: "", "requests");
	VEC_FOREACH(event, &line->events) {
		CLEANUP(free) char *name = xstrndup(*event, strcspn(*event, "@"));
		has_waits |= event_descriptor_parse(name)->kind == EVENT_KIND_TIMED;
	}
	if (has_waits)
		return error_hint(error_usage("%s cannot be used with events that record waits, "
					      "because every wait is in the kernel",
					      line->mode),
				  "leave it out; --java-only hides the kernel's frames");
	bool user = text_equals(line->mode, "--all-user");
	if (!user && line_has(line, "-I* --include*"))
		return error_hint(
			error_usage("--all-kernel does not go with -I"),
			"save the profile, and select with `smolder convert FILE -I PATTERN`");
	line_add(line, user ? "-X" : "-I", "*_[k]");
	return NULL;
}

// Covers the range with regular expressions whose last digits may be any, such as 12[0-9].
static void add_range(struct line *line, uint64_t low, uint64_t high, struct string_vec *choices)
{
	while (low <= high) {
		uint64_t step = 1;
		int digits = 0;
		for (; low % (10 * step) == 0 && low + 10 * step - 1 <= high; digits++)
			step *= 10;
		VEC_PUSH(choices,
			 digits ? line_keep(line, "%" PRIu64 "[0-9]{%d}", low / step, digits)
				: line_keep(line, "%" PRIu64, low));
		low += step;
	}
}

struct error *filter_threads(struct line *line, UNUSED const struct foreign_row *row,
			     const char *value)
{
	CLEANUP(vec_free) struct string_vec choices = {0};
	CLEANUP(free) char *list = xstrdup(value);
	for (char *rest = list, *last; (last = strsep(&rest, ","));) {
		const char *first = strsep(&last, "-");
		uint64_t low = 0, high = 0;
		struct error *err = count_parse(first, 1, INT32_MAX, &low)
					    ?: count_parse(last ?: first, low, INT32_MAX, &high);
		if (err)
			return error_wrap(err, "bad list of threads '%s'", value);
		add_range(line, low, high, &choices);
	}
	CLEANUP(free) char *all = text_join(choices.items, choices.count, "|");
	line_add(line, "--where", line_keep(line, LABEL_TID "=~^(%s)$", all));
	return NULL;
}

static void add_processes(struct line *line, const struct pid_vec *processes)
{
	VEC_FOREACH(pid, processes)
		line_add(line, "-p", line_keep(line, "%d", *pid));
}

struct error *record_threads(struct line *line, const struct foreign_row *row, const char *value)
{
	CLEANUP(vec_free) struct pid_vec processes = {0};
	if (find_processes(value, &processes))
		add_processes(line, &processes);
	else
		line_add(line, "-p", value);
	line_add(line, "-t", NULL);
	return filter_threads(line, row, value);
}

struct error *record_user(struct line *line, UNUSED const struct foreign_row *row,
			  const char *value)
{
	CLEANUP(vec_free) struct pid_vec processes = {0};
	struct error *err = target_list_user(value, &processes);
	add_processes(line, &processes);
	return err;
}

struct error *use_highest_rate(struct line *line, UNUSED const struct foreign_row *row,
			       UNUSED const char *value)
{
	CLEANUP(free) char *text = file_try_read("/proc/sys/kernel/perf_event_max_sample_rate");
	unsigned long rate = text ? strtoul(text, NULL, 10) : MAX_FREQUENCY;
	line_add(line, "-F", line_keep(line, "%lu", MIN(rate, MAX_FREQUENCY)));
	return NULL;
}
