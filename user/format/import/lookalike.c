#include "format/import/lookalike.h"

#define READABLE \
	"Smolder reads perf script text, perf.data, folded stacks, bpftrace maps, JFR, pprof, " \
	"thread dumps, SJK's files and heap dumps"
#define SAVE "save a profile with -f FILE.pb.gz to convert it later"
#define DRAWN "a drawing cannot be read back; " SAVE

struct lookalike {
	const char *text, *what, *hint;
};

static const struct lookalike by_magic[] = {
	{"\177ELF", "an executable or a core dump", "to profile a program: smolder -- PROGRAM"},
	{"PK\3\4", "a zip or jar archive", "unpack it first"},
	{"\x28\xb5\x2f\xfd", "zstd data", "pipe it in: zstdcat FILE | smolder convert -"},
	{"\3757zXZ", "xz data", "pipe it in: xzcat FILE | smolder convert -"},
	{"BZh91AY", "bzip2 data", "pipe it in: bzcat FILE | smolder convert -"},
	{"\x1f\x8b", "data that was gzipped twice", "pipe it in: zcat FILE | smolder convert -"},
	{"JAVA PROFILE 1.0.3", "a heap dump of Android", "Smolder reads the heap dumps of HotSpot"},
	{"\xca\xfe\xba\xbe", "a Java class file", READABLE},
	{"SQLite format 3", "an SQLite database",
	 "for an agent's store: smolder query --store DIR"},
	{"\x89PNG", "a PNG image", DRAWN},
	{"\xff\xd8\xff", "a JPEG image", DRAWN},
	{"%PDF-", "a PDF document", DRAWN},
	{"<?xml", "an SVG image or other XML", DRAWN},
	{"<svg", "an SVG image", DRAWN},
	{"<!DOCTYPE", "an HTML page", DRAWN},
	{"<!doctype", "an HTML page", DRAWN},
	{"<html", "an HTML page", DRAWN},
	{"#!/", "a script", READABLE},
};

static const struct lookalike by_content[] = {
	{"speedscope.app", "a speedscope file", SAVE},
	{"Hottest methods", "Smolder's text summary", SAVE},
	{"jdk.ExecutionSample", "the output of `jfr print`", "give the .jfr file itself"},
	{"# Overhead", "the output of `perf report`",
	 "give perf.data, or what `perf script` prints"},
	{"# captured on", "`perf script` output without samples",
	 "record with `perf record -g` while the program is busy"},
	{"Attaching ", "bpftrace output without a map of stacks",
	 "try @[kstack, ustack] = count()"},
	{"--- Execution profile ---", "async-profiler's text summary",
	 "run async-profiler with -o collapsed or -o jfr"},
	{"\tat ", "a Java stack trace, without the thread headers of a dump",
	 "take a dump with `jcmd PID Thread.print`"},
};

static struct error *looks_like(const char *what, const char *hint)
{
	return error_hint(error_create("it looks like %s, not a profile that can be read", what),
			  "%s", hint);
}

static bool is_count_char(char c)
{
	return char_is_digit(c) || char_is_blank(c) || c == ':' || c == '[' || c == ']';
}

// Before protocol buffers, pprof read text with a title and lines such as "120 3 @ 0x4a 0x4b".
static bool is_legacy_pprof_line(struct span line)
{
	static const char *const titles[] = {
		"heap profile: ", "goroutine profile: ", "threadcreate profile: ",
		"--- contention", "--- mutex:",		 "--- heapz",
		"--- threadz",	  "--- growthz",	 "heap_v2/",
	};
	for (size_t i = 0; i < ARRAY_SIZE(titles); i++)
		if (span_starts_with(line, titles[i]))
			return true;
	return span_take_while(&line, is_count_char).length && span_starts_with(line, "@ 0x");
}

// pprof's text has lines that end in numbers, which would pass for perf's headers or for stacks.
static struct error *find_pprof_text(struct span head)
{
	span_take_prefix(&head, "\xef\xbb\xbf");
	for (int i = 0; i < 20 && head.length; i++) {
		struct span line = span_trim(span_take_until(&head, '\n'));
		if (is_legacy_pprof_line(line))
			return looks_like(
				"pprof's legacy text format",
				"convert it first: go tool pprof -proto PROGRAM FILE >out.pb.gz");
		if (span_starts_with(line, "PeriodType: ") ||
		    span_starts_with(line, "Showing nodes accounting for ") ||
		    span_starts_with(line, "-----------+---"))
			return looks_like("a report that pprof printed", "give the profile itself");
	}
	return NULL;
}

struct error *lookalike_by_magic(struct span head)
{
	for (size_t i = 0; i < ARRAY_SIZE(by_magic); i++)
		if (span_starts_with(head, by_magic[i].text))
			return looks_like(by_magic[i].what, by_magic[i].hint);
	if (head.length > 262 && memcmp(head.at + 257, "ustar", 5) == 0)
		return looks_like("a tar archive", "unpack it first");
	return lookalike_is_binary(head) ? NULL : find_pprof_text(head);
}

bool lookalike_is_binary(struct span head)
{
	// A name may hold a few control characters.
	size_t size = MIN(head.length, 4096), controls = 0;
	for (size_t i = 0; i < size; i++)
		controls += (uint8_t)head.at[i] < ' ' && head.at[i] != '\n' &&
			    !char_is_blank(head.at[i]);
	return controls > 8 && controls > size / 16;
}

struct error *lookalike_describe(struct span head)
{
	if (head.length > 4 && !head.at[0] != !head.at[1] && !head.at[0] == !head.at[2] &&
	    !head.at[1] == !head.at[3])
		return looks_like("UTF-16 text without a byte-order mark",
				  "pipe it in through `iconv -f UTF-16LE -t UTF-8`");
	if (*head.at == '\n' && span_find(head, "\n\7smolder")) // the name of the scope
		return looks_like("OTLP", SAVE);
	if (lookalike_is_binary(head))
		return looks_like("binary data", READABLE);
	for (size_t i = 0; i < ARRAY_SIZE(by_content); i++)
		if (span_find(head, by_content[i].text))
			return looks_like(by_content[i].what, by_content[i].hint);

	struct span line = {"", 0};
	while (head.length && !line.length)
		line = span_trim(span_take_until(&head, '\n'));
	if (!line.length)
		return error_create("it holds only blank lines");
	if (*line.at == '{' || span_starts_with(line, "[{") || span_equals(line, "["))
		return looks_like("JSON", READABLE);
	line.length = MIN(line.length, 60);
	return error_hint(error_create("it looks like plain text, not a profile: it starts '%.*s'",
				       SPAN_ARGUMENTS(line)),
			  READABLE);
}
