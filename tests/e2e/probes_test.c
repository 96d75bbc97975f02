#include "support/await.h"
#include "support/folded.h"
#include "support/recorder.h"
#include "support/stepped.h"

#include <signal.h>

#define expect_count(folded, pattern, count) \
	cr_expect_eq(folded_sum(folded, pattern), count, "%s is %lu in:\n%.4000s", pattern, \
		     folded_sum(folded, pattern), folded)

static char *event_in(const char *file, const char *event)
{
	return run_ok("smolder convert -e %s -o collapsed %s", event, file);
}

// There are enough exceptions for the methods to be compiled during the test.
JDK_TEST(probes, counts_exceptions_by_stack_and_class)
{
	struct child jvm = stepped_start(jdk, "-Xshare:auto -XX:+UseSerialGC Counts 20000");
	char *folded = stepped_record(&jvm, "-e exceptions", "done");
	expect_count(folded, "*Counts.main;Counts.pay;Counts.charge;Counts$Declined", 20000);
	expect_count(folded, "*Counts.parse;*Integer.parseInt;*;java.lang.NumberFormatException",
		     10000);
	expect_count(folded, "*Counts.pay*", 20000);
}

Test(probes, each_kind_counts_exactly_in_one_run)
{
	struct child jvm = stepped_start(jdk_default(), "Counts 3000");
	struct child recorder = child_start(
		"smolder -f all.pb.gz -e trace:syscalls:sys_enter_write,uprobe:libc:write,malloc,"
		"usdt:hotspot:gc__begin,VM_GC_Operation::notify_gc_begin,exceptions %d",
		jvm.pid);
	child_await(&recorder, "Recording");
	run_ok("echo >steps");
	child_await(&jvm, "done");
	cr_assert_eq(child_stop(&recorder, SIGTERM).status, 0);

	expect_count(event_in("all.pb.gz", "trace:syscalls:sys_enter_write"),
		     "*Counts.main;Counts.log;*;write;*_[k]", 3000);
	expect_count(event_in("all.pb.gz", "uprobe:libc:write"), "*Counts.main;Counts.log;*;write",
		     3000);
	expect_count(event_in("all.pb.gz", "malloc"),
		     "*Counts.reserve;*;Unsafe_AllocateMemory0;*malloc", 3000);
	expect_count(event_in("all.pb.gz", "usdt:hotspot:gc__begin"), "*", 3);
	expect_count(event_in("all.pb.gz", "VM_GC_Operation::notify_gc_begin"), "*", 3);
	expect_count(event_in("all.pb.gz", "exceptions"), "*;Counts$Declined", 3000);
}

Test(probes, tracepoints_need_no_tracefs_and_leave_none)
{
	struct child jvm = stepped_start(jdk_default(), "Counts 1000");
	struct child recorder =
		child_start("unshare --mount sh -c 'umount -al -t tracefs,debugfs; "
			    "exec smolder -e syscalls:sys_enter_write -o collapsed %d'",
			    jvm.pid);
	child_await(&recorder, "Recording");
	expect_lacks(read_text(format("/proc/%d/mounts", recorder.pid)), "tracefs");
	run_ok("echo >steps");
	child_await(&jvm, "done");
	expect_count(child_stop(&recorder, SIGTERM).out, "*Counts.main;Counts.log;*", 1000);
}

Test(probes, an_interval_keeps_the_total)
{
	struct child jvm = stepped_start(jdk_default(), "Counts 20000");
	char *folded = stepped_record(&jvm, "-e write@10 --total", "done");
	// 2,000 samples of 10 each have a standard error of 425.
	expect_near(folded_sum(folded, "*Counts.log*"), 20000, 1800);
}

Test(probes, counts_a_command_from_its_first_call)
{
	require_root();
	char *folded = run_ok("smolder -e write -o collapsed -- dd if=/dev/zero of=/dev/null "
			      "count=100 status=none");
	expect_count(folded, "*;write", 100);
}

Test(probes, follows_a_command_into_libraries_that_it_loads_later)
{
	require_root();
	run_ok("mkfifo steps");
	struct child smolder = child_start("smolder -e exceptions -o collapsed -- "
					   "%s/bin/java -cp $EXAMPLES/java Counts 500 <>steps",
					   jdk_default()->home);
	child_await(&smolder, "ready");
	sleep_ms(500);
	run_ok("printf '\\n\\n' >steps");
	expect_count(strstr(child_wait(&smolder).out, "done\n") + strlen("done\n"),
		     "*Counts.charge;Counts$Declined", 500);
}

// Returns the first byte of the function in the target's own memory.
static char *first_byte(pid_t pid, const char *function)
{
	return run_ok(
		"read -r range _ _ _ _ path <<E\n$(grep -m1 /libjvm.so /proc/%d/maps)\nE\n"
		"at=$(nm -D $path | sed -n 's/ T %s@.*//p'); "
		"dd if=/proc/%d/mem bs=1 count=1 skip=$((0x${range%%-*} + 0x$at)) | od -An -tx1",
		pid, function, pid);
}

Test(probes, breakpoints_are_only_in_the_target_and_go_after_sigkill)
{
	struct child jvm = stepped_start(jdk_default(), "Counts");
	struct child bystander = jdk_start(jdk_default(), "-Xint Stuck");
	char *original = first_byte(jvm.pid, "JVM_FillInStackTrace");
	struct child recorder = recorder_start("-e exceptions %d", jvm.pid);
	cr_expect_str_neq(first_byte(jvm.pid, "JVM_FillInStackTrace"), original);
	cr_expect_str_eq(first_byte(bystander.pid, "JVM_FillInStackTrace"), original);
	child_stop(&recorder, SIGKILL);
	cr_expect_str_eq(first_byte(jvm.pid, "JVM_FillInStackTrace"), original);
	run_ok("echo >steps");
	child_await(&jvm, "done");
}

Test(probes, says_why_not)
{
	struct child jvm = stepped_start(jdk_default(), "-Xint Counts");
	static const char *const cases[][2] = {
		{"mallok", "unknown event 'mallok'"},
		{"trace:syscalls:sys_enter_nothing", "no tracepoint 'syscalls:sys_enter_nothing'"},
		{"trace:../x", "names no tracepoint"},
		{"uprobe:libc:nothing", "no function 'nothing'"},
		{"uprobe:libc:environ", "no function 'environ'"},
		{"uprobe:libnothing:malloc", "no file 'libnothing'"},
		{"memcpy", "only picks one of several"},
		{"uprobe:libc:*", "libc.so.6"},
		{"uprobe:libjvm:JVM_*", "too many functions"},
		{"uprobe:", "incomplete"},
		{"usdt:hotspot:nothing", "no file of the target has this probe"},
		{"kprobe:no_such_function", "kprobe:no_such_function"},
		{"java.util.ArrayList.add", "Java method"},
		{"alloc@5g", "below 4G"},
		{"cpu,itimer", "only by itself"},
	};
	// A younger process may still load what is missing.
	AWAIT(strtol(run_ok("ps -o etimes= -p %d", jvm.pid), NULL, 10) >= 3, "the JVM has no age");
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct outcome outcome = run("smolder -d 20 -e '%s' %d", cases[i][0], jvm.pid);
		cr_expect_neq(outcome.status, 0);
		expect_contains(outcome.err, cases[i][1]);
		expect_lacks(outcome.err, "Recording");
	}
	expect_contains(run("smolder -d 20 -e alloc %d", getpid()).err, "not a JVM");
}

// The kernel skips the timer's tracepoint whenever that tracepoint interrupts the other
// tracepoint's program. Newer kernels exempt the tracepoints of single system calls from that.
Test(probes, programs_that_the_kernel_skips_are_counted)
{
	struct child writer = child_start("dd if=/dev/zero of=/dev/null bs=1");
	struct child recorder = child_start(
		"smolder -e "
		"cpu@200us,trace:raw_syscalls:sys_enter@20,trace:timer:hrtimer_expire_entry"
		" -f run.txt %d",
		writer.pid);
	child_await(&recorder, "Recording");
	await_cpu(writer.pid, 0.5);
	cr_assert_eq(child_stop(&recorder, SIGTERM).status, 0);
	expect_contains(read_text(temp_path("run.txt")), "skipped by the kernel");
}
