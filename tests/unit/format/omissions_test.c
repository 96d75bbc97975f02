// No reader drops or reinterprets a part of its input without saying so.
#include "base/protobuf.h"
#include "format/pprof/fields.h"
#include "jfr_sketch.h"

static void add_events(struct byte_vec *chunk, uint64_t type, uint64_t value, size_t count)
{
	for (struct byte_vec event = {0}; count; count--) {
		JFR_PUT_NUMBERS(&event, type, value);
		jfr_sketch_add(chunk, &event);
	}
}

// Its one stack has the id 1, and is truncated.
static struct blob recording(size_t sample_count)
{
	struct byte_vec chunk = jfr_sketch_start(), event = {0};
	JFR_PUT_NUMBERS(&event, JFR_CHECKPOINT_EVENT, 0, 0, 0, 0, 1, SKETCH_STACK, 1, 1, 1);
	jfr_sketch_add(&chunk, &event);
	add_events(&chunk, SKETCH_EXECUTION, 1, sample_count);
	add_events(&chunk, SKETCH_SLEEP, 1, 600);
	add_events(&chunk, SKETCH_SLEEP, 0, 7);
	add_events(&chunk, SKETCH_DATA_LOSS, 4096, 1);
	return jfr_sketch_finish(chunk, chunk.count);
}

Test(omissions, jfr_events_with_stacks_are_counted_over_all_chunks)
{
	char *warnings = warnings_of(blob_import(blob_join(recording(2), recording(3))));
	expect_contains(warnings, "have stacks, but are not read: 1,200 jdk.ThreadSleep\n");
	expect_contains(warnings, "dropped 8 KiB of events");
	expect_contains(warnings, "CPU times assume 20 ms");
}

Test(omissions, a_recording_of_only_such_events_names_them)
{
	struct profile *profile;
	expect_error(blob_try_import(recording(0), &profile), "600 jdk.ThreadSleep");
}

Test(omissions, the_advice_on_truncated_stacks_names_the_limit_that_cut_them)
{
	struct blob file = recording(2);
	struct blob saved = blob_export(blob_import(file), "pprof", NULL);
	char *text = blob_export(blob_import(saved), "text", NULL).data;
	expect_contains(text, "stackdepth");
	expect_lacks(text, "raise -j");

	CLEANUP(profile_destroy) struct profile *own = profile_create(RESOLUTION_NONE);
	assert_ok(import_memory("own", file.data, file.size,
				&(struct import_options){.is_own_recording = true}, own));
	expect_contains(blob_export(own, "text", NULL).data, "raise -j");
	expect_lacks(warnings_of(own), "jdk.ThreadSleep");
}

Test(omissions, folded_counts_that_look_like_time_get_a_warning)
{
	expect_contains(warnings_of(blob_import(blob_of("a;b 400000000\na;c 100000000\n"))),
			"look like nanoseconds (500 ms in all)");
	cr_expect_str_empty(warnings_of(blob_import(blob_of("a;b 4000000\na;c 1000000\n"))));
}

Test(omissions, java_names_as_perf_inject_spells_them)
{
	static const char *const cases[][2] = {
		{"shop.Tax.rate(java.util.List, int[])", "shop/Tax.rate(Ljava/util/List|[I)_[j]"},
		{"shop.Tax$Rule<init>(long)", "shop/Tax$Rule.<init>(J)V_[j]"},
		{"Tax<clinit>()", "Tax.<clinit>()V_[j]"},
		{"shop.Tax$$Lambda$7.0x00007f12.run()", "shop/Tax$$Lambda.run()_[j]"},
		{"Lshop/Tax;rate(I)J", "shop/Tax.rate(I)J_[j]"},
		{"StubRoutines (2)", "StubRoutines (2)"},
		{"JS:*rate tax.js:1(x)", "JS:*rate tax.js:1(x)"},
	};
	struct view view = {.annotate = true, .signatures = true};
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		char *text = format("java 9 1.0: cycles:\n\tc0 %s+0x4 (/j/jitted-9-1.so)\n\n",
				    cases[i][0]);
		char *got = blob_export(blob_import(blob_of(text)), "collapsed", &view).data;
		cr_expect_str_eq(got, format("%s 1\n", cases[i][1]), "%s", got);
	}
}

Test(omissions, the_text_formats_of_pprof_are_named_and_refused)
{
	static const char *const cases[][2] = {
		{"--- contentionz 1 ---\ndiscarded samples = 0\n  7340032  4 @ 0x4a10 0x4b20\n",
		 "legacy text"},
		{"discarded samples = 0\n  7340032  4 @ 0x4a10 0x4b20\n", "legacy text"},
		{"goroutine profile: total 4\n4 @ 0x4a10\n", "pprof -proto"},
		{"PeriodType: cpu nanoseconds\nPeriod: 10000000\n", "report that pprof printed"},
	};
	struct profile *profile;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		expect_error(blob_try_import(blob_of(cases[i][0]), &profile), cases[i][1]);
}

Test(omissions, bpftrace_entries_with_odd_names_or_without_an_end)
{
	struct profile *profile =
		blob_import(blob_of("@[\n  lost+1\n@[\n  f[abi:cxx11]::g+4\n  main+8\n]: 3\n"));
	cr_expect_str_eq(collapsed_of(profile), "main;f[abi:cxx11]::g 3\n");
	expect_contains(warnings_of(profile), "1 line, from line 1");
}

// One sample of 5, with the numeric label "queue", for each of `type_count` types named "delay".
static struct blob foreign_pprof(const char *unit, size_t type_count)
{
	const char *const strings[] = {"", "delay", unit, "queue", "runtime.*"};
	struct byte_vec out = {0};
	for (size_t i = 0; i < type_count; i++)
		protobuf_bytes(&out, PROFILE_SAMPLE_TYPE, "\x08\x01\x10\x02", 4);
	size_t sample = protobuf_begin(&out, PROFILE_SAMPLE);
	for (size_t i = 0; i < type_count; i++)
		protobuf_number(&out, SAMPLE_VALUE, 5);
	protobuf_bytes(&out, SAMPLE_LABEL, "\x08\x03\x18\x09", 4);
	protobuf_end(&out, sample);
	for (size_t i = 0; i < ARRAY_SIZE(strings); i++)
		protobuf_string(&out, PROFILE_STRING, strings[i]);
	protobuf_number(&out, PROFILE_DROP_FRAMES, 4);
	return blob_keep((struct blob){(char *)out.items, out.count});
}

Test(omissions, what_a_foreign_pprof_loses)
{
	char *warnings = warnings_of(blob_import(foreign_pprof("jiffies", 1)));
	expect_contains(warnings, "the unit 'jiffies' of 'delay' is unknown");
	expect_contains(warnings, "numeric labels, such as 'queue'");
	expect_contains(warnings, "frames to be dropped");
	cr_expect_eq(blob_import(foreign_pprof("ms", 1))->samples.items[0].weight, 5000000);
	struct profile *profile;
	expect_error(blob_try_import(foreign_pprof("ms", 2), &profile), "both the event 'lock'");
}
