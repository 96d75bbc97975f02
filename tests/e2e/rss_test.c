// Tests the event rss, against the kernel's total, glibc's own figures and planted amounts.
#include "support/await.h"
#include "support/collectors.h"
#include "support/folded.h"
#include "support/recorder.h"
#include "support/stepped.h"

#include <signal.h>

#define MIB 1048576.0

// The kernel's counters in /proc/PID/status can lag by some pages for each CPU.
static double resident_bytes(pid_t pid)
{
	return 1024 * number_after(run_ok("tr -s '\\t ' ' ' < /proc/%d/status", pid), "VmRSS:");
}

// Reading a process can map pages of its libraries that it had not touched, which makes it larger.
// So only a second reading must match the kernel's figure exactly.
static struct outcome read_and_check_total(pid_t pid)
{
	double before = resident_bytes(pid);
	struct outcome first = run("smolder -e rss -o collapsed %d", pid);
	double total = folded_sum(first.out, "*"), after = resident_bytes(pid);
	cr_expect(before <= total && total <= after, "%.0f is not between %.0f and %.0f", total,
		  before, after);
	double second = folded_sum(run_ok("smolder -e rss -o collapsed %d", pid), "*");
	expect_near(second, resident_bytes(pid), 0);
	return first;
}

static void freeze(const struct child *child)
{
	kill(child->pid, SIGSTOP);
	AWAIT(run("grep -h ^State /proc/%d/task/*/status | grep -qv stopped", child->pid).status,
	      "the process does not stop");
}

static struct child start_hoard(const char *mode)
{
	require_root();
	struct child hoard = child_start("$EXAMPLES/hoard %s", mode);
	child_await(&hoard, "ready");
	return hoard;
}

Test(rss, tells_the_kinds_of_native_memory_apart)
{
	struct child hoard = start_hoard("");
	struct outcome read = read_and_check_total(hoard.pid);
	const char *said = read_text(hoard.out_path), *folded = read.out;
	expect_lacks(read.err, "warning");
	// mallinfo2 also counts the untouched end of each arena as free.
	expect_near(folded_sum(folded, "malloc;malloc in use"), number_after(said, "used"),
		    MIB / 4);
	expect_near(folded_sum(folded, "malloc;malloc free"), number_after(said, "free"), MIB / 2);
	expect_near(folded_sum(folded, "other"), number_after(said, "mapped"), MIB / 2);
	expect_near(folded_sum(folded, "shared memory*"), number_after(said, "shared"), MIB / 2);
	expect_near(folded_sum(folded, "thread stacks"), number_after(said, "stack"), MIB / 4);
	cr_expect_gt(folded_sum(folded, "mapped files;libc.so.6"), 0, "%s", folded);
}

Test(rss, a_terabyte_of_address_space_is_estimated_and_says_so)
{
	struct child hoard = start_hoard("sparse");
	struct outcome read = read_and_check_total(hoard.pid);
	expect_contains(read.err, "its largest kinds are estimates");
	expect_near(folded_sum(read.out, "other"),
		    number_after(read_text(hoard.out_path), "mapped"), MIB);
}

Test(rss, free_lists_that_change_do_not_mislead)
{
	struct child hoard = start_hoard("churn");
	double free_bytes = number_after(read_text(hoard.out_path), "free");
	// Of the 9 MiB that the churning thread has, about a tenth is free.
	for (int i = 0; i < 3; i++)
		expect_near(folded_sum(run_ok("smolder -e rss -o collapsed %d", hoard.pid),
				       "malloc;malloc free"),
			    free_bytes + 1.5 * MIB, 2 * MIB);
}

Test(rss, a_torn_free_list_adds_nothing_and_says_so)
{
	static const char *const modes[] = {"size", "ring"};
	for (size_t i = 0; i < ARRAY_SIZE(modes); i++) {
		struct child hoard = start_hoard(modes[i]);
		struct outcome read = run("smolder -e rss -o collapsed %d", hoard.pid);
		expect_contains(read.err, "some of malloc's free memory counts as in use");
		expect_near(folded_sum(read.out, "malloc;malloc free"),
			    number_after(read_text(hoard.out_path), "free"), MIB / 2);
	}
}

static void check_jvm(const struct jdk *jdk, const char *flags)
{
	struct child jvm =
		stepped_start(jdk, format("-Xmx96m -XX:MaxDirectMemorySize=1g " COLLECTOR_OPTIONS
					  " %s Leaks direct 24",
					  flags));
	run_ok("echo >steps");
	child_await(&jvm, "leaked");
	freeze(&jvm);
	struct outcome read = read_and_check_total(jvm.pid);
	const char *folded = read.out;
	double resident = resident_bytes(jvm.pid);
	expect_lacks(read.err, "warning");
	expect_near(folded_sum(folded, "direct buffers"), 24 * MIB, MIB / 8);
	static const char *const kinds[] = {"*heap used",    "metaspace",      "code cache",
					    "thread stacks", "*malloc in use", "*libjvm.so"};
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		cr_expect_gt(folded_sum(folded, kinds[i]), MIB / 4, "%s, %s:\n%s", flags, kinds[i],
			     folded);
	cr_expect_gt(folded_sum(folded, "collector structures"), 0, "%s:\n%s", flags, folded);
	cr_expect_lt(folded_sum(folded, "other"), resident / 50, "%s:\n%s", flags, folded);
	cr_expect_lt(folded_sum(folded, "*malloc in use"), 16 * MIB, "%s:\n%s", flags, folded);
	cr_expect_leq(folded_sum(folded, "*heap used") + folded_sum(folded, "*heap free"), 96 * MIB,
		      "%s:\n%s", flags, folded);
	child_stop(&jvm, SIGKILL);
}

// `make test-all` takes one collector for each JDK, and `make accept` all.
JDK_TEST(rss, adds_up_to_the_resident_size)
{
	const char *chosen = jdk->version == 8	  ? "Serial"
			     : jdk->version == 11 ? "Parallel"
			     : jdk->version == 17 ? "ZGC"
			     : jdk->version == 21 ? "Shenandoah"
						  : "G1GC -XX:+UseCompact";
	for (const struct collector *gc = NULL; (gc = collector_next(jdk, gc));)
		if (accepting() || strstr(gc->flags, chosen))
			check_jvm(jdk, gc->flags);
	if (accepting() && jdk->version <= 11)
		check_jvm(jdk, "-XX:+UseConcMarkSweepGC");
}

static double heap_used_after_collection(const struct jdk *jdk, pid_t pid)
{
	run_ok("%s/bin/jcmd %d GC.run", jdk->home, pid);
	return folded_sum(run_ok("smolder -e rss -o collapsed %d", pid), "*heap used");
}

static void check_heap_used(const struct jdk *jdk, const char *flags)
{
	struct child jvm =
		stepped_start(jdk, format("-Xmx160m " COLLECTOR_OPTIONS " %s Leaks map 48", flags));
	run_ok("echo >steps");
	child_await(&jvm, "leaked");
	// The regions and pages that hold the live objects are not quite full. A generational
	// Shenandoah may need a second collection.
	double used = 0;
	AWAIT((used = heap_used_after_collection(jdk, jvm.pid)) < 72 * MIB, "%s: %.0f", flags,
	      used);
	cr_expect_gt(used, 48 * MIB, "%s: %.0f", flags, used);
	child_stop(&jvm, SIGKILL);
}

Test(rss, heap_used_is_the_planted_amount_after_a_collection)
{
	check_heap_used(jdk_default(), "-XX:+UseG1GC");
	for (const struct jdk *jdk = jdk_all(); accepting() && jdk->home; jdk++)
		for (const struct collector *gc = NULL; (gc = collector_next(jdk, gc));)
			check_heap_used(jdk, gc->flags);
}

Test(rss, combines_with_sampled_events_and_several_processes)
{
	struct child first = start_hoard(""), second = child_start("sleep 60");
	run_ok("smolder -e wall,rss -d 0.3 -f both.pb.gz %d %d", first.pid, second.pid);
	char *folded = run_ok("smolder convert both.pb.gz -e rss -o collapsed");
	expect_near(folded_sum(folded, "hoard;*"), resident_bytes(first.pid), MIB / 4);
	cr_expect_gt(folded_sum(folded, "sleep;mapped files;*"), 0, "%s", folded);
	char *text = run_ok("smolder convert both.pb.gz");
	expect_contains(text, "\nwall: ");
	expect_contains(text, " MiB at the end\n");
}

Test(rss, mistakes_get_their_remedy)
{
	struct child hoard = start_hoard("");
	static const char *const mistakes[][2] = {
		{"-e rss@1s", "is read once, so it has no interval"},
		{"-e rss -F 99", "-F does not apply"},
		{"-e rss,rss", "names 'rss' twice"},
		{"top -e rss", "has no live view"},
		{"-e rss,itimer", "works only by itself"},
	};
	for (size_t i = 0; i < ARRAY_SIZE(mistakes); i++) {
		struct outcome outcome = run("smolder %s %d", mistakes[i][0], hoard.pid);
		cr_expect_eq(outcome.status, 2, "%s", mistakes[i][0]);
		expect_contains(outcome.err, mistakes[i][1]);
	}
	expect_contains(run("smolder -e rss -- sleep 1").err, "say when to read it");
	expect_contains(run("smolder -e rss -d 50 -- true").err, "with a shorter -d");
	run_ok("install $(command -v smolder) copy; chmod 755 .");
	expect_contains(run(AS_NOBODY " ./copy -e rss %d", hoard.pid).err, "or with sudo");
}
