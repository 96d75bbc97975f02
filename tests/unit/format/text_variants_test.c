// Every text format must give the same profile, however an editor, a shell or a log has changed its
// layout.
#include "base/text.h"
#include "support/formats.h"

#include <iconv.h>

static const char *const samples[] = {
	"fuzz/perf_script/server.txt",
	"fuzz/folded/server.folded",
	"fuzz/bpftrace/server.txt",
	"fuzz/thread_dump/server.txt",
};

static void expect_same(struct blob (*change)(struct blob), bool may_warn)
{
	for (size_t i = 0; i < ARRAY_SIZE(samples); i++) {
		struct blob plain = blob_load(samples[i]);
		struct profile *expected = blob_import(plain), *got = blob_import(change(plain));
		struct view view = {.threads = true, .annotate = true, .lines = true};
		cr_expect_str_eq(blob_export(got, "collapsed", &view).data,
				 blob_export(expected, "collapsed", &view).data, "%s:\n%s",
				 samples[i], collapsed_of(got));
		cr_expect_eq(count_samples(got), count_samples(expected), "%s", samples[i]);
		cr_expect(may_warn || !got->warnings.count, "%s: %s", samples[i], warnings_of(got));
	}
}

#define VARIANT(name, may_warn) \
	static struct blob name(struct blob text); \
	Test(text_variants, name) \
	{ \
		expect_same(name, may_warn); \
	} \
	static struct blob name(struct blob text)

VARIANT(crlf, false)
{
	return blob_replace(text, "\n", "\r\n");
}

VARIANT(byte_order_mark, false)
{
	return blob_join(blob_of("\xef\xbb\xbf"), text);
}

static struct blob encode(struct blob text, const char *encoding)
{
	text = byte_order_mark(crlf(text));
	size_t room = 2 * text.size;
	struct blob wide = blob_keep((struct blob){calloc(room + 1, 1), room});
	char *out = wide.data;
	iconv_t converter = iconv_open(encoding, "UTF-8");
	cr_assert_eq(iconv(converter, &text.data, &text.size, &out, &room), 0);
	iconv_close(converter);
	wide.size -= room;
	return wide;
}

VARIANT(utf16_from_powershell, false)
{
	return encode(text, "UTF-16LE");
}

VARIANT(gzipped_big_endian_utf16, false)
{
	return blob_gzip(encode(text, "UTF-16BE"));
}

VARIANT(spaces_for_tabs, false)
{
	return blob_replace(text, "\t", "        ");
}

// For indentation, and before each count.
VARIANT(tabs_for_spaces, false)
{
	text = blob_replace(text, "\n    ", "\n\t");
	for (char *end = text.data; (end = strchr(end + 1, '\n'));) {
		char *at = end - 1;
		while (*at >= '0' && *at <= '9')
			at--;
		if (*at == ' ')
			*at = '\t';
	}
	return text;
}

VARIANT(blank_lines_everywhere, false)
{
	return blob_join(blob_of("\n \n"), blob_replace(text, "\n", "\n\n"));
}

VARIANT(no_blank_lines, false)
{
	return blob_replace(text, "\n\n", "\n");
}

VARIANT(a_title_above, true)
{
	return blob_join(blob_of("Load test 3\n===========\n\n"), text);
}

VARIANT(log_lines_above, true)
{
	return blob_join(blob_of("2026-03-06 09:59:58 INFO profiling pid 4100\n"
				 "[ perf record: Woken up 1 times to write data ]\n"
				 "Warning: lost samples: 0\n"),
			 text);
}

VARIANT(no_final_newline, false)
{
	while (text.data[text.size - 1] == '\n')
		text.size--;
	return text;
}

// Only folded stacks and bpftrace's maps have counts.
VARIANT(fractional_counts, false)
{
	if (strstr(text.data, "\n@"))
		return blob_replace(text, "]: 30\n", "]: 30.0\n");
	return strstr(text.data, "_[k] 20") ? blob_replace(text, "\n", ".00\n") : text;
}
