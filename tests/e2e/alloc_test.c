#include "support/folded.h"
#include "support/recorder.h"
#include "support/stepped.h"

#include <signal.h>

#define G1 "-XX:+UseG1GC"
#define PARALLEL "-XX:+UseParallelGC"
#define ZGC "-XX:+UnlockExperimentalVMOptions -XX:+UseZGC"

// A sample stands for a whole allocation buffer, so the heap must be small to give 1,200 samples.
// With that many, five points are four standard errors. The buffers are then at most 1.3 MB, or 256
// KB with ZGC.
static void expect_three_to_one(const struct jdk *jdk, const char *flags, const char *options)
{
	struct child jvm = stepped_start(jdk, format("-Xmx64m %s", flags));
	char *folded = stepped_record(&jvm, options, " ns");
	double counted = number_after(child_stop(&jvm, SIGTERM).out, "allocated");
	double all = folded_sum(folded, "*Allocate.main;*");
	double buffers =
		100 *
		folded_sum(folded, "*Allocate.main;Allocate.allocate;Allocate.buffers;byte[]") /
		all;
	double orders =
		100 *
		folded_sum(folded,
			   "*Allocate.main;Allocate.allocate;Allocate.orders;Allocate$Order") /
		all;
	cr_log_info("%s: %.1f%% buffers, %.3f of the count", flags, buffers, all / counted);
	cr_expect(buffers > 70 && buffers < 80 && orders > 20 && orders < 30 &&
			  all > 0.9 * counted && all < 1.1 * counted,
		  "%s: %.1f%% buffers, %.1f%% orders, %.3f of the JVM's count:\n%.3000s", flags,
		  buffers, orders, all / counted, folded);
}

// The short form takes one collector for each JDK, and `make accept` takes all. JDK 8 has no ZGC.
static void check_collectors(const struct jdk *jdk, size_t first)
{
	static const char *const collectors[] = {G1, PARALLEL, ZGC};
	size_t available = jdk->version == 8 ? 2 : 3;
	for (size_t i = 0; i < (accepting() ? available : 1); i++)
		expect_three_to_one(jdk,
				    format("%s Allocate 3072", collectors[(first + i) % available]),
				    "-e alloc -i 512k");
}

JDK_TEST(alloc, measures_three_to_one)
{
	check_collectors(jdk, jdk->version);
}

JDK_TEST(alloc, measures_three_to_one_without_symbols)
{
	check_collectors(jdk_stripped(jdk), jdk->version + 1);
}

JDK_TEST(alloc, warns_where_code_of_c1_refills_its_buffer_unseen)
{
	require_root();
	const char *const signs[] = {"+", "-"};
	for (size_t i = 0; i < (jdk->version == 8 ? 2 : 1); i++) {
		struct child jvm = jdk_start(
			jdk,
			format("-XX:+IgnoreUnrecognizedVMOptions -XX:%sFastTLABRefill " PARALLEL
			       " Crowd 1 0 60",
			       signs[i]));
		char *told = run_ok("smolder -e alloc,wall -d 100ms -f out.pb.gz %d 2>&1", jvm.pid);
		cr_expect_eq(!!strstr(told, "-XX:-FastTLABRefill"), jdk->version == 8 && i == 0,
			     "%s", told);
	}
}

Test(alloc, measures_code_of_c1_without_symbols)
{
	expect_three_to_one(jdk_stripped(jdk_default()),
			    "-XX:+UseSerialGC -XX:TieredStopAtLevel=1 Allocate 3072",
			    "-e alloc@512k");
}

Test(alloc, the_default_interval_widens_and_keeps_the_totals)
{
	expect_three_to_one(jdk_default(), G1 " Allocate 24576", "-e alloc");
}

// The JVM's compilers have no stubs yet when libjvm is mapped.
Test(alloc, follows_a_command_without_symbols)
{
	char *out = run_ok(
		"echo | smolder -e alloc@512k -o collapsed -- %s/bin/java -cp $EXAMPLES/java "
		"-Xmx64m Allocate 2048",
		jdk_stripped(jdk_default())->home);
	expect_near(folded_share(out, "*Allocate.buffers;byte[]", "*Allocate.allocate;*"), 75, 10);
}
