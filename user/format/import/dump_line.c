#include "format/import/dump_line.h"

#include "format/import/dump_samples.h"

// Returns what follows the first `text` in the span, or an empty span if `text` is not there.
static struct span after(struct span span, const char *text)
{
	const char *found = span_find(span, text);
	return span_between(found ? found + strlen(text) : span_end(span), span_end(span));
}

// Splits the text after an opening quote. Quotes in a name are not escaped, so the last one counts.
static bool split_name(struct span text, struct span *name, struct span *rest)
{
	const char *quote = span_find_last(text, '"');
	if (!quote)
		return false;
	*name = span_between(text.at, quote);
	*rest = span_between(quote + 1, span_end(text));
	return true;
}

// ThreadInfo.toString: "name" daemon prio=5 Id=14 BLOCKED on Lock@1f owned by "other" Id=1
// A logger's prefix, or the punctuation of a list, may come before it.
static bool parse_thread_info(struct span line, struct dump_header *ret)
{
	span_take_until(&line, '"');
	for (struct span rest = line; rest.length;) {
		struct span before = span_take_until(&rest, '"'), fields = rest;
		span_take_prefix(&fields, " daemon");
		if (span_take_prefix(&fields, " prio="))
			span_take_while(&fields, char_is_digit);
		if (!span_take_prefix(&fields, " Id=") ||
		    !span_take_while(&fields, char_is_digit).length)
			continue;
		span_take_prefix(&fields, " in"); // as the JDK's FullThreadDump demo has it
		struct span state = span_take_word(&fields);
		if (!dump_is_state(state))
			continue;
		ret->name = span_between(line.at, span_end(before));
		ret->state = dump_parse_state(state);
		return true;
	}
	return false;
}

static uint64_t parse_tid(struct span fields)
{
	struct span nid = after(fields, "nid=");
	unsigned base = span_take_prefix(&nid, "0x") ? 16 : 10; // decimal since JDK 19
	uint64_t tid = 0;
	if (span_to_number(span_take_word(&nid), base, &tid))
		return tid;
	// A carrier has no nid, but like every thread since JDK 19 it has "#23 [5582]".
	fields = after(fields, " [");
	span_to_number(span_take_until(&fields, ']'), 10, &tid);
	return tid;
}

// HotSpot: "name" #1 prio=5 tid=0x7f12 nid=0x2a runnable
// VisualVM and Spring Boot: "name" - Thread t@1
static bool parse_quoted(struct span line, struct dump_header *ret)
{
	struct span rest;
	if (!span_take_prefix(&line, "\"") || !split_name(line, &ret->name, &rest))
		return false;
	// The report of a deadlock repeats some stacks, under a header that is only "name":.
	if (!span_find(rest, "prio=") && !span_find(rest, "id=") && !span_find(rest, "Id=") &&
	    !span_starts_with(span_trim(rest), "- Thread t@"))
		return false;
	ret->tid = parse_tid(rest);
	ret->state = dump_parse_state(rest);
	ret->from_vm = span_find(rest, "tid=");
	return true;
}

// Thread.dump_to_file: #22 "name" virtual RUNNABLE 2026-03-06T10:00:00.5Z
// JDK 21 gives neither the state nor the time.
static bool parse_numbered(struct span line, struct dump_header *ret)
{
	if (!span_take_prefix(&line, "#") || !span_take_while(&line, char_is_digit).length)
		return false;
	line = span_trim(line);
	struct span rest;
	if (!span_take_prefix(&line, "\"") || !split_name(line, &ret->name, &rest))
		return false;
	ret->is_virtual = span_starts_with(span_trim(rest), "virtual");
	ret->state = dump_parse_state(rest);
	ret->frames = DUMP_FRAMES_BARE;
	return true;
}

// JConsole: Name: main
static bool parse_jconsole(struct span line, struct dump_header *ret)
{
	if (!span_take_prefix(&line, "Name:"))
		return false;
	ret->name = span_trim(line);
	ret->frames = DUMP_FRAMES_BARE;
	ret->needs_state = true;
	return true;
}

// Mission Control can copy each row as a CSV field.
static struct span without_quotes(struct span line)
{
	struct span inner = line;
	bool quoted = span_take_prefix(&inner, "\"") && span_take_suffix(&inner, "\"");
	return quoted ? span_trim(inner) : line;
}

// Mission Control: main [1] (RUNNABLE)
static bool parse_mission_control(struct span line, struct dump_header *ret)
{
	line = without_quotes(line);
	const char *bracket = span_take_suffix(&line, ")") ? span_find_last(line, '(') : NULL;
	if (!bracket)
		return false;
	struct span state = span_between(bracket + 1, span_end(line));
	line = span_between(line.at, bracket);
	if (!dump_is_state(state) || !span_take_suffix(&line, "] ") ||
	    !span_take_last_while(&line, char_is_digit).length || !span_take_suffix(&line, "["))
		return false;
	ret->name = span_trim(line);
	ret->state = dump_parse_state(state);
	ret->frames = DUMP_FRAMES_LINE;
	return true;
}

// jstack -F of JDK 8: Thread 4107: (state = BLOCKED)
// That state is the VM's, in which every kind of wait is BLOCKED.
static bool parse_forced(struct span line, struct dump_header *ret)
{
	if (!span_take_prefix(&line, "Thread ") ||
	    !span_to_number(span_take_until(&line, ':'), 10, &ret->tid) ||
	    !span_take_prefix(&line, " (state = "))
		return false;
	ret->state = span_starts_with(line, "IN_") ? STATE_RUNNING : STATE_OTHER;
	return true;
}

bool dump_header_parse(struct span line, struct dump_header *ret)
{
	static bool (*const layouts[])(struct span, struct dump_header *) = {
		parse_numbered,	       parse_jconsole, parse_thread_info,
		parse_mission_control, parse_quoted,   parse_forced,
	};
	for (size_t i = 0; i < ARRAY_SIZE(layouts); i++) {
		*ret = (struct dump_header){.name = {line.at, 0}, .state = STATE_OTHER};
		if (layouts[i](line, ret))
			return true;
	}
	return false;
}

static uint64_t leading_number(struct span text)
{
	uint64_t number = 0;
	span_to_number(span_take_while(&text, char_is_digit), 10, &number);
	return number;
}

// jhsdb and jstack -F: - pkg.Class.method(long) @bci=2, line=12 (Interpreted frame)
static bool parse_debugger_frame(struct span line, struct dump_frame *ret)
{
	if (!span_take_prefix(&line, "- ") || !span_find(line, " @bci="))
		return false;
	ret->method = span_take_until(&line, '(');
	ret->line = leading_number(after(line, ", line="));
	return true;
}

static bool parse_mission_control_frame(struct span line, struct dump_frame *ret)
{
	line = without_quotes(line);
	const char *end = span_find(line, " line: ");
	if (!end)
		return false;
	ret->method = span_between(line.at, end);
	ret->line = leading_number(after(line, " line: "));
	return span_find(ret->method, ".");
}

// Where frames have no "at", only the shape of the line tells a frame from a log line that ends in
// a bracket.
static bool is_bare_element(struct span line)
{
	struct span method = span_take_until(&line, '(');
	return span_find(method, ".") && !span_find(method, ":") && !span_ends_with(method, " ") &&
	       *method.at != '#';
}

bool dump_frame_parse(struct span line, enum dump_frames frames, struct dump_frame *ret)
{
	*ret = (struct dump_frame){0};
	if (frames == DUMP_FRAMES_LINE)
		return parse_mission_control_frame(line, ret);
	if (*line.at == '-')
		return parse_debugger_frame(line, ret);
	if (!span_ends_with(line, ")") || !span_find(line, "("))
		return false;
	struct span rest = line;
	bool at = span_equals(span_take_word(&rest), "at");
	ret->element = at ? span_trim(rest) : line;
	return at || (frames == DUMP_FRAMES_BARE && is_bare_element(line));
}
