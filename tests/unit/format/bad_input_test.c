// Tests files that are cut off, are not profiles, or are beyond the limits.
#include "format/import/importer.h"
#include "support/child.h"
#include "support/formats.h"

static struct error *refusal(struct blob blob)
{
	struct profile *profile;
	return blob_try_import(blob, &profile);
}

static struct blob repeat(const char *text, size_t times)
{
	struct blob blob = {calloc(times * strlen(text) + 1, 1), times * strlen(text)};
	for (char *at = blob.data; times; times--)
		at = stpcpy(at, text);
	return blob_keep(blob);
}

Test(cut_off, text_gives_the_whole_samples_and_the_line)
{
	static const struct {
		const char *path, *cut_after, *position;
		uint64_t samples;
	} cases[] = {
		{"fuzz/perf_script/server.txt", "7f31c1200900 [unkn", "at line 13", 1},
		{"fuzz/perf_script/server.txt", "page-faults:u: \n", "at line 16", 2},
		{"fuzz/folded/server.folded", "java;start_thr", "at line 3", 65},
		{"fuzz/bpftrace/server.txt", "Cart::tot", "at line 13", 30},
		{"fuzz/thread_dump/server.txt", "shop.Main$$Lam", "at line 15", 1},
		{"fuzz/thread_dump/server.txt", "(Cart.java:18)\n", "at line 13", 1},
	};
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct blob text = blob_load(cases[i].path);
		text.size = strstr(text.data, cases[i].cut_after) + strlen(cases[i].cut_after) -
			    text.data;
		struct profile *profile = blob_import(text);
		cr_expect_eq(count_samples(profile), cases[i].samples, "%s", cases[i].cut_after);
		expect_contains(warnings_of(profile), format("cut off %s", cases[i].position));
	}
}

// Each prefix of the file must be refused, or give a warning and no fewer samples than a shorter
// prefix.
static void check_prefixes(struct blob whole, size_t step)
{
	uint64_t all = count_samples(blob_import(whole)), most = 0;
	bool partial = false;
	for (size_t size = 0; size < whole.size; size += step) {
		CLEANUP(profile_destroy) struct profile *profile = profile_create(RESOLUTION_NONE);
		if (error_discard(import_memory("input", whole.data, size, NULL, profile))) {
			cr_assert_eq(most, 0, "%zu bytes are refused, but fewer were not", size);
			continue;
		}
		uint64_t count = count_samples(profile);
		cr_assert(count >= MAX(most, 1) && count <= all, "%zu bytes", size);
		cr_assert(strstr(warnings_of(profile), "cut off at byte"), "%zu bytes: %s", size,
			  warnings_of(profile));
		most = count;
		partial |= count < all;
	}
	cr_expect(partial && most >= all * 3 / 4);
}

Test(cut_off, gzipped_text)
{
	struct profile *profile = random_rich_profile(1);
	check_prefixes(blob_gzip(blob_export(profile, "collapsed", NULL)), 1);
}

Test(cut_off, pprof)
{
	check_prefixes(blob_export(random_rich_profile(2), "pprof", NULL), 3);
	check_prefixes(blob_load("fuzz/pprof/server.pb"), 1);
}

Test(cut_off, jfr)
{
	struct blob chunk = blob_export(random_rich_profile(3), "jfr", NULL);
	check_prefixes(chunk, 7);
	struct blob two = blob_join(chunk, chunk);
	two.size = chunk.size + 100;
	struct profile *profile = blob_import(two);
	cr_expect_str_eq(collapsed_of(profile), collapsed_of(blob_import(chunk)));
	expect_contains(warnings_of(profile), format("cut off at byte %zu", two.size));
}

Test(no_profile, the_error_says_what_it_looks_like)
{
	static const char *const cases[][2] = {
		{"", "it is empty"},
		{"\n  \r\n", "only blank lines"},
		{"\177ELF\2\1\1", "an executable"},
		{"PK\3\4", "zip or jar"},
		{"\x28\xb5\x2f\xfd", "zstdcat"},
		{"JAVA PROFILE 1.0.3", "heap dump of Android"},
		{"<?xml version=\"1.0\"?>\n<svg>", "SVG"},
		{"{\n \"name\": \"shop\",\n \"port\": 80\n}\n", "JSON"},
		{"{\"a\":1}", "JSON"},
		{"name,count\nshop,3\n", "it starts 'name,count'"},
		{"Dear all,\nthe server was slow at 10\n", "plain text"},
		{"# Overhead  Command\n    50.00%  java  [.] main\n", "perf report"},
		{"# captured on    : Fri Mar  6 10:00:00 2026\n", "without samples"},
		{"Attaching 1 probe...\n", "without a map"},
		{"java.io.IOException\n\tat shop.Main.main(Main.java:9)\n", "a Java stack trace"},
		{"a;b 1\ra;c 2\r", "carriage return"},
		{"a;b 0\n", "holds no samples"},
		{"PERFILE2", "perf script -i"},
	};
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		expect_error(refusal(blob_of(cases[i][0])), cases[i][1]);
}

Test(no_profile, nor_are_the_outputs_that_cannot_be_read_back)
{
	static const char *const cases[][2] = {
		{"svg", "SVG"},	  {"html", "HTML"},    {"speedscope", "speedscope"},
		{"otlp", "OTLP"}, {"text", "summary"},
	};
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		expect_error(refusal(blob_export(random_rich_profile(1), cases[i][0], NULL)),
			     cases[i][1]);
}

Test(no_profile, nor_are_random_bytes)
{
	for (uint64_t seed = 1; seed <= 200; seed++) {
		uint64_t state = seed, noise[512];
		for (size_t i = 0; i < ARRAY_SIZE(noise); i++)
			noise[i] = random_next(&state);
		expect_error(refusal((struct blob){(char *)noise, sizeof(noise)}), "binary data");
	}
}

Test(limits, depth)
{
	struct profile *profile =
		blob_import(blob_join(repeat("f;", IMPORT_MAX_DEPTH - 1), blob_of("g 1\n")));
	cr_expect_eq(profile_stack(profile, profile->samples.items[0].stack).depth,
		     IMPORT_MAX_DEPTH);
	static const char *const cases[][3] = {
		{"", "f;", "g 1\n"},
		{"dd 9 1.0: cycles:\n", "\t401136 f (/bin/dd)\n", ""},
		{"@[\n", "  f+1\n", "]: 1\n"},
		{"\"main\" #1 tid=0x1 nid=0x2\n", "\tat A.f(A.java:1)\n", ""},
	};
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct blob frames = repeat(cases[i][1], IMPORT_MAX_DEPTH + 1);
		expect_error(
			refusal(blob_of(format("%s%s%s", cases[i][0], frames.data, cases[i][2]))),
			"deeper than the limit of 65,536");
	}
}

Test(limits, line_length)
{
	struct blob line = repeat("abcdefgh", INPUT_MAX_LINE_SIZE / 8 + 1);
	expect_error(refusal(line), "line 1 is longer than the limit of 16 MiB");
	expect_error(refusal(blob_join(blob_of("a;b 1\n"), line)), "line 2 is longer");
}

// The members of a gzip file add up, here to a gibibyte.
Test(limits, a_gzip_bomb_is_refused_near_its_start)
{
	run_ok("echo 'a;b 1' | gzip >bomb; printf '#%%04194304dx\\n' 0 | gzip -9 >member; "
	       "for i in $(seq 256); do echo member; done | xargs cat >>bomb");
	CLEANUP(profile_destroy) struct profile *profile = profile_create(RESOLUTION_NONE);
	expect_error(import_file(temp_path("bomb"), NULL, profile),
		     "unpacks to over 400 times its size");
}
