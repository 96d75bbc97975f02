// A whole stack can still be wrong, so these tests check Java stacks against programs whose calls
// are known.
#include "base/alloc.h"
#include "base/hash.h"
#include "base/map.h"
#include "base/text.h"
#include "base/vec.h"
#include "runtime/hotspot/open.h"
#include "runtime/hotspot/walk_config.h"
#include "support/folded.h"
#include "support/jdk.h"
#include "support/recorder.h"
#include "support/toolchain.h"

#include <signal.h>

TestSuite(java_right, .init = require_root);

static uint64_t edge_key(const char *caller, const char *callee)
{
	return hash_seeded(callee, strlen(callee), hash_bytes(caller, strlen(caller)));
}

// For each possible call, the frame that must stand between caller and callee, or "-".
static struct map *read_edges(const char *text)
{
	struct map *edges = xcalloc(1, sizeof(*edges));
	for (char *rest = xstrdup(text); *rest;) {
		const char *caller = strsep(&rest, " "), *callee = strsep(&rest, " ");
		map_insert(edges, edge_key(caller, callee))->pointer = strsep(&rest, "\n");
	}
	return edges;
}

static bool is_possible(const struct map *edges, const char *line)
{
	CLEANUP(free) char *copy = xstrndup(line, strrchr(line, ' ') - line);
	CLEANUP(vec_free) struct string_vec between = {0};
	char *rest = strstr(copy, ";call_stub;Maze.main");
	if (!rest || strstr(line, "[broken"))
		return false;
	rest += strlen(";call_stub;");
	const char *caller = strsep(&rest, ";");
	for (const char *frame; (frame = strsep(&rest, ";"));) {
		if (!text_starts_with(frame, "Maze.m")) {
			VEC_PUSH(&between, frame);
			continue;
		}
		const char *via = map_get(edges, edge_key(caller, frame)) ?: "no such call";
		bool found = !between.count && text_equals(via, "-");
		VEC_FOREACH(other, &between)
			found |= text_equals(*other, via);
		if (!found)
			return false;
		caller = frame;
		between.count = 0;
	}
	return true;
}

Test(java_right, the_check_of_the_maze_can_fail)
{
	struct map *edges = read_edges("Maze.main Maze.m0 -\nMaze.m0 Maze.m1 Maze.apply\n");
	cr_expect(is_possible(edges, "a;call_stub;Maze.main;Maze.m0;Maze.apply;b;Maze.m1 1"));
	cr_expect_not(is_possible(edges, "a;call_stub;Maze.main;Maze.m0;Maze.m1 1"));
	cr_expect_not(is_possible(edges, "a;call_stub;Maze.main;Maze.m1 1"));
	cr_expect_not(is_possible(edges, "a;call_stub;Maze.main;b;Maze.m0 1"));
	cr_expect_not(is_possible(edges, "a;call_stub;Maze.m0 1"));
}

// With type profiles, C2 may inline the usual receiver of a call that has many. A sample in the
// code that checks the receiver is then shown in the inlined method, even if the check fails,
// because the JVM has no record of its own for that code. The maze runs without them.
JDK_TEST(java_right, a_maze_of_calls_shows_no_impossible_caller)
{
	setenv("SMOLDER_RING_SIZE", "128m", true);
	struct child maze =
		jdk_start(jdk, "-XX:CompileCommand=quiet '-XX:CompileCommand=exclude,Maze::*slow' "
			       "-XX:-UseTypeProfile -cp $EXAMPLES/maze Maze 600 "
			       "$EXAMPLES/maze/libmaze.so");
	struct map *edges = read_edges(read_text(BUILD_DIR "/examples/maze/maze.edges"));
	uint64_t all = 0, impossible = 0;
	const char *example = "", *folded = "";
	for (int round = 0; all < (accepting() ? 100000 : 20000); round++) {
		cr_assert_lt(round, 50);
		folded = record_cpu(maze.pid, "-t -i 100us", 2);
		for (char *rest = format("%s", folded), *line; (line = strsep(&rest, "\n"));) {
			uint64_t count = strtoull(strrchr(line, ' ') ?: "", NULL, 10);
			if (!text_starts_with(line, "[main "))
				continue;
			all += count;
			if (!is_possible(edges, line)) {
				impossible += count;
				example = line;
			}
		}
	}
	cr_log_info("JDK %d: %lu of %lu are impossible", jdk->version, impossible, all);
	cr_expect_lt(1000 * impossible, all, "%lu of %lu, such as %s", impossible, all, example);
	expect_contains(folded, ";Maze.throughC;Java_Maze_throughC;");
	expect_contains(folded, ";Maze$$Lambda.applyAsLong;Maze.m");
	expect_contains(folded, ";java/lang/reflect/Method.invoke;");
	child_stop(&maze, SIGKILL);
}

static int line_in_burn(const char *text)
{
	return atoi(run_ok("grep -nF '%s' %s/examples/java/Burn.java", text, SOURCE_DIR));
}

JDK_TEST(java_right, exact_leaves_have_their_tier_inlining_signature_and_line)
{
	struct child burn =
		jdk_start(jdk, "-XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints -Xbatch "
			       "-XX:-TieredCompilation -XX:CompileCommand=inline,Burn::spin Burn");
	const char *folded = record_cpu(burn.pid, "-i 200us -f all.pb.gz -f - --lines", 1);
	const char *const methods[] = {"price", "render", "audit"};
	const double percents[] = {50, 30, 20};
	for (int i = 0; i < 3; i++) {
		const char *calls =
			format("*;Burn.serve:%d;Burn.%s:%d;Burn.spin:*",
			       line_in_burn(format(" %s(unit)", methods[i])), methods[i],
			       line_in_burn(format("void %s(", methods[i])) + 1);
		expect_near(folded_share(folded, calls, "*Burn.main*"), percents[i], 3);
	}
	for (int shift = 0, line = line_in_burn("x << 13"); shift < 3; shift++)
		cr_expect_gt(folded_share(folded, format("*;Burn.spin:%d", line + shift), "*"), 5);

	folded = record_cpu(burn.pid, "-i 1ms --ann --sig", 0.2);
	cr_expect_gt(folded_share(folded, "*Burn.*(I)*_[j]*;Burn.spin(I)J_[i]*", "*Burn.main*"),
		     90);
	expect_lacks(run_ok("smolder convert all.pb.gz"), "DebugNonSafepoints");
	child_stop(&burn, SIGKILL);
}

Test(java_right, text_says_once_that_leaves_are_approximate_and_gives_the_tiers)
{
	struct child burn = jdk_start(jdk_default(), "-Xbatch Burn");
	record_cpu(burn.pid, "-f out.folded -f out.pb.gz", 0.5);
	const char *text = run_ok("smolder convert out.pb.gz");
	const char *note = strstr(text, "-XX:+DebugNonSafepoints");
	cr_assert_not_null(note, "%s", text);
	expect_lacks(note + 1, "-XX:+DebugNonSafepoints");
	cr_expect_gt(number_after(text, "C2"), 90, "%s", text);
	expect_contains(run("smolder doctor %d", burn.pid).out, "-XX:+DebugNonSafepoints");
	child_stop(&burn, SIGKILL);
}

JDK_TEST(java_right, unloaded_code_never_lends_its_name)
{
	struct child jvm =
		jdk_start(jdk, "-Xbatch -XX:+UseSerialGC -Xmx16m -XX:CompileCommand=quiet "
			       "'-XX:CompileCommand=dontinline,*::applyAsLong' Unload 600");
	const char *folded = record_cpu(jvm.pid, "-i 250us", accepting() ? 10 : 1.5);
	cr_expect_gt(folded_sum(folded, "*;Unload.eatApple;*$Apple.applyAsLong*"), 200);
	cr_expect_gt(folded_sum(folded, "*;Unload.eatBerry;*$Berry.applyAsLong*"), 200);
	cr_expect_eq(folded_sum(folded, "*;Unload.eatApple;*$Berry.*"), 0);
	cr_expect_eq(folded_sum(folded, "*;Unload.eatBerry;*$Apple.*"), 0);
	child_stop(&jvm, SIGKILL);
}

static bool note_end(void *end, const struct blob *blob)
{
	*(uint64_t *)end = blob->code_end;
	return true;
}

// The unwinder keeps its cached rules while these words stay the same. The JVM's tables do not list
// them, so this checks that the first is the end of the used part of its heap.
JDK_TEST(java_right, the_unwinder_watches_the_free_space_of_a_code_cache_that_is_swept)
{
	struct child child = jdk_start(jdk, "-Xint Crowd 0 0 600");
	struct hotspot *jvm;
	struct code_cache cache;
	struct hotspot_config config;
	assert_ok(jvm_open(child.pid, &jvm));
	assert_ok(code_cache_read(jvm, &cache));
	walk_config_read(&cache, &config);
	cr_assert_eq(config.free_space[0] != 0, hotspot_version(jvm) <= 19);
	if (config.free_space[0]) {
		uint64_t code_end = 0;
		code_cache_each(&cache, note_end, &code_end);
		uint64_t segments = memory_word(hotspot_memory(jvm), config.free_space[0]);
		cr_expect_lt(cache.heaps[0].start + (segments << cache.segment_shift) - code_end,
			     64 << 10);
	}
	hotspot_destroy(jvm);
	child_stop(&child, SIGKILL);
}

JDK_TEST(java_right, a_retransformed_class_keeps_its_whole_stack)
{
	run_ok("printf 'Premain-Class: Retransform\\nCan-Retransform-Classes: true\\n' > manifest "
	       "&& "
	       "%s/bin/jar cfm agent.jar manifest",
	       jdk->home);
	struct child burn = jdk_start(jdk, "-javaagent:agent.jar Burn");
	child_await(&burn, "retransformed");
	size_t printed = strlen(read_text(burn.out_path));
	const char *folded = record_cpu(burn.pid, "-t -i 500us", 1);
	cr_expect_gt(strlen(read_text(burn.out_path)), printed, "it happened while we sampled");
	cr_expect_geq(folded_share(folded, "[main *;call_stub;Burn.main*", "[main *"), 99.5);
	cr_expect_geq(folded_share(folded, "*;Burn.main;Burn.serve;Burn.*", "[main *"), 97);
	child_stop(&burn, SIGKILL);
}

static const char *repeat(const char *frame, int times)
{
	char *text = format("%*s", (int)strlen(frame) * times, "");
	for (int i = 0; i < times; i++)
		memcpy(text + i * strlen(frame), frame, strlen(frame) + 1);
	return text;
}

static void check_depth(const char *flags, int frames, const char *options, bool fits)
{
	struct child deep = jdk_start(
		jdk_default(),
		format("%s -XX:CompileCommand=dontinline,Deep::work Deep recursive %d 600", flags,
		       frames));
	const char *folded = record_cpu(deep.pid, format("-i 2ms %s", options), 0.3);
	const char *pattern =
		fits ? format("*;Deep.main;*;Deep.lambda$main$0%s;Deep.work*",
			      repeat(";Deep.recurse", frames))
		     : format("[truncated]%s;Deep.work*", repeat(";Deep.recurse", 2047));
	// A sample whose walk the loader had to finish has only a part of the stack, and is marked
	// as truncated.
	uint64_t all = folded_sum(folded, "*;Deep.work*"), as_asked = folded_sum(folded, pattern);
	uint64_t cut = folded_sum(folded, "[truncated];*;Deep.work*");
	cr_expect(as_asked > all * 3 / 4 && (fits ? as_asked : 0) + cut == all,
		  "%s, %d frames: of %lu, %lu are as asked and %lu cut", flags, frames, all,
		  as_asked, cut);
	child_stop(&deep, SIGKILL);
}

Test(java_right, deep_stacks_are_whole_or_say_that_they_are_cut)
{
	check_depth("", 100, "", true);
	check_depth("", 1000, "", true);
	check_depth("-Xint", 1000, "", true);
	check_depth("-Xint", 3000, "", false);
	check_depth("-Xint", 3000, "-j 4096", true);
}

static void java_right_virtual_threads(const struct jdk *jdk)
{
	struct child jvm = jdk_start(jdk, "Virtual");
	const char *folded = record_cpu(jvm.pid, "-t -i 250us", 2);
	const char *carrier = "[ForkJoinPool-*;call_stub;*WorkerThread.run*";
	cr_expect_geq(folded_share(folded, carrier, "[ForkJoinPool-*"), 99.8);
	uint64_t steady = folded_sum(folded, "*.enterSpecial;*;Virtual.steady;Virtual.descend;*");
	uint64_t restless =
		folded_sum(folded, "*.enterSpecial;*;Virtual.restless;Virtual.descend;*");
	uint64_t resumed =
		folded_sum(folded, "*Continuation.run;[gap: frames in the heap];*descend;*");
	cr_expect(steady > 500 && restless + resumed > 500, "%lu, %lu", steady, restless + resumed);
	expect_near(steady + restless + resumed, folded_sum(folded, "*;Virtual.descend;*"), 8);
	child_stop(&jvm, SIGKILL);
}
JDK_TEST_ON(java_right, virtual_threads, 21)
JDK_TEST_ON(java_right, virtual_threads, 25)

Test(java_right, a_stack_runs_through_a_foreign_function_and_its_upcall)
{
	struct child jvm = jdk_start(jdk_require(25),
				     "-XX:CompileCommand=dontinline,Upcall::compare " SOURCE_DIR
				     "/examples/jni/Upcall.java 600");
	const char *folded = record_cpu(jvm.pid, "-t -i 200us", 2);
	cr_expect_geq(folded_share(folded, "[main *;call_stub;*;Upcall.main*", "[main *"), 99.8);
	cr_expect_gt(folded_sum(folded, "*;Upcall.main;*sort*;upcall_stub*;Upcall.compare*"), 0);
	child_stop(&jvm, SIGKILL);
}

JDK_TEST(java_right, a_waiting_thread_has_its_whole_name_and_a_stack_into_libc)
{
	struct child jvm = jdk_start(jdk, "Stuck");
	const char *folded = run_ok("smolder -e wall -d 0.3 -t -o collapsed %d", jvm.pid);
	cr_expect_gt(folded_share(folded, "*;call_stub;java/lang/Thread.run;*Stuck*;*_[k]",
				  "[postman of the café ☕ tid=*"),
		     90);
	child_stop(&jvm, SIGKILL);
}

Test(java_right, intrinsics_have_their_names)
{
	write_source("Copy.java",
		     "class Copy { public static void main(String[] args) { byte[] bytes = new "
		     "byte[1 << 16]; System.out.println(\"ready\"); for (long end = "
		     "System.nanoTime() + 60_000_000_000L; System.nanoTime() < end;) "
		     "new java.util.zip.CRC32().update(bytes); } }");
	struct child jvm = jdk_start(
		jdk_default(), "-XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints Copy.java");
	const char *folded = record_cpu(jvm.pid, "-t -i 1ms", 1);
	cr_expect_gt(folded_sum(folded, "*;Copy.main;*CRC32.update*;updateBytesCRC32"), 100, "%s",
		     folded);
	child_stop(&jvm, SIGKILL);
}
