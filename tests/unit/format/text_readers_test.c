// Tests what each text reader makes of the samples in tests/fuzz, and of its tool's other layouts.
#include "support/formats.h"

#define PERF_SAMPLE blob_load("fuzz/perf_script/server.txt")

static char *convert(const char *text, const struct view *view)
{
	struct profile *profile = blob_import(blob_of(text));
	cr_expect_str_empty(warnings_of(profile), "%s in:\n%s", warnings_of(profile), text);
	return blob_export(profile, "collapsed", view).data;
}

Test(perf_script, names_are_whole_and_periods_are_not_samples)
{
	cr_expect_str_eq(convert(PERF_SAMPLE.data, &(struct view){.threads = true}),
			 "[java tid=4100];main 1\n"
			 "[java tid=4100];main;[libjvm.so];[unknown] 1\n"
			 "[pool 2 worker tid=4107];JavaCalls::call;Interpreter;shop/Cart.total;"
			 "shop/Item.price;__send;tcp_sendmsg_[k] 1\n");
	expect_contains(convert(PERF_SAMPLE.data, &(struct view){.total = true}),
			"\nmain 10000000\n");
}

Test(perf_script, events_are_kept_apart)
{
	cr_expect_str_eq(
		collapsed_of_event(PERF_SAMPLE, "page-faults", &(struct view){.total = true}),
		"main;std::vector<int>::operator[] 77\n");
	expect_error(import_select_events(blob_import(PERF_SAMPLE), "cycles"),
		     "cpu, page-faults:u");
}

Test(perf_script, every_layout_of_the_header)
{
	static const char *const headers[] = {
		"web 2 worker 77 12.5: cycles:",
		"    web 2 worker    77 [003] 12.500000:     250000 cycles:ppp: ",
		"web 2 worker 70/77 [003] 12.500000123: cycles:",
		"web 2 worker 77 cycles:",
		"web 2 worker    77     250000 cycles: ",
		"web 2 worker 77 [001] U 12.5: cycles:",
		"web 2 worker 77 [001] 12.5: sched:sched_switch: prev_pid=77 ==> next_pid=0",
		"web 2 worker 77 12.5:",
		"web 2 worker 77",
	};
	for (size_t i = 0; i < ARRAY_SIZE(headers); i++) {
		char *sample = format(
			"%s\n\t401136 leaf+0x6 (/bin/web)\n\t401200 main (/bin/web)\n", headers[i]);
		cr_expect_str_eq(
			convert(format("%s\n%s", sample, sample), &(struct view){.threads = true}),
			"[web 2 worker tid=77];main;leaf 2\n", "%s", headers[i]);
	}
}

Test(perf_script, without_call_graphs_and_with_source_lines)
{
	cr_expect_str_eq(
		convert("   dd 9 1.0: 100 cycles:  ffffffff81000010 copy+0x1 ([kernel.kallsyms])\n"
			"   dd 9 1.1: 100 cycles:            401136 main+0x1 (/bin/dd)\n",
			NULL),
		"copy_[k] 1\nmain 1\n");
	cr_expect_str_eq(convert("dd 9 1.0: cycles:\n\t401136 leaf (/bin/dd)\n  dd.c:12\n"
				 "\t401200 main (/bin/dd)\n  dd[401200]\n\n",
				 NULL),
			 "main;leaf 1\n");
}

Test(perf_script, bare_headers_and_short_addresses_are_not_folded_stacks)
{
	cr_expect_str_eq(convert("web 77 \n\t11f0 spin\n\nweb 77 \n\t11f4 spin\n\n", NULL),
			 "spin 2\n");
	cr_expect_str_eq(convert("web 77\nadd 5\n", NULL), "add 5\nweb 77\n");
}

Test(perf_script, without_headers)
{
	cr_expect_str_eq(
		convert("\n\t    11f0 spin\n\t    1200 main\n\n\n\t    1204 main\n\n", NULL),
		"main 1\nmain;spin 1\n");
}

Test(perf_script, lost_records_are_losses)
{
	struct profile *profile = blob_import(blob_join(
		PERF_SAMPLE, blob_of("java 4100 [000] 8813.0: PERF_RECORD_LOST lost 31\n")));
	cr_expect_eq(count_samples(profile), 4);
	cr_assert_eq(profile->losses.count, 1);
	cr_expect_eq(profile->losses.items[0].count, 31);
}

Test(folded, suffixes_become_kinds_and_java_has_one_spelling)
{
	cr_expect_str_eq(convert(blob_load("fuzz/folded/server.folded").data,
				 &(struct view){.annotate = true}),
			 "[truncated];shop/Deep$Inner.recurse_[j] 5\n"
			 "java;start_thread;shop/Cart.total_[j];write;vfs_write_[k] 20\n"
			 "java/lang/Thread.run_[j];shop/Cart$$Lambda.run_[0] 25\n"
			 "java/lang/Thread.run_[j];shop/Cart.total_[1];shop/Item.price_[i] 40\n"
			 "start_thread;GangWorker::run;std::map<int, long>::find 10\n");
}

Test(folded, markers_are_not_taken_for_native_code)
{
	const char *text = "[unsampled] 2\nshop/A.f;[gap: no unwind info];shop/A.g 1\n";
	cr_expect_str_eq(convert(text, &(struct view){.java_only = true}), text);
}

Test(folded, fractions_keep_the_shares)
{
	struct profile *profile = blob_import(blob_of("a;b 0.25\na;c 7.5e-1\n"));
	cr_expect_str_eq(collapsed_of(profile), "a;b 250\na;c 750\n");
	expect_contains(warnings_of(profile), "multiplied by 1,000");
	cr_expect_str_eq(collapsed_of(blob_import(blob_of("a;b 1000.5\na;b 999.5\n"))),
			 "a;b 2000\n");
}

Test(folded, two_counts_on_each_line_get_a_warning)
{
	expect_contains(warnings_of(blob_import(blob_of("a;b 1 2\na;c 3 4\n"))), "smolder diff");
}

Test(bpftrace, keys_are_roots_and_maps_are_events)
{
	struct blob sample = blob_load("fuzz/bpftrace/server.txt");
	cr_expect_str_eq(convert(sample.data, NULL),
			 "java;main;Cart::total;[unknown] 12\n"
			 "java;main;__send;do_syscall_64;tcp_sendmsg 30\n");
	cr_expect_str_eq(collapsed_of_event(sample, "reads", NULL),
			 "do_syscall_64_[k];vfs_read_[k] 7\n");
}

Test(thread_dump, each_thread_is_a_sample_with_its_state)
{
	struct blob dump = blob_load("fuzz/thread_dump/server.txt");
	cr_expect_str_eq(convert(dump.data, &(struct view){.threads = true, .states = "monitor"}),
			 "[say \"hi\" 2 "
			 "tid=4107];java/lang/Thread.run;shop/Main$$Lambda.run;shop/Cart.add 1\n");
	expect_contains(convert(dump.data, &(struct view){.states = "net"}),
			"SocketDispatcher.read0 1\n");
	cr_expect_str_eq(convert(dump.data, &(struct view){.lines = true, .states = "running"}),
			 "shop/Main.main:9;shop/Cart.total:31 1\n");
}

Test(thread_dump, many_in_a_log_with_exceptions_between)
{
	char *dump = blob_load("fuzz/thread_dump/server.txt").data;
	char *log = format("%sjava.io.IOException: no\n\tat shop.Log.fail(Log.java:1)\n%s", dump,
			   blob_replace(blob_of(dump), "10:00:00", "10:00:05").data);
	expect_contains(convert(log, NULL), "shop/Main.main;shop/Cart.total 2\n");
	expect_lacks(convert(log, NULL), "Log.fail");
	expect_contains(convert(log, &(struct view){.from = "+2s"}), "shop/Cart.total 1\n");
}
