// Each replacement for a feature that older kernels lack must work by itself, and in the
// combinations of the kernels that the guest cannot boot.

#include "support/folded.h"
#include "support/recorder.h"
#include "support/stepped.h"

#include <signal.h>

#define LINUX_5_15 "loop,sparse_maps"
#define RHEL_8 "task_registers,cookies,loop,sparse_maps"
// This depth takes more steps than one routine of the nested loops makes.
#define DEPTH 300

TestSuite(old_kernels, .init = require_root);

// Returns the programs and maps that the recorder has loaded, as bpftool shows them.
static char *loaded_by(const struct child *recorder)
{
	return run_ok("PATH=$PATH:/usr/sbin; { cat /proc/%d/fdinfo/* 2>/dev/null || :; } | "
		      "sed -n 's/^\\(prog\\|map\\)_id:\\s*/\\1 show id /p' | sort -u | "
		      "bpftool batch file -",
		      recorder->pid);
}

static char *select_from_run(const char *options)
{
	return run_ok("smolder convert -t --idle -o collapsed %s run.pb.gz", options);
}

// Returns what was loaded.
static char *check_recording(const char *lacks, pid_t deep, pid_t handover)
{
	struct child recorder = child_start(
		"env SMOLDER_KERNEL_LACKS=%s smolder -e cpu@2ms,wall,lock,cs -f run.pb.gz -p %d,%d",
		lacks, deep, handover);
	child_await(&recorder, "Recording");
	char *loaded = loaded_by(&recorder);
	await_cpu(deep, 0.4);
	cr_assert_eq(child_stop(&recorder, SIGTERM).status, 0, "without %s", lacks);

	char *cpu = select_from_run(format("-e cpu --where pid=%d --where thread=main", deep));
	cr_expect_geq(folded_share(cpu, "*;JavaMain;*;call_stub;Deep.main*", "*"), 99,
		      "without %s:\n%.3000s", lacks, cpu);
	// A sample with the wrong cookie would count for the other event.
	cr_expect_gt(folded_sum(cpu, "*"), 100, "without %s", lacks);
	char *switches = select_from_run("-e context-switches");
	cr_expect_geq(folded_share(switches, "*schedule_[k]*", "*"), 99, "without %s:\n%.3000s",
		      lacks, switches);

	char *wall = select_from_run("-e wall");
	double window_ns = (double)folded_sum(wall, "java;[Finalizer tid=*;java/lang/ref/*") / 2;
	cr_expect_gt(window_ns, 0.3e9, "without %s:\n%.3000s", lacks, wall);
	expect_near(folded_sum(wall, "java;[report-writer tid=*"), window_ns, window_ns / 100);
	expect_near(folded_sum(wall, "java;[main tid=*"), 2 * window_ns, window_ns / 50);
	char *lock = select_from_run("-e lock --where holder=report-writer");
	cr_expect_gt(folded_sum(lock, "*;Handover.checkOut;*ReentrantLock$FairSync*"), 0,
		     "without %s:\n%.3000s", lacks, lock);
	return loaded;
}

Test(old_kernels, each_replacement_records_the_same_by_itself, .timeout = 300)
{
	// Each has the name of a program or map that only its replacement loads.
	static const struct {
		const char *lacks, *evidence;
	} cases[] = {
		{"current_task", "name find_registers"},
		{"pointer_arguments", "name walked_tables"},
		{"atomics", "name walked_tables"},
		{"task_storage", "name on_task_free"},
		{"task_registers", "name find_registers"},
		{"cookies", "name pass_cookie"},
		{"loop", "name walked_tables"},
		{"sparse_maps", "name table_nodes  flags 0x0"},
		{RHEL_8, "name pass_cookie"},
	};
	pid_t deep = jdk_start(jdk_default(), format("Deep recursive %d 600", DEPTH)).pid;
	pid_t handover = jdk_start(jdk_default(), "Handover 600").pid;
	char *usual = check_recording("", deep, handover);
	expect_contains(usual, "name name_kernel_address");
	expect_lacks(check_recording("snprintf", deep, handover), "name name_kernel_address");
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		expect_contains(check_recording(cases[i].lacks, deep, handover), cases[i].evidence);
		expect_lacks(usual, cases[i].evidence);
	}
}

Test(old_kernels, probes_count_exactly_with_every_replacement)
{
	setenv("SMOLDER_KERNEL_LACKS", "all", true);
	struct child jvm = stepped_start(jdk_default(), "Counts 1000");
	struct child recorder = child_start(
		"smolder -e exceptions,trace:syscalls:sys_enter_write,malloc -f run.pb.gz %d",
		jvm.pid);
	child_await(&recorder, "Recording");
	run_ok("echo >steps");
	child_await(&jvm, "done");
	cr_assert_eq(child_stop(&recorder, SIGTERM).status, 0);
	cr_expect_eq(folded_sum(select_from_run("-e exceptions"), "*;Counts$Declined"), 1000);
	cr_expect_eq(folded_sum(select_from_run("-e trace:syscalls:sys_enter_write"),
				"*Counts.main;Counts.log;*;write;*_[k]"),
		     1000);
	cr_expect_eq(folded_sum(select_from_run("-e malloc"),
				"*Counts.reserve;*;Unsafe_AllocateMemory0;*malloc"),
		     1000);
}

static void expect_refused(const char *lacks, const char *options, const char *message)
{
	struct outcome outcome = run("SMOLDER_KERNEL_LACKS=%s smolder %s -d 1 $$", lacks, options);
	cr_expect_eq(outcome.status, 1, "%s", outcome.err);
	expect_contains(outcome.err, message);
}

Test(old_kernels, what_has_no_replacement_is_refused_by_name)
{
	expect_refused(LINUX_5_15, "-e live", "cannot record 'live': this kernel lacks bpf_loop");
	expect_refused("all", "-e nativemem", "'nativemem': this kernel lacks atomic exchanges");
	expect_refused(RHEL_8, "--requests", "find requests: this kernel lacks bpf_task_pt_regs");
	expect_refused("all", "--context user", "read --context: this kernel lacks pointer");
	expect_refused("loops", "", "SMOLDER_KERNEL_LACKS names no feature 'loops'");
	expect_contains(run_ok("SMOLDER_KERNEL_LACKS=loop smolder list"),
			"because this kernel lacks bpf_loop:\n  live\n");
}

Test(old_kernels, doctor_names_each_replacement_and_its_cost)
{
	char *findings = run_ok("SMOLDER_KERNEL_LACKS=" LINUX_5_15 " smolder doctor");
	expect_contains(findings, "note  a replacement for loop");
	expect_contains(findings, "the unwind tables take 34 MB");
	expect_contains(findings, "ok    recording off the CPU");
	expect_lacks(findings, "a replacement for cookies");
}
