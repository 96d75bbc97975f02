// Tests the events heap and retained on a JVM whose objects are known, against jcmd and a heap
// dump.
#include "base/hash.h"
#include "base/procfs.h"
#include "support/await.h"
#include "support/collectors.h"
#include "support/folded.h"

#include <signal.h>

#define COUNT 100000
#define SECRET "hunter2-secret"

static const char *const paths[] = {
	"[static];Hoard.ORDERS;java.util.HashMap;Hoard$Order",
	"[static];Hoard.ORDERS;java.util.HashMap;Hoard$Order;Hoard$Order.receipt;byte[]",
	"[static];Hoard.JOBS;java.util.concurrent.LinkedBlockingQueue;Hoard$Job",
	"[static];Hoard.LINES;java.util.LinkedList;Hoard$Line",
	"[static];Hoard.chain;Hoard$Link",
	"[thread-local];Hoard.VISITS;java.util.ArrayList;Hoard$Visit",
	"[shared];Hoard.BY_AGE;Hoard$Customer",
	"[stack];*Hoard$Draft",
	"[soft reference];Hoard$Thumbnail[];Hoard$Thumbnail",
};

// These flags change the size of an object or of a reference. They add to the modes of
// support/collectors.h.
static const struct collector layouts[] = {
	{"-XX:+UseParallelGC -XX:-UseCompressedOops", 8, 25},
	{"-XX:+UseSerialGC -XX:-UseCompressedOops -XX:-UseCompressedClassPointers", 8, 25},
	{"-XX:+UseSerialGC -XX:ObjectAlignmentInBytes=256 -Xmx1g", 8, 25},
	{"-XX:+UseParallelGC -XX:+UseCompactObjectHeaders -XX:-UseCompressedOops", 25, 25},
	{"-XX:+UseZGC -XX:+UseCompactObjectHeaders", 25, 25},
};

static struct child start_hoard(const struct jdk *jdk, const char *flags, const char *mode)
{
	return jdk_start(jdk,
			 format(COLLECTOR_OPTIONS " -Xmx512m -XX:SoftRefLRUPolicyMSPerMB=999999 "
						  "%s Hoard %d %s",
				flags, COUNT, mode));
}

static struct outcome read_level(const struct child *jvm, const char *event)
{
	struct outcome outcome = run("smolder -e %s -o collapsed %d", event, jvm->pid);
	cr_assert_eq(outcome.status, 0, "%s", outcome.err);
	return outcome;
}

static bool is_concurrent(const char *flags)
{
	return strstr(flags, "ZGC") || strstr(flags, "Shenandoah");
}

#define expect_within(value, expected, share, ...) \
	({ \
		double value_ = (double)(value), expected_ = (double)(expected); \
		cr_expect(expected_ > 0 && value_ >= expected_ * (1 - (share)) && \
				  value_ <= expected_ * (1 + (share)), \
			  "%.0f is not %.0f: %s", value_, expected_, format(__VA_ARGS__)); \
	})

// Returns the bytes in the line of jcmd's histogram that has this word.
static uint64_t bytes_in_histogram(const char *word)
{
	return strtoull(run_ok("awk '$1 == w || $4 == w { print $3 }' w='%s' histogram", word),
			NULL, 10);
}

static void check_against_jcmd(const struct jdk *jdk, const struct child *jvm, const char *flags)
{
	run_ok("%s/bin/jcmd %d GC.class_histogram -all >histogram", jdk->home, jvm->pid);
	struct outcome heap = read_level(jvm, "heap");
	cr_expect_eq(strstr(heap.err, "`heap` is approximate") != NULL, is_concurrent(flags),
		     "%s: %s", flags, heap.err);
	// jcmd shows only the live objects of a concurrent collector.
	if (!is_concurrent(flags))
		expect_within(folded_sum(heap.out, "*"), bytes_in_histogram("Total"), 0.01, "%s",
			      flags);
	expect_within(folded_sum(heap.out, "Hoard$Order"), bytes_in_histogram("Hoard$Order"),
		      is_concurrent(flags) ? 0.25 : 0, "orders with %s", flags);
}

static void check_against_dump(const struct jdk *jdk, const struct child *jvm, const char *flags)
{
	const char *live = read_level(jvm, "retained").out;
	run_ok("rm -f dump.hprof; %s/bin/jcmd %d GC.heap_dump -all %s", jdk->home, jvm->pid,
	       temp_path("dump.hprof"));
	const char *dumped = run_ok("smolder convert dump.hprof -e retained -o collapsed");
	expect_within(folded_sum(live, "*"), folded_sum(dumped, "*"), 0.02, "%s", flags);
	for (size_t i = 0; i < ARRAY_SIZE(paths); i++)
		expect_within(folded_sum(live, paths[i]), folded_sum(dumped, paths[i]), 0,
			      "%s with %s", paths[i], flags);
	expect_within(folded_sum(live, paths[0]), bytes_in_histogram("Hoard$Order"), 0, "%s",
		      flags);
	cr_expect_eq(folded_sum(live, "*Hoard$Forgotten") + folded_sum(dumped, "*Hoard$Forgotten"),
		     0);
}

static void check_quiet_heap(const struct jdk *jdk, const char *flags)
{
	struct child jvm = start_hoard(jdk, flags, "");
	check_against_jcmd(jdk, &jvm, flags);
	check_against_dump(jdk, &jvm, flags);
	child_stop(&jvm, SIGKILL);
}

// In the short form, the JDKs share the collectors and layouts among them.
static bool is_turn_of(const struct jdk *jdk, const char *flags)
{
	static const struct {
		int version;
		const char *part;
	} turns[] = {
		{8, "G1GC -XX:Object"}, {11, "ParallelGC -XX:-"},     {17, "UseShenandoahGC"},
		{21, "ClassPointers"},	{25, "G1GC -XX:+UseCompact"}, {25, "ZGC -XX:-ZProactive"},
	};
	for (size_t i = 0; i < ARRAY_SIZE(turns); i++)
		if (turns[i].version == jdk->version && strstr(flags, turns[i].part))
			return true;
	return accepting();
}

JDK_TEST(objects, heap_agrees_with_jcmd_and_retained_with_a_heap_dump)
{
	for (const struct collector *gc = NULL; (gc = collector_next(jdk, gc));)
		if (is_turn_of(jdk, gc->flags))
			check_quiet_heap(jdk, gc->flags);
	for (size_t i = 0; i < ARRAY_SIZE(layouts); i++)
		if (jdk->version >= layouts[i].since && is_turn_of(jdk, layouts[i].flags))
			check_quiet_heap(jdk, layouts[i].flags);
}

JDK_TEST(objects, what_a_marking_of_g1_found_dead_is_not_counted)
{
	if (jdk->version != 17 && !accepting())
		return;
	const char *flags =
		"-XX:+UseG1GC -XX:+ExplicitGCInvokesConcurrent -XX:MaxTenuringThreshold=0";
	struct child jvm = start_hoard(jdk, flags, "shed");
	check_against_jcmd(jdk, &jvm, flags);
	cr_expect_eq(folded_sum(read_level(&jvm, "heap").out, "Hoard$Order"), 24 * COUNT / 2);
	cr_expect_eq(folded_sum(read_level(&jvm, "retained").out, paths[0]), 24 * COUNT / 2);
}

// Returns the size, such as "1.5 MiB", that follows these words in a warning, or 0 if there is no
// such warning.
static double size_after(const char *text, const char *words)
{
	const char *at = strstr(text, words);
	char *unit = NULL;
	double size = at ? strtod(at + strlen(words), &unit) : 0;
	const char *prefixes = "KMG", *prefix = at ? strchr(prefixes, unit[1]) : NULL;
	return prefix ? size * (1 << 10 * (prefix - prefixes + 1)) : size;
}

// Returns whether the heap was read between two collections.
static bool check_moving_heap(const struct child *jvm, const char *flags)
{
	// In the example, a job object is as large as a visit object.
	const double visits = (strstr(flags, "Compact") ? 8
			       : strstr(flags, "=32")	? 32
							: 16) *
			      COUNT;
	struct outcome retained = read_level(jvm, "retained");
	double doubt = size_after(retained.err, "`retained` may lack up to ") +
		       size_after(retained.err, ", and have ");
	for (size_t i = 0; i < ARRAY_SIZE(paths); i++)
		if (strstr(paths[i], "$Visit") || strstr(paths[i], "$Job"))
			expect_within(folded_sum(retained.out, paths[i]), visits,
				      0.02 + doubt / visits, "%s with %s: %s", paths[i], flags,
				      retained.err);
	const double orders = (strstr(flags, "=32") || strstr(flags, "ZGC") ? 32 : 24) * COUNT;
	expect_within(folded_sum(retained.out, paths[0]), orders, 0.02 + doubt / orders,
		      "orders with %s: %s", flags, retained.err);
	struct outcome heap = read_level(jvm, "heap");
	if (!is_concurrent(flags))
		expect_within(folded_sum(heap.out, "Hoard$Visit"), visits,
			      size_after(heap.err, "`heap` may be off by up to ") / visits,
			      "%s: %s", flags, heap.err);
	return !doubt;
}

JDK_TEST(objects, a_heap_that_moves_gives_a_right_answer_or_says_how_far_it_is_off)
{
	for (const struct collector *gc = NULL; (gc = collector_next(jdk, gc));) {
		bool is_turn = (jdk->version == 17 && !strcmp(gc->flags, "-XX:+UseG1GC")) ||
			       (jdk->version == 8 && strstr(gc->flags, "Parallel"));
		if (!is_turn && !accepting())
			continue;
		const char *young = is_concurrent(gc->flags) ? "-Xmx256m" : "-Xmn48m";
		struct child jvm = start_hoard(jdk, format("%s %s", gc->flags, young), "churn");
		for (int i = 0; i < (accepting() ? 5 : 2); i++)
			if (!check_moving_heap(&jvm, gc->flags))
				cr_log_info("JDK %d with %s left no time", jdk->version, gc->flags);
		child_stop(&jvm, SIGKILL);
	}
}

Test(objects, a_heap_that_never_rests_is_still_answered)
{
	struct child jvm = start_hoard(jdk_default(), "-XX:+UseSerialGC", "collect");
	check_moving_heap(&jvm, "-XX:+UseSerialGC");
}

static uint64_t hash_writable_memory(pid_t pid)
{
	char *ranges = run_ok("awk '$2 ~ /^rw/ { print $1 }' /proc/%d/maps", pid);
	static uint8_t page[65536];
	uint64_t hash = 0;
	while (*ranges) {
		uint64_t at = strtoull(ranges, &ranges, 16),
			 end = strtoull(ranges + 1, &ranges, 16);
		for (ranges++; at < end; at += sizeof(page))
			if (procfs_read_memory(pid, page, MIN(end - at, sizeof(page)), at))
				hash = hash_seeded(page, MIN(end - at, sizeof(page)), hash);
	}
	return hash;
}

Test(objects, reading_causes_no_safepoint_and_writes_nothing)
{
	struct child jvm =
		start_hoard(jdk_require(17),
			    "-Xmx96m -XX:+UseG1GC -XX:GuaranteedSafepointInterval=0 "
			    "-XX:-G1UseAdaptiveIHOP -XX:InitiatingHeapOccupancyPercent=100 "
			    "-Xlog:safepoint:file=safepoints",
			    "");
	const char *before = read_text(temp_path("safepoints"));
	expect_contains(before, "G1CollectForAllocation");
	const char *running = run_ok("smolder -e heap,retained -o text %d", jvm.pid);
	expect_contains(running, "Hoard.ORDERS");
	cr_expect_str_eq(read_text(temp_path("safepoints")), before);

	kill(jvm.pid, SIGSTOP);
	AWAIT(!run("! grep -L '^State:.T' /proc/%d/task/*/status | grep -q .", jvm.pid).status,
	      "the JVM did not stop");
	uint64_t hash = hash_writable_memory(jvm.pid);
	cr_expect_eq(folded_sum(read_level(&jvm, "retained").out, paths[0]), 24 * COUNT);
	cr_expect(hash && hash_writable_memory(jvm.pid) == hash);
}

Test(objects, a_gzipped_dump_needs_no_root_and_no_output_has_its_strings)
{
	require_root();
	const struct jdk *jdk = jdk_require(17);
	struct child jvm = start_hoard(jdk, "-XX:+UseSerialGC", "");
	run_ok("%s/bin/jcmd %d GC.heap_dump -gz=1 %s", jdk->home, jvm.pid, temp_path("dump.gz"));
	run_ok("zcat dump.gz | grep -ac " SECRET);
	run_ok("cp \"$(command -v smolder)\" . && chmod a+rx . dump.gz smolder");
	run_ok(AS_NOBODY " ./smolder convert dump.gz -o pprof >dumped.pb.gz");
	run_ok("smolder -e heap,retained -f live.pb.gz %d", jvm.pid);
	// A pprof file holds every string of a profile, from which all other outputs are made.
	cr_expect_str_eq(run("zcat dumped.pb.gz live.pb.gz | grep -ac " SECRET).out, "0\n");
	const char *heap = run_ok("smolder convert dumped.pb.gz -e heap -o collapsed");
	cr_expect_eq(folded_sum(heap, "Hoard$Order"), 24 * COUNT);
	const char *retained = run_ok("smolder convert dumped.pb.gz -e retained -o collapsed");
	cr_expect_eq(folded_sum(retained, "[static];Hoard.password;*"), 24 + 32);

	struct outcome cut =
		run("(zcat dump.gz || :) | head -c 30000000 | smolder convert - -e heap");
	cr_expect_eq(cut.status, 0, "%s", cut.err);
	expect_contains(cut.err, "is cut off at byte 30000000");
}

Test(objects, a_heap_past_the_limit_gets_its_histogram_and_allocates_no_graph)
{
	struct child jvm = start_hoard(jdk_default(), "-XX:+UseSerialGC", "");
	// The graph's arrays would not fit this limit on data, and running out would end Smolder.
	struct outcome outcome = run("ulimit -d 20000; SMOLDER_HEAP_MEMORY=20M "
				     "smolder -e retained -o collapsed %d",
				     jvm.pid);
	cr_expect_eq(outcome.status, 0, "%s", outcome.err);
	expect_contains(outcome.err, "`retained` is left out");
	expect_contains(outcome.err, "the limit is 20");
	cr_expect_eq(folded_sum(outcome.out, "Hoard$Order"), 24 * COUNT);
}

Test(objects, virtual_threads_hold_what_their_frames_refer_to)
{
	const struct jdk *jdk = jdk_require(25);
	struct child jvm = start_hoard(jdk, "-XX:+UseG1GC", "virtual");
	check_against_jcmd(jdk, &jvm, "virtual threads");
	const char *chunk = "jdk.internal.vm.StackChunk";
	cr_expect_eq(folded_sum(read_level(&jvm, "heap").out, chunk), bytes_in_histogram(chunk));
	const char *path = "[stack];*Hoard$Parked";
	cr_expect_eq(folded_sum(read_level(&jvm, "retained").out, path), 16 * COUNT);
	// A collection rewrites the references in the frames.
	run_ok("%s/bin/jcmd %d GC.run", jdk->home, jvm.pid);
	cr_expect_eq(folded_sum(read_level(&jvm, "retained").out, path), 16 * COUNT);
}

// The heap starts at 8 GiB, so a compressed reference is an eighth of an address.
JDK_TEST(objects, a_stack_holds_only_what_its_java_frames_refer_to)
{
	const char *library =
		"#include <jni.h>\n"
		"void Java_Lookalikes_callHold(JNIEnv *jni, jclass type, jlong halves) {\n"
		"  volatile jlong address = 8 * (halves & 0xffffffff);\n"
		"  jmethodID hold = (*jni)->GetStaticMethodID(jni, type, \"hold\", \"()V\");\n"
		"  (*jni)->CallStaticVoidMethod(jni, type, hold);\n"
		"}\n";
	run_ok("gcc -shared -fPIC -I%s/include -I%s/include/linux -o call.so -x c %s", jdk->home,
	       jdk->home, temp_file(library));
	struct child jvm = jdk_start(
		jdk, format("-Xmx64m -XX:HeapBaseMinAddress=8g -XX:+UseSerialGC "
			    "-Xcomp -XX:-TieredCompilation -XX:CompileCommand=quiet "
			    "-XX:CompileCommand=compileonly,Lookalikes::spill Lookalikes %s",
			    temp_path("call.so")));
	const char *retained = read_level(&jvm, "retained").out;
	cr_expect_eq(folded_sum(retained, "[stack];Lookalikes$Spilled"), 6 * 16);
	cr_expect_eq(folded_sum(retained, "[stack];Lookalikes$Local"), 2 * 16);
	cr_expect_eq(folded_sum(retained, "[soft reference];*Lookalikes$Cached"), 2 * 16);
}

JDK_TEST(objects, a_global_reference_of_jni_is_a_root)
{
	const char *agent =
		"#include <jvmti.h>\n"
		"static void hold(jvmtiEnv *env, JNIEnv *jni, jthread thread) {\n"
		"  for (int i = 0; i < 1000; i++)\n"
		"    (*jni)->NewGlobalRef(jni, (*jni)->NewDoubleArray(jni, 10));\n"
		"}\n"
		"jint Agent_OnLoad(JavaVM *vm, char *options, void *reserved) {\n"
		"  jvmtiEnv *env;\n"
		"  jvmtiEventCallbacks callbacks = {.VMInit = hold};\n"
		"  (*vm)->GetEnv(vm, (void **)&env, JVMTI_VERSION_1_0);\n"
		"  (*env)->SetEventCallbacks(env, &callbacks, sizeof(callbacks));\n"
		"  return (*env)->SetEventNotificationMode(env, 1, JVMTI_EVENT_VM_INIT, 0);\n"
		"}\n";
	run_ok("gcc -shared -fPIC -I%s/include -I%s/include/linux -o hold.so -x c %s", jdk->home,
	       jdk->home, temp_file(agent));
	struct child jvm =
		jdk_start(jdk, format("-Xmx64m -agentpath:%s Hoard 1", temp_path("hold.so")));
	cr_expect_eq(folded_sum(read_level(&jvm, "retained").out, "[JNI global];double[]"),
		     1000 * (16 + 80));
}

Test(objects, an_unknown_collector_is_named_with_the_way_around_it)
{
	struct child jvm =
		jdk_start(jdk_require(17), COLLECTOR_OPTIONS " -XX:+UseEpsilonGC Hoard 1");
	struct outcome outcome = run("smolder -e heap %d", jvm.pid);
	cr_expect_eq(outcome.status, 1);
	expect_contains(outcome.err, "the Epsilon collector");
	expect_contains(outcome.err, "GC.heap_dump");
}
