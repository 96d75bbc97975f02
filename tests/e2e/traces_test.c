// Tests trace ids and keys of the logging context, on an example whose stacks spell their ids.
#include "base/text.h"
#include "support/collectors.h"
#include "support/formats.h"
#include "support/recorder.h"
#include "support/traced.h"

#include <signal.h>

#define WALL "-e wall -i 2ms"

static struct trace_tally check_run(const struct jdk *jdk, const char *first, const char *arguments,
				    const char *options)
{
	const char *what = format("JDK %d, %s %s", jdk->version, first, arguments);
	struct child example = traced_start(jdk, first, arguments);
	const struct profile *profile = traced_record(&example, options);
	child_stop(&example, SIGKILL);
	struct trace_tally tally = traced_check(profile, what);
	cr_expect(tally.computing > tally.missing, "%s: %lu samples with ids, and %lu without",
		  what, tally.computing, tally.missing);
	uint64_t with_ids = tally.computing + tally.pausing;
	cr_expect_eq(tally.tenants, strstr(options, "--context tenant") ? with_ids : 0, "%s", what);
	return tally;
}

static void check_collector(const struct jdk *jdk, const struct collector *gc, const char *mode)
{
	const char *arguments = format(COLLECTOR_OPTIONS " %s Traced 300 %s", gc->flags, mode);
	struct trace_tally tally = check_run(jdk, "", arguments, WALL " --context tenant");
	cr_expect(tally.untraced && (tally.pausing || strstr(mode, "virtual")), "%s", arguments);
	// These collectors stop nothing, so only a rare race can spoil a read.
	if (gc->is_concurrent && !strstr(mode, "virtual"))
		cr_expect_lt(20 * tally.missing, tally.computing + tally.pausing, "%s", arguments);
}

JDK_TEST(traces, no_sample_has_a_wrong_id_under_any_collector)
{
	for (const struct collector *gc = NULL; (gc = collector_next(jdk, gc));) {
		// The short form takes each way of reading objects once.
		bool is_short = gc->is_concurrent ? jdk->version != 21
				: jdk->version == 8
					? strstr(gc->flags, "Parallel") != NULL
					: strstr(gc->flags, "ShenandoahGC -XX:+UseCompact") != NULL;
		if (accepting() || is_short)
			check_collector(jdk, gc, jdk->version % 2 ? "log4j" : "logback");
		if (jdk->version >= 21 && (accepting() || strstr(gc->flags, "ZGenerational")))
			check_collector(jdk, gc, "logback virtual");
	}
}

Test(traces, strings_and_references_of_any_width_are_read)
{
	check_run(jdk_default(), "",
		  "-XX:-CompactStrings -XX:-UseCompressedOops -XX:-UseCompressedClassPointers "
		  "-Dlog4j2.isThreadContextMapInheritable=true -Dlog4j2.enable.threadlocals=false "
		  "Traced 300 log4j",
		  "-e cpu -i 1ms --context tenant");
}

Test(traces, allocations_have_ids)
{
	check_run(jdk_default(), "", "-XX:TLABSize=16k -XX:-ResizeTLAB Traced 300",
		  "-e alloc -i 16k");
}

Test(traces, a_wait_that_never_ends_has_its_ids_and_only_named_keys_are_read)
{
	// Without the collections, nothing can spoil the one read of that thread.
	struct child example = traced_start(
		jdk_default(), "", "-XX:+DisableExplicitGC -Xmx1g -Xmn900m Traced 300 logback");
	struct profile *profile =
		traced_record(&example, WALL " --context tenant --context BB --context absent");
	cr_expect_gt(traced_check(profile, "G1").stuck, 0);

	const char *cut = "...";
	for (int i = 0; i < 128; i++)
		cut = format("\xe2\x82\xac%s", cut);
	size_t long_values = 0;
	VEC_FOREACH(sample, &profile->samples) {
		const char *value = profile_sample_label(profile, sample, "BB");
		cr_assert(!value || text_equals(value, cut), "%s", value);
		long_values += value != NULL;
	}
	cr_expect_gt(long_values, 0);
	cr_expect_str_eq(run_ok("gzip -dc traced.pprof | grep -ac secret || true"), "0\n");
	expect_contains(warnings_of(profile), "no sampled thread had the key 'absent'");
	expect_lacks(warnings_of(profile), "'tenant'");
}

Test(traces, libraries_that_load_during_the_recording_are_found)
{
	require_root();
	run_ok("smolder " WALL " --context tenant -f traced.pprof -- %s/bin/java %s Traced 1 log4j",
	       jdk_default()->home, traced_options(""));
	struct trace_tally tally = traced_check(traced_read("traced.pprof"), "launched");
	cr_expect(tally.computing && tally.pausing && tally.tenants);
}

Test(traces, a_logging_context_that_cannot_be_read_is_named)
{
	struct child example = traced_start(
		jdk_default(), "", "-Dlog4j2.garbagefree.threadContextMap=true Traced 300 log4j");
	const struct profile *profile = traced_record(&example, WALL " --context tenant");
	cr_expect_gt(traced_check(profile, "garbage-free").computing, 0);
	expect_contains(warnings_of(profile), "GarbageFreeSortedArrayThreadContextMap");
}

Test(traces, keys_that_cannot_be_labels_are_refused)
{
	static const char *const cases[][2] = {
		{"--context a,b", "give one key for each --context"},
		{"--context ''", "cannot be the name of a label"},
		{"--context thread", "a label 'thread' of its own"},
		{"$(seq -f '--context k%g' 9)", "at most 8 keys"},
		{"-e itimer --context tenant", "itimer cannot read the logging context"},
	};
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct outcome outcome = run("smolder %s $$", cases[i][0]);
		cr_expect_eq(outcome.status, 2, "%s", cases[i][0]);
		expect_contains(outcome.err, cases[i][1]);
	}
}

// Compiles the example's own class for this copy of the library, which may have the package names
// of the Java agent.
static const char *compile_for_sdk(const char *class_path)
{
	const char *shaded = "io.opentelemetry.javaagent.shaded";
	run_ok("rm -rf sdk && mkdir sdk && cp " SOURCE_DIR "/examples/traces/sdk/Spans.java . && "
	       "compile() { java --module jdk.compiler/com.sun.tools.javac.Main --release 8 "
	       "-proc:none -cp '%s' -d sdk Spans.java; } && { compile 2>/dev/null || { sed -i -E "
	       "'s/io.opentelemetry.(api|context)/%s.&/; s/io.opentelemetry(.instr)/%s\\1/' "
	       "Spans.java && compile; }; }",
	       class_path, shaded, shaded);
	return format("sdk:'%s'", class_path);
}

// OTEL_CLASSPATH holds class paths separated by spaces, each with opentelemetry-sdk-trace,
// opentelemetry-instrumentation-api, and what they depend on.
JDK_TEST(traces, ids_are_read_from_the_stand_in_and_the_real_sdk)
{
	cr_expect_gt(check_run(jdk, "", "Traced 300", WALL).pausing, 0);
	if (!accepting())
		return;
	if (!getenv("OTEL_CLASSPATH"))
		skip_test("OTEL_CLASSPATH does not name OpenTelemetry's SDK");
	char *rest = format("%s", getenv("OTEL_CLASSPATH"));
	for (const char *path; (path = strtok_r(rest, " ", &rest));) {
		const char *first = compile_for_sdk(path);
		cr_expect_gt(check_run(jdk, first, "Traced 300 logback", WALL " --context tenant")
				     .pausing,
			     0);
		if (jdk->version >= 21)
			check_run(jdk, first, "-XX:+UseZGC Traced 300 log4j virtual",
				  WALL " --context tenant");
	}
}
