#include "format/import/perf_line.h"

#include "base/clock.h"

#include <ctype.h>

enum {
	// perf pads a period to 10 columns, and a thread id to 7 at most.
	PERIOD_WIDTH = 10,
	// This many words can come before the time or the event: a name of 15 bytes, and the other
	// fields.
	MAX_LEADING_WORDS = 14,
};

static bool is_number(struct span word)
{
	return span_take_while(&word, char_is_digit).length && !word.length;
}

// perf gives -1 for a task that was exiting.
static bool is_id(struct span word)
{
	return is_number(word) || span_equals(word, "-1");
}

static bool is_cpu(struct span word)
{
	return span_take_prefix(&word, "[") && span_take_suffix(&word, "]") &&
	       (is_number(word) || span_equals(word, "-01"));
}

static bool is_event(struct span word)
{
	return word.length > 1 && span_ends_with(word, ":") && isalnum((uint8_t)*word.at);
}

static bool parse_time(struct span word, uint64_t *ret_ns)
{
	uint64_t seconds, fraction;
	if (!span_take_suffix(&word, ":") ||
	    !span_to_number(span_take_until(&word, '.'), 10, &seconds) || word.length > 9 ||
	    !span_to_number(word, 10, &fraction))
		return false;
	for (size_t digits = word.length; digits < 9; digits++)
		fraction *= 10;
	*ret_ns = seconds * NS_PER_S + fraction;
	return true;
}

static bool parse_ids(struct span word, struct perf_header *header)
{
	const char *slash = span_find_last(word, '/');
	struct span pid = span_between(word.at, slash ? slash : word.at);
	struct span tid = slash ? span_between(slash + 1, span_end(word)) : word;
	if (!is_id(tid) || (slash && !is_id(pid)))
		return false;
	header->pid = pid;
	header->tid = tid;
	return true;
}

// The name may hold spaces and digits, so the fields after it are taken from the right.
static void parse_task(const struct span *words, size_t count, struct perf_header *header)
{
	if (count > 2 && (span_equals(words[count - 1], "U") || span_equals(words[count - 1], "K")))
		count--; // -F +misc
	if (count && is_cpu(words[count - 1]))
		count--;
	if (count && parse_ids(words[count - 1], header))
		count--;
	if (count)
		header->comm = span_between(words[0].at, span_end(words[count - 1]));
}

static void parse_after_time(struct span rest, struct perf_header *header)
{
	header->rest = rest;
	struct span word = span_take_word(&rest);
	bool has_period = is_number(word);
	struct span after = rest, event = has_period ? span_take_word(&after) : word;
	if (is_event(event) || span_starts_with(event, "PERF_RECORD_")) {
		span_take_suffix(&event, ":");
		header->event = event;
		header->rest = after;
	}
	if (has_period && (header->event.length || !rest.length)) {
		span_to_number(word, 10, &header->period);
		header->rest = after;
	}
	header->rest = span_trim(header->rest);
}

// Without a time between them, only the padding tells "NAME TID PERIOD" from "NAME 2 TID".
static bool ends_in_period(const struct span *words, size_t count)
{
	if (count < 2 || !is_number(words[count - 1]))
		return false;
	struct span before = words[count - 2];
	struct perf_header ids = {0};
	return is_cpu(before) || (parse_ids(before, &ids) && ids.pid.length) ||
	       span_end(words[count - 1]) - span_end(before) > PERIOD_WIDTH;
}

bool perf_header_parse(struct span line, struct perf_header *ret)
{
	struct span none = {line.at, 0}, words[MAX_LEADING_WORDS], rest = line;
	*ret = (struct perf_header){none, none, none, none, none};
	size_t count = 0;
	for (; count < MAX_LEADING_WORDS && rest.length; count++) {
		words[count] = span_take_word(&rest);
		if (parse_time(words[count], &ret->time_ns)) {
			parse_task(words, count, ret);
			parse_after_time(rest, ret);
			ret->certain = ret->tid.length && ret->event.length;
			return true;
		}
	}
	for (size_t i = 1; i < count; i++) {
		if (!is_event(words[i]))
			continue;
		bool has_period = ends_in_period(words, i);
		parse_task(words, i - has_period, ret);
		if (!ret->tid.length && i + 1 < count)
			continue;
		if (has_period)
			span_to_number(words[i - 1], 10, &ret->period);
		ret->event = (struct span){words[i].at, words[i].length - 1};
		ret->rest = span_trim(span_between(span_end(words[i]), span_end(line)));
		return true;
	}
	// -F comm,tid,ip,sym
	parse_task(words, count, ret);
	return !rest.length && ret->tid.length && ret->comm.length;
}

// A path may hold brackets of its own, as in (/lib/libc.so (deleted)).
static struct span take_dso(struct span *line)
{
	struct span rest = *line, none = {line->at, 0};
	if (!span_take_suffix(&rest, ")"))
		return none;
	const char *end = span_end(rest);
	for (size_t depth = 1; depth;) {
		const char *open = span_find_last(rest, '(');
		if (!open)
			return none;
		depth--;
		for (const char *at = open; (at = memchr(at + 1, ')', span_end(rest) - at - 1));)
			depth++;
		rest.length = open - rest.at;
	}
	const char *start = span_end(rest) + 1;
	if (!span_take_last_while(&rest, char_is_blank).length)
		return none;
	*line = rest;
	return span_between(start, end);
}

bool perf_frame_parse(struct span line, struct perf_frame *ret)
{
	ret->address = span_take_while(&line, char_is_hex);
	if (!ret->address.length || (line.length && !char_is_blank(*line.at)))
		return false;
	ret->dso = take_dso(&line);
	span_take_while(&line, char_is_blank);
	struct span symbol = line;
	span_take_last_while(&symbol, char_is_hex);
	ret->symbol = span_take_suffix(&symbol, "+0x") ? symbol : line;
	return true;
}
