#include "support/collectors.h"
#include "support/folded.h"
#include "support/recorder.h"
#include "support/stepped.h"

#include <signal.h>

// Each sample stands for one allocation buffer, so the leak has 1,024 samples, and 15% is five
// standard errors.
#define LEAK_MB 64
#define SMALL_BUFFERS "-XX:TLABSize=64k -XX:-ResizeTLAB -XX:-FastTLABRefill"
#define OPTIONS "-e live@64k"
#define G1 "-XX:+UseG1GC"

// Each is a fraction of what the example has allocated of that kind and means to keep.
struct survivors {
	double leak, cache, garbage;
	char *err;
};

static struct survivors record_survivors(const struct jdk *jdk, const char *flags,
					 const char *options, const char *words)
{
	struct child jvm =
		stepped_start(jdk, format(COLLECTOR_OPTIONS " " SMALL_BUFFERS
							    " -Xms256m -Xmx256m %s Survivors %d",
					  flags, LEAK_MB));
	struct child recorder = recorder_start("%s %d", options, jvm.pid);
	run_ok("echo %s >steps", words);
	child_await(&jvm, " bytes");
	struct outcome result = child_stop(&recorder, SIGINT);
	double kept = number_after(child_stop(&jvm, SIGTERM).out, "keeps") ?: LEAK_MB << 20;
	struct survivors found = {
		(double)folded_sum(result.out, "*Survivors.grow;Survivors.leak;byte[]") / kept,
		(double)folded_sum(result.out, "*Survivors.cache;byte[]") / (kept / 2),
		(double)folded_sum(result.out, "*Survivors.garbage;byte[]") / kept,
		result.err,
	};
	cr_log_info("JDK %d %s, %s: leak %.3f, cache %.3f, garbage %.3f", jdk->version, flags,
		    words, found.leak, found.cache, found.garbage);
	expect_lacks(result.err, "is too low");
	return found;
}

static void expect_only_the_leak(const struct jdk *jdk, const char *flags)
{
	// Under Shenandoah with generations, System.gc() can return when its cycle has only begun.
	// A second call waits for that cycle's end.
	const char *words = strstr(flags, "ShenandoahGCMode=generational")
				    ? "grow churn forget gc gc"
				    : "grow churn forget gc";
	struct survivors found = record_survivors(jdk, flags, OPTIONS, words);
	expect_near(found.leak, 1, 0.15);
	expect_near(found.garbage, 0, 0.01);
	expect_near(found.cache, 0, 0.01);
}

static void expect_leak_and_cache(const struct jdk *jdk, const char *flags)
{
	struct survivors found = record_survivors(jdk, flags, OPTIONS, "grow churn");
	expect_near(found.leak, 1, 0.15);
	expect_near(found.cache, 1, 0.2);
	expect_near(found.garbage, 0, 0.05);
}

// `make test-all` takes one collector for each JDK, and `make accept` all.
JDK_TEST(live, keeps_the_leak_and_drops_the_rest)
{
	if (!accepting()) {
		expect_only_the_leak(jdk, jdk->version == 8    ? "-XX:+UseSerialGC"
					  : jdk->version == 11 ? G1
					  : jdk->version == 17 ? "-XX:+UseParallelGC"
					  : jdk->version == 21 ? "-XX:+UseShenandoahGC"
							       : "-XX:+UseZGC");
		return;
	}
	for (const struct collector *gc = NULL; (gc = collector_next(jdk, gc));) {
		expect_only_the_leak(jdk, gc->flags);
		expect_leak_and_cache(jdk, gc->flags);
	}
}

static const struct collector variants[] = {
	// The marks of a concurrent cycle, with no full collection
	{G1 " -XX:+ExplicitGCInvokesConcurrent -XX:MaxTenuringThreshold=1", 8, 25},
	// Evacuation and promotion that fail, and collections that degenerate
	{G1 " -Xms112m -Xmx112m", 8, 25},
	{"-XX:+UseParallelGC -Xms144m -Xmx144m", 8, 25},
	{"-XX:+UseSerialGC -Xms120m -Xmx120m", 8, 25},
	{"-XX:+UseShenandoahGC -Xms128m -Xmx128m", 17, 25},
	{"-XX:+UseShenandoahGC -XX:ShenandoahGCMode=passive -XX:-ShenandoahDegeneratedGC", 17, 25},
	// Other layouts
	{"-XX:+UseParallelGC -XX:-UseCompressedOops -XX:ObjectAlignmentInBytes=16", 8, 25},
	{"-XX:+UseParallelGC -XX:-UseParallelOldGC", 8, 11},
	{G1 " -XX:-UseCompressedOops -XX:-UseCompressedClassPointers", 8, 25},
	{"-XX:+UseShenandoahGC -XX:-UseCompressedOops -XX:ObjectAlignmentInBytes=32", 17, 25},
	{"-XX:+UseZGC -XX:ObjectAlignmentInBytes=32", 11, 25},
	{"-XX:+UseSerialGC -XX:+UseCompactObjectHeaders", 25, 25},
	{"-XX:+UseParallelGC -XX:+UseCompactObjectHeaders", 25, 25},
	{"-XX:+UseZGC -XX:+UseCompactObjectHeaders", 25, 25},
};

JDK_TEST(live, follows_other_kinds_of_collection_and_layout)
{
	size_t count = accepting() ? ARRAY_SIZE(variants) : jdk->version == 25;
	for (const struct collector *gc = variants; gc < variants + count; gc++)
		if (jdk->version >= gc->since && jdk->version <= gc->until)
			expect_only_the_leak(jdk, gc->flags);
}

// The interval widens to a megabyte or two, so 20% is four standard errors.
ACCEPT_TEST(live, finds_a_static_map_with_the_default_interval)
{
	struct child jvm = stepped_start(jdk_default(), G1 " -Xmx1g -Xmn64m Leaks map 768");
	char *folded = stepped_record(&jvm, "--live", " blocks");
	double leaked = number_after(child_stop(&jvm, SIGTERM).out, "leaked");
	double found = folded_sum(folded, "*Leaks.openSession;*");
	cr_log_info("%.3f of the leak", found / leaked);
	expect_near(found / leaked, 1, 0.2);
	cr_expect_lt(folded_sum(folded, "*Leaks.renderPages;*"), leaked / 50);
}

Test(live, says_that_old_objects_may_have_died)
{
	struct survivors found =
		record_survivors(jdk_default(), "-XX:+UseSerialGC -XX:MaxTenuringThreshold=0",
				 "-e alloc@64k --live", "grow churn forget churn");
	expect_near(found.leak, 1, 0.15);
	expect_near(found.garbage, 0, 0.01);
	cr_expect_gt(found.cache, 0.5);
	expect_contains(found.err, "live may be too high");
}

Test(live, says_that_nothing_is_known_without_a_collection)
{
	struct survivors found = record_survivors(
		jdk_default(), "-XX:+UseSerialGC -Xms900m -Xmx900m -Xmn800m", "--live", "grow");
	cr_expect_eq(found.leak + found.garbage, 0);
	expect_contains(found.err, "no collection has told yet");
	expect_contains(found.err, "no samples: no garbage collection ran in ");
	expect_contains(found.err, "GC.run` just before the recording ends, which pauses");
}

Test(live, does_not_blame_a_missing_collection_after_one_has_run)
{
	struct child jvm = stepped_start(jdk_default(), "-XX:+UseSerialGC Survivors 1");
	struct child recorder = recorder_start("-e live@1g %d", jvm.pid);
	run_ok("echo gc >steps");
	child_await(&jvm, " bytes");
	expect_contains(child_stop(&recorder, SIGINT).err, "is known to be still in use");
}

Test(live, names_what_exceeds_its_limit)
{
	struct child jvm = stepped_start(jdk_default(),
					 G1 " -Xms256m -Xmx256m -Xmn128m -XX:-UseTLAB Survivors 4");
	struct child recorder = recorder_start("-e live@1 %d", jvm.pid);
	run_ok("echo grow grow >steps");
	child_await(&jvm, " bytes");
	expect_contains(child_stop(&recorder, SIGINT).err, "only 32,768 samples");
}

Test(live, follows_a_command_to_its_end)
{
	require_root();
	// The first words give the breakpoints time to be set.
	char *out = run_ok("echo churn churn churn grow forget gc | smolder " OPTIONS
			   " -o collapsed -- %s/bin/java -cp $EXAMPLES/java " COLLECTOR_OPTIONS
			   " " SMALL_BUFFERS " -Xmx256m Survivors %d",
			   jdk_default()->home, LEAK_MB);
	cr_expect_gt(folded_share(out, "*Survivors.leak;*", "*Survivors.grow;*"), 95);
}

Test(live, refuses_what_it_cannot_follow)
{
	struct child jvm = stepped_start(
		jdk_default(), "-XX:+UnlockExperimentalVMOptions -XX:+UseEpsilonGC Survivors 1");
	expect_contains(run("smolder --live -d 1 %d", jvm.pid).err, "collector cannot be followed");
	expect_contains(run("smolder agent --store store -e live %d", jvm.pid).err,
			"only at the end of a recording");
	expect_contains(run("smolder --live --leak %d", jvm.pid).err,
			"--leak applies only to native");
	jvm = stepped_start(jdk_stripped(jdk_default()), "Survivors 1");
	expect_contains(run("smolder --live -d 1 %d", jvm.pid).err,
			"install the JDK's debug symbols");
}
