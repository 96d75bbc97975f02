// Tests levels in the outputs, in round trips, and in comparisons.
#include "format/inputs.h"
#include "format/text/sections.h"
#include "support/formats.h"
#include "support/sketch.h"

#define PROCESS "pid=7,process=java"

static struct profile *reading(uint64_t malloc_kib, const char *labels)
{
	return SKETCH(
		{"Java heap;Java heap used", 61440, labels, "rss"},
		{"malloc;malloc in use", malloc_kib, labels, "rss"},
		{"code cache", 10, labels, "rss"},
		{"byte[]_[c]", 51200, labels, "heap", .objects = 1200},
		{"Order_[c]", 10240, labels, "heap", .objects = 300000},
		{"Tiny_[c]", 1, labels, "heap", .objects = 4},
		{"[static];Shop.ORDERS;Order_[c]", 10240, labels, "retained", .objects = 300000});
}

static const char *save(const struct profile *profile, const char *format_name, const char *name)
{
	struct blob blob = blob_export(profile, format_name, NULL);
	CLEANUP(fclose) FILE *file = fopen(temp_path(name), "we");
	fwrite(blob.data, 1, blob.size, file);
	return temp_path(name);
}

Test(levels, text_gives_sizes_and_objects_and_neither_samples_nor_rates)
{
	CLEANUP(profile_destroy) struct profile *profile = reading(40960, PROCESS);
	const char *text = sketch_write(profile, "text", "--classify");
	expect_contains(text,
			"rss: 100 MiB at the end\nheap: 60.0 MiB in 301,204 objects at the end\n");
	expect_contains(text, "    40 MiB   40.0%  malloc\n    40 MiB   40.0%    malloc in use\n");
	expect_contains(text, "    10 KiB   <0.1%  code cache\n");
	expect_contains(text,
			"   16.7%     300,000  Order\n     1 KiB   <0.1%           4  (1 more)\n");
	expect_contains(text, "  [static] > Shop.ORDERS > Order\n");
	static const char *const nonsense[] = {"sample", "/s",	 "stack",
					       "method", "lost", "[native]"};
	for (size_t i = 0; i < ARRAY_SIZE(nonsense); i++)
		expect_lacks(text, nonsense[i]);
	expect_contains(sketch_write(profile, "text", "--minwidth 0.0001"), "  Tiny\n");
	expect_lacks(sketch_write(profile, "svg", ""), "whole stacks");
	expect_contains(sketch_write(profile, "text", "--by time"), "rss was read once");
}

Test(levels, a_path_of_thousands_of_frames_stays_within_the_rows)
{
	char *path = "[static]";
	for (int i = 0; i < 2000; i++)
		path = format("%s;Node.next%d", path, i);
	CLEANUP(profile_destroy) struct profile *profile = SKETCH({path, 100, NULL, "retained"});
	const char *text = sketch_write(profile, "text", "");
	expect_contains(text, "[static] > Node.next0 > ");
	cr_expect_lt(strlen(text), 8000);
}

Test(levels, pprof_and_jfr_give_back_the_same_profile)
{
	CLEANUP(profile_destroy) struct profile *profile = reading(40960, PROCESS);
	profile_warn(profile, "the heap moved");
	static const char *const formats[] = {"pprof", "jfr"};
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		struct profile *back = blob_import(blob_export(profile, formats[i], NULL));
		cr_expect_str_eq(sketch_write(back, "text", "--by pid"),
				 sketch_write(profile, "text", "--by pid"));
		cr_expect_str_eq(warnings_of(back), "the heap moved\n");
	}
}

Test(levels, merged_files_average_one_process_and_add_another)
{
	struct profile *readings[] = {reading(10240, PROCESS), reading(30720, PROCESS),
				      reading(5120, "pid=8,process=java")};
	const char *names[ARRAY_SIZE(readings)];
	for (size_t i = 0; i < ARRAY_SIZE(readings); i++) {
		names[i] = save(readings[i], "pprof", format("%zu.pb.gz", i));
		profile_destroy(readings[i]);
	}
	CLEANUP(profile_destroy) struct profile *merged = profile_create(RESOLUTION_NONE);
	assert_ok(inputs_merge(&(struct string_vec){names, 3}, (struct import_options){0}, merged));
	expect_contains(collapsed_of(merged), format("malloc in use %d\n", (20 + 5) << 20));
	expect_contains(sketch_write(merged, "text", ""), "602,408 objects on average");
	expect_contains(warnings_of(merged), "so this is their average");
}

Test(levels, diff_compares_bytes_and_knows_no_noise)
{
	CLEANUP(diff_destroy) struct diff *diff = NULL;
	assert_ok(diff_create(reading(40960, PROCESS), reading(44032, PROCESS), &(struct view){0},
			      &(struct diff_options){0}, &diff));
	struct blob text;
	FILE *out = blob_open(&text);
	assert_ok(text_write_diff(diff, &(struct view){0}, out));
	fclose(out);
	expect_contains(blob_keep(text).data, "+3 MiB  malloc in use\n");
	expect_lacks(text.data, "Shrank");
	CLEANUP(vec_free) struct u32_vec grown = {0};
	diff_find_regressions(diff, 2, &grown);
	cr_assert_eq(grown.count, 1);
	uint32_t frame = diff->after.totals->methods.items[grown.items[0]].frame;
	cr_expect_str_eq(profile_frame_name(diff->profile, frame), "malloc in use");
	cr_expect(diff_total_regressed(diff, 2) && !diff_total_regressed(diff, 4));
}
