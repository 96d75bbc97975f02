// Tests the time accounting from end to end, without a kernel. A simulated thread drives the
// arithmetic of the BPF programs. Their messages reach the loader's accounting through a channel
// that loses and reorders them.

#include "capture/waits/attribution.h"

#include "base/clock.h"
#include "base/vec.h"
#include "bpf/abi/control.h"
#include "support/check.h"

#define INLINE static inline
static struct settings settings;
static struct control control;
static uint64_t seed;
#define bpf_get_prandom_u32() ((uint32_t)random_next(&seed))
#include "bpf/timelines.h"

#define SEEDS 300
#define INTERVAL_NS (10 * NS_PER_MS)
#define TICK_NS (4 * NS_PER_MS)

// Each is a chance in percent.
struct faults {
	unsigned missed_arrival, missed_departure, missed_wakeup;
	unsigned lost_message, late_message;
	unsigned steal; // that the hypervisor holds up a step of running
	bool lagging;	// the kernel's count of a running thread advances only at ticks
};

struct message {
	bool is_report;
	struct sample_message sample;
	struct thread_report report;
};

struct totals {
	uint64_t running_ns, blocked_ns, runnable_ns, uncounted_ns;
};

struct simulation {
	struct faults faults;
	// The kernel's side.
	uint64_t now_ns, runtime_ns, visible_runtime_ns, next_sample_ns, next_edge_ns;
	bool on_cpu;
	struct totals truth;
	struct thread thread;
	// The loader's side.
	VEC(struct message) late;
	struct attribution attribution;
	struct totals profile;
	uint64_t lost_ns;
};

static bool happens(unsigned percent)
{
	return random_below(&seed, 100) < percent;
}

// From a microsecond to about 130 ms, with each order of magnitude as likely as the next.
static uint64_t random_length_ns(void)
{
	uint64_t least_ns = 1000ULL << random_below(&seed, 17);
	return least_ns + random_below(&seed, least_ns);
}

static uint64_t sum(struct totals totals)
{
	return totals.running_ns + totals.blocked_ns + totals.runnable_ns + totals.uncounted_ns;
}

static void add_share(struct simulation *run, enum timeline timeline, struct time_share share)
{
	struct totals *profile = &run->profile;
	uint64_t *totals[TIMELINE_COUNT] = {
		[TIMELINE_RUNNING] = &profile->running_ns,
		[TIMELINE_SHORT_BLOCKED] = &profile->blocked_ns,
		[TIMELINE_IDLE] = &profile->blocked_ns,
		[TIMELINE_LONG_BLOCKED] = &profile->blocked_ns,
		[TIMELINE_SHORT_RUNNABLE] = &profile->runnable_ns,
		[TIMELINE_LONG_RUNNABLE] = &profile->runnable_ns,
	};
	*totals[timeline] += share.own_ns + share.lost_ns;
	profile->uncounted_ns += share.uncounted_ns;
	run->lost_ns += share.lost_ns;
}

static void deliver(struct simulation *run, const struct message *message)
{
	uint64_t lag_ns = run->faults.lagging ? TICK_NS : 0;
	if (message->is_report) {
		struct time_share shares[TIMELINE_COUNT];
		attribution_add_report(&run->attribution, &message->report, lag_ns, shares);
		for (enum timeline timeline = 0; timeline < TIMELINE_COUNT; timeline++)
			add_share(run, timeline, shares[timeline]);
		return;
	}
	for (int part = 0; part < 2; part++)
		add_share(
			run, message->sample.intervals[part].timeline,
			attribution_add_sample(&run->attribution, &message->sample, part, lag_ns));
}

static void deliver_one_late(struct simulation *run)
{
	struct message *message = &run->late.items[random_below(&seed, run->late.count)];
	deliver(run, message);
	*message = run->late.items[--run->late.count];
}

static void send(struct simulation *run, struct message message)
{
	if (happens(run->faults.lost_message))
		return;
	if (happens(run->faults.late_message))
		VEC_PUSH(&run->late, message);
	else
		deliver(run, &message);
	while (run->late.count && happens(20))
		deliver_one_late(run);
}

static void send_due_wait(struct simulation *run)
{
	struct message message = {.sample.thread.timed_since_ns = run->thread.timed_since_ns};
	memcpy(message.sample.intervals, run->thread.intervals, sizeof(run->thread.intervals));
	if (run->thread.due)
		send(run, message);
	run->thread.due = false;
}

static void end_missed_wait(struct simulation *run)
{
	struct thread *thread = &run->thread;
	if (thread->phase == PHASE_RUNNING)
		return;
	timelines_end_wait(thread, missed_arrival_ns(thread, run->visible_runtime_ns, run->now_ns),
			   false);
	send_due_wait(run);
}

static void sample_cpu(struct simulation *run)
{
	if (run->now_ns < control.start_ns || run->now_ns >= control.stop_ns)
		return;
	struct message message = {.sample.thread.timed_since_ns = run->thread.timed_since_ns};
	end_missed_wait(run);
	timelines_sample_running(&run->thread, run->visible_runtime_ns, run->now_ns,
				 &message.sample);
	send(run, message);
}

static struct message take_report(struct simulation *run, uint64_t edge_ns)
{
	struct message message = {.is_report = true, .report.header.time_ns = edge_ns};
	message.report.thread.timed_since_ns = run->thread.timed_since_ns;
	timelines_report(&run->thread, run->visible_runtime_ns, run->on_cpu, run->now_ns,
			 &message.report);
	run->thread.split |= message.report.since_ns != 0;
	return message;
}

// Where every message arrives at once, each window is whole as soon as it is closed.
static void close_window(struct simulation *run)
{
	send(run, take_report(run, run->now_ns));
	run->next_edge_ns = run->now_ns + 2 * random_length_ns();
	if (!run->faults.lost_message && !run->faults.late_message && !run->faults.lagging)
		cr_assert_eq(sum(run->profile), sum(run->truth));
}

// Lets time pass, and adds it to `truth_ns`.
static void pass(struct simulation *run, uint64_t length_ns, uint64_t *truth_ns)
{
	bool runs = truth_ns == &run->truth.running_ns;
	for (uint64_t end_ns = run->now_ns + length_ns; run->now_ns < end_ns;) {
		uint64_t step_ns = MIN(end_ns - run->now_ns, TICK_NS - run->now_ns % TICK_NS);
		uint64_t most_ns = 1 + random_below(&seed, TICK_NS);
		step_ns = MIN(step_ns, most_ns);
		*truth_ns += recorded_ns(run->now_ns, run->now_ns + step_ns);
		run->now_ns += step_ns;
		run->runtime_ns += runs ? step_ns : 0;
		if (!run->faults.lagging || run->now_ns % TICK_NS == 0)
			run->visible_runtime_ns = run->runtime_ns;
		if (runs && run->now_ns >= run->next_sample_ns) {
			sample_cpu(run);
			run->next_sample_ns = run->now_ns + INTERVAL_NS;
		}
		if (run->now_ns >= run->next_edge_ns && run->now_ns < control.stop_ns)
			close_window(run);
	}
}

// After a missed hook, the next hook is never missed, because it runs in the thread's own context.
static void run_then_wait(struct simulation *run)
{
	struct thread *thread = &run->thread;
	const struct faults *faults = &run->faults;
	for (int steps = 1 + (int)random_below(&seed, 3); steps; steps--) {
		pass(run, random_length_ns(), &run->truth.running_ns);
		if (happens(faults->steal) && run->now_ns > control.start_ns + 2 * INTERVAL_NS)
			pass(run, random_length_ns(), &run->truth.uncounted_ns);
	}

	bool blocks = happens(70), misses_departure = happens(faults->missed_departure);
	run->on_cpu = false;
	run->visible_runtime_ns = run->runtime_ns;
	if (!misses_departure || !blocks || thread->phase != PHASE_RUNNING) {
		end_missed_wait(run);
		timelines_leave_cpu(thread, blocks, run->runtime_ns, run->now_ns);
	}
	if (blocks) {
		pass(run, random_length_ns(), &run->truth.blocked_ns);
		if (!happens(faults->missed_wakeup))
			thread->woken_ns = run->now_ns;
	}
	pass(run, random_length_ns(), &run->truth.runnable_ns);

	run->on_cpu = true;
	if (!happens(faults->missed_arrival) || thread->phase == PHASE_RUNNING) {
		timelines_enter_cpu(thread, run->runtime_ns, run->now_ns, happens(20));
		send_due_wait(run);
	}
}

// The thread is adopted before the recording starts, and the last report comes after it stops.
static struct simulation simulate(uint64_t number, struct faults faults)
{
	seed = number;
	settings.wait_interval_ns = INTERVAL_NS;
	struct simulation run = {.faults = faults, .now_ns = NS_PER_S, .on_cpu = true};
	run.runtime_ns = run.visible_runtime_ns = random_below(&seed, NS_PER_S);
	run.next_edge_ns = control.start_ns = run.now_ns + random_length_ns();
	control.stop_ns = control.start_ns + 5 * NS_PER_S;
	run.thread.slowdown = random_below(&seed, 3);
	timelines_start(&run.thread, PHASE_RUNNING, run.runtime_ns, run.now_ns);
	while (run.now_ns < control.stop_ns)
		run_then_wait(&run);

	struct message last = take_report(&run, control.stop_ns);
	deliver(&run, &last);
	while (run.late.count)
		deliver_one_late(&run);
	VEC_FREE(&run.late);
	cr_assert_eq(sum(run.truth), control.stop_ns - control.start_ns);
	return run;
}

#define assert_same(run, field, number) \
	cr_assert_eq((run).profile.field, (run).truth.field, \
		     "seed %lu: " #field " is %lu, not %lu", number, (run).profile.field, \
		     (run).truth.field)

// Returns how much time was marked as lost.
static uint64_t expect_true_totals(struct faults faults)
{
	uint64_t lost_ns = 0;
	for (uint64_t number = 1; number <= SEEDS; number++) {
		struct simulation run = simulate(number, faults);
		assert_same(run, running_ns, number);
		assert_same(run, blocked_ns, number);
		assert_same(run, runnable_ns, number);
		assert_same(run, uncounted_ns, number);
		lost_ns += run.lost_ns;
	}
	return lost_ns;
}

Test(attribution, each_state_gets_its_true_time_across_window_edges)
{
	cr_expect_eq(expect_true_totals((struct faults){0}), 0);
}

Test(attribution, the_totals_hold_in_any_order_of_messages)
{
	expect_true_totals((struct faults){.late_message = 30});
	expect_true_totals((struct faults){.late_message = 100});
}

Test(attribution, the_time_of_lost_messages_is_marked_as_lost)
{
	cr_expect_gt(expect_true_totals((struct faults){.lost_message = 20, .late_message = 20}),
		     0);
	uint64_t lost_ns = expect_true_totals((struct faults){.lost_message = 100});
	cr_expect_gt(lost_ns, 0.9 * SEEDS * (double)(control.stop_ns - control.start_ns));
}

Test(attribution, a_wait_whose_end_no_hook_saw_is_not_running_time)
{
	cr_expect_eq(expect_true_totals((struct faults){.missed_arrival = 20}), 0);
}

Test(attribution, a_wait_whose_start_no_hook_saw_is_not_running_time)
{
	cr_expect_eq(expect_true_totals((struct faults){.missed_departure = 20}), 0);
}

Test(attribution, a_missed_wakeup_only_turns_runnable_time_into_blocked_time)
{
	struct faults faults = {.missed_arrival = 10,
				.missed_departure = 10,
				.missed_wakeup = 10,
				.lost_message = 10,
				.late_message = 10};
	for (uint64_t number = 1; number <= SEEDS; number++) {
		struct simulation run = simulate(number, faults);
		assert_same(run, running_ns, number);
		cr_assert_eq(sum(run.profile), sum(run.truth), "seed %lu", number);
		cr_assert_leq(run.profile.runnable_ns, run.truth.runnable_ns, "seed %lu", number);
	}
}

Test(attribution, a_count_that_lags_by_a_tick_is_no_disagreement)
{
	expect_true_totals((struct faults){.lagging = true, .late_message = 20});
}

// The kernel's count goes on after the recording, so steal time at its very end can pass unnoticed.
Test(attribution, steal_time_is_not_running_time)
{
	struct faults faults = {.steal = 20, .lagging = true, .lost_message = 10};
	uint64_t stolen_ns = 0, found_ns = 0;
	for (uint64_t number = 1; number <= SEEDS; number++) {
		struct simulation run = simulate(number, faults);
		assert_same(run, blocked_ns, number);
		cr_assert_eq(sum(run.profile), sum(run.truth), "seed %lu", number);
		cr_assert_leq(run.profile.running_ns,
			      run.runtime_ns - run.thread.runtime_base_ns + INTERVAL_NS, "seed %lu",
			      number);
		cr_assert_leq(run.profile.uncounted_ns, run.truth.uncounted_ns + TICK_NS,
			      "seed %lu", number);
		stolen_ns += run.truth.uncounted_ns;
		found_ns += run.profile.uncounted_ns;
	}
	cr_expect_gt(found_ns, 0.95 * (double)stolen_ns);
}

static struct time_share report_running(struct attribution *attribution, uint64_t timed_since_ns,
					uint64_t total_ms, uint64_t runtime_ms)
{
	struct thread_report report = {
		.thread.timed_since_ns = timed_since_ns,
		.timelines[TIMELINE_RUNNING].total_ns = total_ms * NS_PER_MS,
		.runtime_ns = runtime_ms * NS_PER_MS,
		.runtime_is_exact = true,
	};
	struct time_share shares[TIMELINE_COUNT];
	attribution_add_report(attribution, &report, TICK_NS, shares);
	return shares[TIMELINE_RUNNING];
}

Test(attribution, each_window_is_checked_by_itself)
{
	struct attribution attribution = {0};
	cr_expect_eq(report_running(&attribution, 1, 100, 150).own_ns, 100 * NS_PER_MS);
	struct time_share second = report_running(&attribution, 1, 200, 220);
	cr_expect_eq(second.own_ns, 70 * NS_PER_MS);
	cr_expect_eq(second.uncounted_ns, 30 * NS_PER_MS);
}

Test(attribution, a_reused_id_starts_from_nothing)
{
	struct attribution attribution = {0};
	report_running(&attribution, 1, 100, 100);
	cr_expect_eq(report_running(&attribution, 2, 30, 30).own_ns, 30 * NS_PER_MS);
	cr_expect_eq(report_running(&attribution, 1, 200, 200).own_ns, 0);
}
