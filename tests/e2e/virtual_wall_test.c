// Tests virtual threads in the events that account for time, and in requests.
#include "base/clock.h"
#include "base/text.h"
#include "format/import.h"
#include "profile/model/request.h"
#include "profile/model/state.h"
#include "support/agent.h"
#include "support/await.h"
#include "support/cgroup.h"
#include "support/checkout.h"
#include "support/folded.h"
#include "support/recorder.h"

#include <math.h>
#include <signal.h>

#define ROOT "jdk/internal/vm/Continuation.enter;"
#define HALF_SECOND 500000000ULL

static const char *record(pid_t pid, const char *options)
{
	require_root();
	const char *path = temp_path(format("%d.pb.gz", pid));
	run_ok("smolder %s -f %s %d", options, path, pid);
	return path;
}

static char *folded_of(const char *path, const char *options)
{
	return run_ok("smolder convert %s -o collapsed %s", options, path);
}

static void virtual_wall_each_parked_thread_has_the_whole_window(const struct jdk *jdk)
{
	struct child jvm = jdk_start(jdk, "Parked 3000");
	const char *path = record(jvm.pid, "-e wall,lock -d 0.5");
	child_stop(&jvm, SIGKILL);
	const char *parked = folded_of(path, "-e wall --pools --state park --where virtual=true");
	cr_expect_eq(folded_sum(parked, "[waiter-N];" ROOT "*;Parked.descend;*"),
		     1500 * HALF_SECOND);
	cr_expect_eq(folded_sum(parked, "[clerk-N];" ROOT "*;Parked.queue;*"), 600 * HALF_SECOND);
	cr_expect_eq(folded_sum(folded_of(path, "-e wall --pools --state sleep"),
				"[virtual];" ROOT "*;Parked.nap;*"),
		     900 * HALF_SECOND);
	cr_expect_eq(folded_sum(folded_of(path, "-e wall -t --state net"),
				"[reader tid=*];" ROOT "*;Parked.read;*"),
		     HALF_SECOND);
	const char *locks = folded_of(path, "-e lock -t");
	cr_expect_eq(folded_sum(locks, "*;Parked.queue;*.ReentrantLock$NonfairSync"),
		     600 * HALF_SECOND);
	cr_expect_eq(folded_sum(locks, "[clerk-599 tid=*"), HALF_SECOND);
}
JDK_TEST_ON(virtual_wall, each_parked_thread_has_the_whole_window, 21)
JDK_TEST_ON(virtual_wall, each_parked_thread_has_the_whole_window, 25)

static void virtual_wall_a_pinned_wait_is_the_threads_and_not_its_carriers(const struct jdk *jdk)
{
	struct child jvm = jdk_start(jdk, "Tangled");
	const char *path = record(jvm.pid, "-e wall,lock -d 0.5");
	child_stop(&jvm, SIGKILL);
	const char *all = folded_of(path, "-e wall -t --idle");
	cr_expect_eq(folded_sum(all, "*;Tangled.load;*"), HALF_SECOND);
	cr_expect_eq(folded_sum(all, "[ForkJoinPool*;Tangled.*"), 0);
	const char *pinned = folded_of(path, "-e wall -t --where pinned=true");
	cr_expect_eq(folded_sum(pinned, "[pinned tid=*];" ROOT "*;Tangled.load;*<clinit>;*"),
		     HALF_SECOND);
	// Up to JDK 23 a thread waits for a monitor on its carrier, and wakes now and then to look.
	cr_expect_eq(folded_sum(all, "[debit *"), HALF_SECOND);
	cr_expect_eq(folded_sum(pinned, "[debit *") > 0, jdk->version < 24);
	cr_expect_eq(folded_sum(pinned, "[left *"), 0);
	const char *text = run_ok("smolder convert -e wall %s", path);
	expect_contains(text, "  pinned\n");
	expect_contains(text, " while pinned, so their carriers could run no other thread.");
	const char *locks = folded_of(path, "-e lock -t");
	cr_expect_eq(folded_sum(locks, "[debit tid=*];" ROOT "*;Tangled.want;Tangled$Ledger"),
		     folded_sum(folded_of(path, "-e wall -t --state monitor"), "[debit *"));
	cr_expect_gt(folded_sum(locks, "[debit *"), 0);
	cr_expect_eq(folded_sum(locks, "[stocker *;Tangled.want;*.ReentrantLock$NonfairSync"),
		     HALF_SECOND);
}
JDK_TEST_ON(virtual_wall, a_pinned_wait_is_the_threads_and_not_its_carriers, 21)
JDK_TEST_ON(virtual_wall, a_pinned_wait_is_the_threads_and_not_its_carriers, 25)

// Such a thread looks at the monitor at least once a second, too briefly to be sampled.
Test(virtual_wall, a_pinned_thread_keeps_the_moments_in_which_it_polls_a_monitor)
{
	struct child jvm = jdk_start(jdk_require(21), "Tangled");
	const char *path = record(jvm.pid, "-e wall -d 1.5");
	child_stop(&jvm, SIGKILL);
	const char *all = folded_of(path, "-t --idle");
	cr_expect_eq(folded_sum(all, "[debit *"), 3 * HALF_SECOND, "%s", all);
	cr_expect_eq(folded_sum(all, "[credit *"), 3 * HALF_SECOND, "%s", all);
}

// Frames that are on their way to the heap stay a gap, which is why `restless` can have a few.
static void virtual_wall_a_running_thread_starts_at_its_own_root(const struct jdk *jdk)
{
	struct child jvm = jdk_start(jdk, "-XX:CompileCommand=dontinline,Burn::spin Virtual");
	struct child recorder = recorder_start("-e wall -i 1ms -t --state running %d", jvm.pid);
	await_cpu(jvm.pid, 1.5);
	const char *folded = recorder_stop(&recorder);
	child_stop(&jvm, SIGKILL);
	uint64_t steady =
		folded_sum(folded, "[virtual tid=*];" ROOT "*;Virtual.steady;*Burn.spin*");
	uint64_t restless =
		folded_sum(folded, "[virtual tid=*];" ROOT "*;Virtual.restless;*Burn.spin*");
	cr_expect(steady && restless, "%s", folded);
	cr_expect_geq(
		100.0 * (double)(steady + restless) / (double)folded_sum(folded, "*Burn.spin*"),
		99.5, "%.3000s",
		run_ok("grep -v '^.virtual[^;]*;" ROOT "' %s | grep Burn || :", recorder.out_path));
	const char *depths = run_ok("grep '" ROOT ".*Burn.spin' %s | "
				    "awk '{ print gsub(/Virtual.descend/, \"\") }' | sort -u",
				    recorder.out_path);
	cr_expect_str_eq(depths, "41\n");
}
JDK_TEST_ON(virtual_wall, a_running_thread_starts_at_its_own_root, 21)
JDK_TEST_ON(virtual_wall, a_running_thread_starts_at_its_own_root, 25)

// Each scan reads one thread in 128, and the tolerance is the error of a single scan.
Test(virtual_wall, very_many_threads_are_sampled_and_the_output_says_so)
{
	require_root();
	struct child jvm = jdk_start(jdk_require(25), "Parked 20000");
	struct outcome outcome = run("smolder -e wall -d 0.5 --pools -o collapsed %d", jvm.pid);
	child_stop(&jvm, SIGKILL);
	expect_contains(outcome.err, "more than 16384 virtual threads");
	expect_near((double)folded_sum(outcome.out, "[waiter-N];*;Parked.descend;*") / HALF_SECOND,
		    10000, 4 * sqrt(10000 * 128));
	expect_near((double)folded_sum(outcome.out, "[virtual];*;Parked.nap;*") / HALF_SECOND, 6000,
		    4 * sqrt(6000 * 128));
}

// The agent keeps no thread's own name, and goes on from one window to the next.
Test(virtual_wall, the_agent_keeps_them_by_pool)
{
	sandbox_start("%s/bin/java -cp $EXAMPLES/java Parked 100", jdk_require(21)->home);
	struct agent agent = agent_start("-e wall");
	const char *query =
		"smolder query --store store -e wall --where unmounted=true --pools -o collapsed";
	AWAIT(strstr(run("%s", query).out, "Parked.read;"), "the agent has no virtual threads");
	agent_await_window(&agent);
	agent_stop(&agent);
	const char *folded = run_ok("%s", query);
	cr_expect_gt(folded_sum(folded, "[clerk-N];" ROOT "*;Parked.queue;*"), 0, "%s", folded);
	cr_expect_eq(folded_sum(folded, "[ForkJoinPool*"), 0);
}

static bool starts_a_scanner(const char *example)
{
	struct child jvm = jdk_start(jdk_require(25), example);
	struct child recorder = recorder_start("-e wall %d", jvm.pid);
	bool found = strstr(run_ok("cat /proc/%d/task/*/comm", recorder.pid), "virtual-threads");
	recorder_stop(&recorder);
	child_stop(&jvm, SIGKILL);
	return found;
}

Test(virtual_wall, only_a_jvm_that_has_virtual_threads_is_scanned)
{
	cr_expect(starts_a_scanner("Tangled"));
	cr_expect(!starts_a_scanner("Stuck"));
}

static bool borrows_a_connection(const struct profile *profile, const struct sample *sample)
{
	struct stack stack = profile_stack(profile, sample->stack);
	for (size_t i = 0; i < stack.depth; i++)
		if (text_equals(profile_frame_name(profile, stack.frames[i]),
				"Checkout.borrowConnection"))
			return true;
	return false;
}

// The waits for a connection that the example itself has measured as 100 ms or more.
struct long_waits {
	size_t count;
	double sum_ms;
};

static struct long_waits waits_in_log(const struct checkout *checkout)
{
	struct long_waits waits = {0};
	for (const char *at = read_text(checkout->child.err_path);
	     (at = strstr(at, "borrowed after")); at++, waits.count++)
		waits.sum_ms += number_after(at, "borrowed after");
	return waits;
}

// On a busy machine the clients can be so slow that they miss the time when the pool is empty.
static struct profile *record_requests(int version, const char *server, struct long_waits *ret)
{
	require_root();
	struct checkout checkout = checkout_start(jdk_require(version), server);
	const char *path = temp_path("requests.pb.gz");
	struct child recorder =
		child_start("smolder -e wall --requests -f %s %d", path, checkout.child.pid);
	child_await(&recorder, "Recording");
	// A wait is seen only from the next reading on, so the recorder must get a CPU in time.
	cgroup_add_process(cgroup_create_for_cpu(0), recorder.pid);
	struct long_waits before = waits_in_log(&checkout);
	for (int round = 0; round < 8 && waits_in_log(&checkout).count == before.count; round++)
		checkout_load(&checkout, 400);
	child_stop(&recorder, SIGINT);
	child_stop(&checkout.child, SIGKILL);
	struct long_waits after = waits_in_log(&checkout);
	*ret = (struct long_waits){after.count - before.count, after.sum_ms - before.sum_ms};
	struct profile *profile = profile_create(RESOLUTION_NONE);
	assert_ok(import_file(path, &(struct import_options){0}, profile));
	return profile;
}

static int compare_descending(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)b, *(const uint64_t *)a);
}

static void check_pool(int version, const char *server)
{
	struct long_waits logged;
	const struct profile *profile = record_requests(version, server, &logged);
	cr_assert(logged.count && logged.count <= profile->requests.count);
	struct request_index index = {profile};
	uint64_t *borrowing_ns = xcalloc(profile->requests.count, sizeof(uint64_t)), parked_ns = 0;
	VEC_FOREACH(sample, &profile->samples) {
		const struct request *request = request_index_find(&index, sample->context);
		if (!request || !borrows_a_connection(profile, sample))
			continue;
		borrowing_ns[request - profile->requests.items] += sample->weight;
		parked_ns += state_of_sample(profile, sample) == STATE_PARK ? sample->weight : 0;
		expect_lacks(profile_label(profile, request->labels, LABEL_THREAD) ?: "",
			     "ForkJoin");
	}
	qsort(borrowing_ns, profile->requests.count, sizeof(uint64_t), compare_descending);
	double sampled_ms = 0;
	for (size_t i = 0; i < logged.count; i++)
		sampled_ms += (double)borrowing_ns[i] / NS_PER_MS;
	// Each end of a wait is known to within an interval of 10 ms, and a scan can be that late.
	expect_near(sampled_ms, logged.sum_ms, 30.0 * (double)logged.count);
	cr_expect_gt(parked_ns, 0);
}

Test(virtual_wall, a_request_on_jetty_gets_the_stack_where_it_was_parked)
{
	check_pool(21, "jetty --fault=pool");
	if (accepting())
		check_pool(25, "jetty --fault=pool --parked=20000");
}

// Among so many threads, only those with an open request can be read often enough.
Test(virtual_wall, a_request_on_tomcat_gets_that_stack_among_many_other_threads)
{
	check_pool(25, "tomcat --fault=pool --parked=20000");
	if (accepting())
		check_pool(21, "tomcat --fault=pool");
}
