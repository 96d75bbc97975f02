// Stacks of real Java programs reach their thread's first method, and every frame has a name.
#include "base/text.h"
#include "support/folded.h"
#include "support/jdk.h"
#include "support/recorder.h"

#include <signal.h>

#define SAMPLES (accepting() ? 20000 : 10000)
#define FEWER_SAMPLES (accepting() ? 20000 : 5000)
#define H2 "-cp $EXAMPLES/java:/usr/share/java/h2.jar Orders"
#define JAVAC "Compile 600 " SOURCE_DIR "/examples/java/Shop.java"

// These tests sample a hundred times as often as the default.
static void set_up(void)
{
	require_root();
	setenv("SMOLDER_RING_SIZE", "128m", true);
}

TestSuite(java_whole, .init = set_up);

struct tally {
	const char *threads, *first_method;
	uint64_t all, whole, unnamed;
	const char *odd; // some of the stacks that count as failures
};

static void tally_add(struct tally *tally, const char *folded)
{
	const char *own = format("[%s tid=*", tally->threads);
	const char *whole = format("*;JavaCalls::call_helper;call_stub%s%s*",
				   *tally->first_method ? ";" : "", tally->first_method);
	for (char *rest = format("%s", folded), *line; (line = strsep(&rest, "\n"));) {
		if (!text_matches(line, own))
			continue;
		uint64_t count = strtoull(strrchr(line, ' '), NULL, 10);
		// Lost samples, and truncated or broken stacks, have a marker after the thread.
		// Without libc's symbols, whole stacks also have brackets there, around libc's file
		// name.
		const char *root = strchr(line, ']');
		bool is_marked =
			text_starts_with(root, "];[") && !text_starts_with(root, "];[libc.so");
		bool is_whole = !is_marked && (!*tally->first_method || text_matches(line, whole));
		bool is_unnamed = strstr(line, ";[unknown]");
		tally->all += count;
		tally->whole += is_whole ? count : 0;
		tally->unnamed += is_unnamed ? count : 0;
		if ((!is_whole || is_unnamed) && strlen(tally->odd ?: "") < 6000)
			tally->odd = format("%s%.600s\n", tally->odd ?: "", line);
	}
}

static void expect_whole(const struct tally *tally, double percent)
{
	double whole = 100.0 * (double)tally->whole / (double)tally->all;
	double unnamed = 100.0 * (double)tally->unnamed / (double)tally->all;
	const char *figures = format("%s: of %lu samples %.3f%% are whole, %.3f%% lack a name",
				     criterion_current_test->name, tally->all, whole, unnamed);
	cr_log_info("%s", figures);
	cr_expect(whole >= percent && unnamed < 0.1, "%s:\n%s", figures, tally->odd);
}

static void check_running(struct child jvm, const char *threads, const char *first_method,
			  uint64_t samples)
{
	struct tally tally = {threads, first_method};
	for (int round = 0; tally.all < samples; round++) {
		cr_assert_lt(round, 50, "only %lu samples of %s", tally.all, threads);
		tally_add(&tally, record_cpu(jvm.pid, "-t -i 100us", 1e-4 * (double)samples + 0.2));
	}
	expect_whole(&tally, 99.9);
	child_stop(&jvm, SIGKILL);
}

JDK_TEST(java_whole, javac)
{
	check_running(jdk_start(jdk, JAVAC), "main", "Compile.main", SAMPLES);
}

// Debian's H2 needs JDK 11.
static void java_whole_h2(const struct jdk *jdk)
{
	check_running(jdk_start(jdk, H2 " 600"), "main", "Orders.main", SAMPLES);
}
JDK_TEST_ON(java_whole, h2, 11)
JDK_TEST_ON(java_whole, h2, 17)
JDK_TEST_ON(java_whole, h2, 21)
JDK_TEST_ON(java_whole, h2, 25)

static void java_whole_tomcat(const struct jdk *jdk)
{
	struct child shop = jdk_start(jdk, "-jar $EXAMPLES/shop.jar 600");
	const char *url = strstr(read_text(shop.out_path), "http://");
	child_start("wrk -t1 -c8 -d600 %.*s/catalog", (int)strcspn(url, "\n"), url);
	check_running(shop, "http-nio-*-exec-*", "*Thread*.run", SAMPLES);
}
JDK_TEST_ON(java_whole, tomcat, 17)
JDK_TEST_ON(java_whole, tomcat, 25)

// The main thread starts the JVM before it runs Java, so here any unmarked root counts. The JVM
// outlasts the recording, because a loader that lags on a busy machine still has names to read.
JDK_TEST(java_whole, from_a_cold_start)
{
	struct tally tally = {"main", ""};
	uint64_t in_main = 0, misread = 0;
	for (int round = 0; tally.all < FEWER_SAMPLES; round++) {
		cr_assert_lt(round, 100, "only %lu samples", tally.all);
		const char *folded =
			run_ok("smolder -d 3.5 -t -i 250us -o collapsed -- %s/bin/java -cp "
			       "$EXAMPLES/java Compile 4.5 %s/examples/java/Shop.java",
			       jdk->home, SOURCE_DIR);
		tally_add(&tally, folded);
		in_main += folded_sum(folded, "[main *;call_stub;Compile.main;*");
		misread += folded_sum(folded, "[main *;[broken: Java frame]*");
	}
	cr_expect_gt(in_main, tally.all / 3);
	cr_expect_leq(misread, tally.all / 1000);
	// The short form allows for four standard errors of its fewer samples.
	expect_whole(&tally, accepting() ? 99.5 : 99.1);
}

static void check_flags(int version, const char *flags)
{
	struct child jvm = jdk_start(jdk_require(version), format("%s " H2 " 600", flags));
	check_running(jvm, "main", "Orders.main", FEWER_SAMPLES);
}

#define FLAGS_TEST(name, version, flags) \
	Test(java_whole, name) \
	{ \
		check_flags(version, flags); \
	}

FLAGS_TEST(interpreter_only, 17, "-Xint")
FLAGS_TEST(c1_only, 21, "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC")
FLAGS_TEST(frame_pointers_and_parallel_gc, 11, "-XX:+PreserveFramePointer -XX:+UseParallelGC")
FLAGS_TEST(zgc, 25, "-XX:+UseZGC -Xmx64m")
FLAGS_TEST(shenandoah, 17, "-XX:+UseShenandoahGC -Xmx64m")
FLAGS_TEST(g1_with_compact_headers, 25, "-XX:+UseG1GC -XX:+UseCompactObjectHeaders -Xmx64m")
