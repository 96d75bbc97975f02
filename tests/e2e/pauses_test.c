// Tests the safepoints that Smolder lists, against the JVM's own log.
#include "base/clock.h"
#include "base/text.h"
#include "profile/model/pause.h"
#include "support/agent.h"
#include "support/await.h"
#include "support/folded.h"
#include "support/formats.h"
#include "support/recorder.h"
#include "support/stepped.h"

#include <signal.h>

// Without periodic safepoints, no safepoint comes between the start of the log and the start of the
// recording.
#define JAVA_OPTIONS \
	"-XX:+UnlockDiagnosticVMOptions -XX:+UnlockExperimentalVMOptions " \
	"-XX:+IgnoreUnrecognizedVMOptions -XX:GuaranteedSafepointInterval=0 " \
	"-XX:BiasedLockingStartupDelay=0 -Xbatch -XX:-TieredCompilation " \
	"-XX:-UseCountedLoopSafepoints -XX:+DebugNonSafepoints -Xmx64m"

TestSuite(pauses, .init = require_root);

struct logged {
	char cause[64]; // from JDK 17 on
	double reach_ns, duration_ns;
};

DEFINE_VEC(logged_vec, struct logged)

static struct logged_vec parse_log(const char *text)
{
	struct logged_vec log = {0};
	for (char *rest = format("%s", text), *line; (line = strsep(&rest, "\n"));) {
		struct logged entry = {0};
		if (strstr(line, "Stopping threads took:")) {
			entry.reach_ns = 1e9 * number_after(line, "Stopping threads took:");
			entry.duration_ns = 1e9 * number_after(line, "were stopped:");
		} else if (strstr(line, "Reaching safepoint:")) {
			sscanf(strchr(line, '"'), "\"%63[^\"]", entry.cause);
			entry.reach_ns = number_after(line, "Reaching safepoint:");
			entry.duration_ns = number_after(line, "Total:");
		}
		if (entry.duration_ns)
			VEC_PUSH(&log, entry);
	}
	return log;
}

struct recorded {
	struct profile *profile; // its pauses are in the order of time
	struct logged_vec log;
	const char *text;
};

static int compare_starts(const void *a, const void *b)
{
	return COMPARE(((const struct pause *)a)->start_ns, ((const struct pause *)b)->start_ns);
}

static struct recorded record_pauses(const struct jdk *jdk, const char *flags, const char *options)
{
	const char *logging =
		jdk->version == 8 ? "-XX:+PrintGCApplicationStoppedTime" : "-Xlog:safepoint";
	struct child jvm = stepped_start(jdk, format(JAVA_OPTIONS " %s %s Pauses", logging, flags));
	struct child recorder =
		child_start("smolder %s -f out.pb.gz -f out.txt %d", options, jvm.pid);
	child_await(&recorder, "Recording ");
	size_t earlier = strlen(read_text(jvm.out_path));
	run_ok("echo >steps");
	child_await(&jvm, "done");
	cr_assert_eq(child_stop(&recorder, SIGINT).status, 0, "%s", read_text(recorder.err_path));
	struct recorded recorded = {.log = parse_log(child_stop(&jvm, SIGKILL).out + earlier)};
	recorded.profile = profile_create(RESOLUTION_EXACT);
	assert_ok(
		import_file(temp_path("out.pb.gz"), &(struct import_options){0}, recorded.profile));
	VEC_SORT(&recorded.profile->pauses, compare_starts);
	recorded.text = read_text(temp_path("out.txt"));
	return recorded;
}

static void expect_agreement(const struct recorded *recorded, bool has_causes)
{
	const struct profile *profile = recorded->profile;
	cr_assert_gt(recorded->log.count, 100);
	cr_assert_eq(profile->pauses.count, recorded->log.count, "%zu listed, %zu logged:\n%s",
		     profile->pauses.count, recorded->log.count, recorded->text);
	double reach_ns = 0, duration_ns = 0, logged_reach_ns = 0, logged_duration_ns = 0;
	for (size_t i = 0; i < recorded->log.count; i++) {
		const struct pause *pause = &profile->pauses.items[i];
		const struct logged *logged = &recorded->log.items[i];
		reach_ns += (double)pause->reach_ns;
		duration_ns += (double)pause->duration_ns;
		logged_reach_ns += logged->reach_ns;
		logged_duration_ns += logged->duration_ns;
		// JDK 8 and 11 write their log before they stop their counter.
		if (!*logged->cause)
			continue;
		expect_near((double)pause->reach_ns, logged->reach_ns, 0);
		expect_near((double)pause->duration_ns, logged->duration_ns, 0);
		cr_expect_str_eq(profile_string(profile, pause->cause),
				 has_causes ? logged->cause : "");
	}
	cr_log_info("%zu safepoints, %.4f of the logged length", recorded->log.count,
		    duration_ns / logged_duration_ns);
	expect_near(reach_ns / logged_reach_ns, 1, 0.05);
	expect_near(duration_ns / logged_duration_ns, 1, 0.05);
}

// The loop takes at least 100 ms, and each of two collections has to wait for nearly all of it.
static void expect_the_loop(const struct recorded *recorded)
{
	const struct profile *profile = recorded->profile;
	size_t blamed = 0;
	VEC_FOREACH(pause, &profile->pauses) {
		const char *thread = profile_label(profile, pause->late_labels, LABEL_THREAD) ?: "";
		blamed += text_equals(thread, "culprit") && pause->reach_ns > 20 * NS_PER_MS;
	}
	cr_expect_gt(blamed, 0, "%s", recorded->text);
	expect_contains(recorded->text, "for \"culprit\"");
	expect_contains(recorded->text, "at Pauses.churn");
	expect_contains(recorded->text, "at Pauses.keepChurning");
}

JDK_TEST(pauses, agree_with_the_log_and_name_the_late_loop)
{
	static const char *const collectors[] = {"G1", "Serial", "Parallel"};
	for (size_t i = 0; i < (accepting() ? ARRAY_SIZE(collectors) : 1); i++) {
		const char *name = collectors[(jdk->version + i) % ARRAY_SIZE(collectors)];
		struct recorded recorded =
			record_pauses(jdk, format("-XX:+Use%sGC", name), "-e wall");
		expect_agreement(&recorded, true);
		expect_the_loop(&recorded);
		size_t full = 0, dumps = 0;
		VEC_FOREACH(pause, &recorded.profile->pauses) {
			full += text_equals(profile_string(recorded.profile, pause->gc_cause),
					    "Full (System.gc())");
			dumps += text_equals(profile_string(recorded.profile, pause->cause),
					     "ThreadDump");
		}
		cr_expect_eq(full, 3, "%s", recorded.text);
		// JDK 8 and 11 forget an operation that comes and goes between two context
		// switches.
		cr_expect(dumps <= 100 && dumps >= (jdk->version < 17 ? 50 : 100), "%s",
			  recorded.text);
	}
}

Test(pauses, agree_with_the_log_without_performance_counters)
{
	struct recorded recorded =
		record_pauses(jdk_require(25), "-XX:-UsePerfData -XX:+UseSerialGC", "-e wall");
	expect_agreement(&recorded, true);
	expect_the_loop(&recorded);
}

Test(pauses, agree_with_the_log_without_symbols_or_a_shared_file)
{
	struct recorded recorded = record_pauses(
		jdk_stripped(jdk_require(17)), "-XX:+PerfDisableSharedMem -XX:+UseG1GC", "-e wall");
	expect_agreement(&recorded, false);
	expect_contains(recorded.text, "a full GC (System.gc())");
}

Test(pauses, a_jvm_that_hides_them_gets_a_warning)
{
	struct child jvm = jdk_start(jdk_require(11), "-XX:-UsePerfData Sleeps");
	expect_contains(run("smolder -e wall -d 0.1 %d", jvm.pid).err, "-XX:-UsePerfData");
	child_stop(&jvm, SIGKILL);
}

// The loop has all the CPU time while a safepoint waits, and nothing of the collections is left.
Test(pauses, ttsp_keeps_what_ran_while_a_safepoint_waited)
{
	struct recorded recorded =
		record_pauses(jdk_default(), "-XX:+UseSerialGC", "--ttsp -i 1ms");
	const char *folded = collapsed_of(recorded.profile);
	cr_expect_gt(folded_share(folded, "*;Pauses.churn*", "*Pauses.*"), 95, "%s", folded);
	// A safepoint's time is known only to some microseconds, and a sample can fall within that
	// error.
	cr_expect_leq(folded_sum(folded, "*VMThread::evaluate_operation*"), 3, "%s", folded);
	expect_the_loop(&recorded);
}

Test(pauses, a_safepoint_that_is_never_reached_is_listed)
{
	struct child jvm = jdk_start(jdk_default(),
				     "-XX:+UseSerialGC -XX:-TieredCompilation -Xbatch Unyielding");
	struct outcome outcome;
	AWAIT(strstr((outcome = run("smolder -e wall -d 0.5 %d", jvm.pid)).err, "still paused"),
	      "%s%s", outcome.err, outcome.out);
	expect_contains(outcome.out, "a slow safepoint: waited ");
	expect_contains(outcome.out, "at Unyielding.churn");
	expect_contains(outcome.out, "in order to start a full GC");
	child_stop(&jvm, SIGKILL);
}

// The agent has other hooks than `record`: it walks waits from a self-interrupt.
Test(pauses, the_agent_keeps_them)
{
	struct agent agent = agent_start("-e cpu,wall -a");
	run_ok("mkfifo steps");
	struct child jvm = sandbox_start("%s/bin/java -cp $EXAMPLES/java " JAVA_OPTIONS
					 " -XX:+UseSerialGC Pauses <>steps",
					 jdk_require(11)->home);
	child_await(&jvm, "ready");
	agent_await_window(&agent);
	run_ok("echo >steps");
	child_await(&jvm, "done");
	agent_await_window(&agent);
	const char *text = run_ok("smolder query --store store -e wall");
	expect_contains(text, "GenCollectFull: Full (System.gc())");
	expect_contains(text, "a slow safepoint: waited ");
	expect_contains(text, "for \"culprit\"");
	expect_contains(text, "ThreadDump");
	expect_lacks(agent_stop(&agent), "are not listed");
}
