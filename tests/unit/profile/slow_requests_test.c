// Tests the report on requests, on profiles in which the cause is known by construction.
#include "profile/analysis/slow_requests.h"
#include "profile/model/distribution.h"
#include "support/formats.h"
#include "support/traffic.h"

#include <inttypes.h>

#define HANDLER "java/lang/Thread.run;org/eclipse/jetty/server/Server.handle;shop/Shop.order;"
#define QUERY HANDLER "shop/Stock.ask;java/net/Socket.read;read"
#define RESERVE HANDLER "shop/Stock.reserve;ObjectMonitor::enter"
#define RENDER HANDLER "shop/Page.render;java/lang/String.format"

#define EVERY_MS 8.0

// Of 1,000 requests, one in every `period` also takes this step. Every other request takes 5 ms.
static struct profile *traffic_with(unsigned period, struct traffic_step slow, unsigned flags)
{
	struct profile *profile = traffic_create();
	for (unsigned i = 0; i < 1000; i++) {
		struct traffic_request request = {
			"GET /order/{id}",
			i * EVERY_MS,
			i % 50,
			flags,
			{{RENDER, "running", 1},
			 {QUERY, "net", 4, format("peer=10.0.0.%u:5432", i % 3)}},
		};
		if (i % period == period / 2)
			request.steps[2] = slow;
		traffic_add(profile, request);
	}
	return profile;
}

// It destroys the profile.
static char *report_of(struct profile *profile, const char *options)
{
	profile_set_property(profile, PROPERTY_ABOUT_REQUESTS, "true");
	char *text = sketch_write(profile, "text", options);
	profile_destroy(profile);
	return text;
}

static void expect_first(const char *report, const char *line)
{
	const char *first = strstr(report, "\n\n") + 2;
	cr_expect(!strncmp(first, line, strlen(line)), "no '%s' at the start of:\n%s", line,
		  report);
}

Test(slow_requests, the_first_line_names_the_cause)
{
	static const struct {
		struct traffic_step step;
		const char *line;
	} cases[] = {
		{{QUERY, "net", 200, "peer=10.0.0.2:5432"},
		 "Cause: waiting for 10.0.0.2:5432 in shop/Stock.ask\n"},
		{{RESERVE, "monitor", 200, "holder=batch"},
		 "Cause: waiting for a lock in shop/Stock.reserve, held by thread \"batch\"\n"},
		{{HANDLER "shop/Pool.borrow;java/util/concurrent/Semaphore.acquire", "park", 200},
		 "Cause: waiting in shop/Pool.borrow (Semaphore.acquire)\n"},
		{{RENDER, "throttled", 60, "cpu_quota=0.5"},
		 "Cause: held back by the CPU quota of its cgroup (0.5 CPUs)\n"},
		{{HANDLER "shop/Tax.compute", "running", 200},
		 "Cause: computing, most of all in shop/Tax.compute\n"},
		{{RENDER, "runnable", 200},
		 "No cause found in the application: the slow requests only waited for a CPU.\n"},
		{{NULL, "net", 200},
		 "No cause found: the slow requests were blocked in waits that have no sample.\n"},
		{{0}, "No cause found: no request was slow.\n"},
	};
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		expect_first(report_of(traffic_with(100, cases[i].step, 0), ""), cases[i].line);
}

Test(slow_requests, a_view_that_hides_the_cause_is_named_as_the_reason)
{
	struct traffic_step locked = {RESERVE, "monitor", 200};
	expect_first(report_of(traffic_with(100, locked, 0), "--state net"),
		     "No cause found: this view leaves out the waits of the slow requests.\n");
}

Test(slow_requests, shared_connections_promise_no_durations)
{
	const char *report = report_of(traffic_with(100, (struct traffic_step){0},
						    REQUEST_MULTIPLEXED | REQUEST_LEFT_THREAD),
				       "");
	expect_first(report, "No cause found: the requests share connections");
	expect_lacks(report, "durations and pauses are correct");
}

Test(slow_requests, counts_and_percentiles_are_exact)
{
	const char *report =
		report_of(traffic_with(50, (struct traffic_step){RESERVE, "monitor", 200}, 0), "");
	expect_contains(report, "It held up 20 of 1,000 requests for 200 ms");
	expect_contains(report, "Strong evidence: it happened on 20 separate occasions");
	expect_contains(
		report,
		" 1,000      5 ms      5 ms    205 ms    205 ms      20  GET /order/{id}\n");
	expect_contains(report, "4 ms  net        waiting in shop/Stock.ask\n");
}

static struct profile *traffic_with_pauses(struct traffic_step step, double ms, double reach_ms)
{
	struct profile *profile = traffic_with(100, step, 0);
	for (unsigned i = 50; i < 1000; i += 100)
		traffic_pause(profile, i * EVERY_MS + 5, ms, reach_ms, "G1CollectFull",
			      "java/lang/Thread.run;shop/Batch.sum");
	return profile;
}

Test(slow_requests, a_pause_is_named_by_its_cause_or_by_the_thread_that_was_late)
{
	struct traffic_step stopped = {RENDER, "safepoint", 200};
	expect_first(report_of(traffic_with_pauses(stopped, 200, 1), ""),
		     "Cause: a full GC (G1CollectFull)\n");
	expect_first(report_of(traffic_with_pauses(stopped, 200, 190), ""),
		     "Cause: a slow safepoint, which waited for \"batch\" in shop/Batch.sum\n");
}

Test(slow_requests, a_pause_that_passes_during_a_long_wait_is_not_blamed)
{
	struct traffic_step reply = {QUERY, "net", 200, "peer=10.0.0.2:5432"};
	expect_lacks(report_of(traffic_with_pauses(reply, 100, 1), ""), "  pause  ");
}

Test(slow_requests, a_pause_of_another_process_is_not_blamed)
{
	struct profile *profile =
		traffic_with_pauses((struct traffic_step){RENDER, "safepoint", 200}, 200, 1);
	VEC_FOREACH(pause, &profile->pauses)
		pause->labels = profile_set_label(profile, 0, LABEL_PID, "41");
	expect_first(report_of(profile, ""), "Cause: stopped by the JVM\n");
}

Test(slow_requests, one_short_stall_is_no_evidence_however_many_requests_it_hits)
{
	for (unsigned ms = 60; ms <= 600; ms *= 10) {
		struct profile *profile = traffic_with(100, (struct traffic_step){0}, 0);
		for (unsigned i = 0; i < 30; i++)
			traffic_add(profile,
				    (struct traffic_request){"GET /order/{id}", 1000 + i, i,
							     .steps = {{RESERVE, "monitor", ms}}});
		expect_contains(report_of(profile, ""),
				ms == 60 ? "too few and too short"
					 : "Some evidence: it happened once");
	}
}

// Each wake-up of the server and of its backend waits for a CPU, now and then for very long.
static double stall_ms(uint64_t *seed)
{
	double ms = 0.1;
	while (ms < 150 && random_below(seed, 100) < 62)
		ms *= 1.6 + (double)random_below(seed, 80) / 100;
	return ms;
}

static struct profile *noisy_traffic(uint64_t seed, double fault_ms)
{
	struct profile *profile = traffic_create();
	for (unsigned i = 0; i < 1000; i++) {
		double reply_ms = 4 + stall_ms(&seed) + (i % 60 == 2 ? fault_ms : 0);
		traffic_add(profile, (struct traffic_request){
					     "GET /order/{id}", i * 100.0, i % 50,
					     .steps = {{RENDER, "running", 1},
						       {QUERY, "net", reply_ms,
							format("peer=127.0.0.1:%u", i % 3)},
						       {QUERY, "runnable", stall_ms(&seed)}}});
	}
	return profile;
}

Test(slow_requests, a_noisy_machine_is_no_cause_and_hides_no_clear_one)
{
	for (uint64_t seed = 1; seed <= 20; seed++) {
		expect_first(report_of(noisy_traffic(seed, 0), ""), "No cause found");
		expect_first(report_of(noisy_traffic(seed, 700), ""),
			     "Cause: waiting for 127.0.0.1:2 ");
	}
}

Test(slow_requests, requests_that_leave_their_thread_keep_what_is_still_true)
{
	for (int with_pauses = 0; with_pauses < 2; with_pauses++) {
		struct profile *profile =
			traffic_with_pauses((struct traffic_step){NULL, "net", 200}, 200, 1);
		profile->samples.count = 0;
		profile->pauses.count *= with_pauses;
		VEC_FOREACH(request, &profile->requests) {
			request->flags = REQUEST_LEFT_THREAD;
			request->running_ns = request->blocked_ns = 0;
		}
		const char *report = report_of(profile, "");
		expect_first(report,
			     with_pauses
				     ? "Cause: a full GC"
				     : "No cause found: the slow requests lost their time after");
		expect_contains(report, "1,000 of the requests left the thread");
	}
}

Test(slow_requests, parts_add_up_whatever_the_samples_weigh)
{
	for (uint64_t seed = 1; seed <= 10; seed++) {
		CLEANUP(profile_destroy) struct profile *profile = traffic_random(seed);
		uint64_t state = seed;
		VEC_FOREACH(sample, &profile->samples)
			sample->weight =
				random_below(&state, 3) * random_below(&state, 300 * NS_PER_MS);
		CLEANUP(request_splitter_destroy)
		struct request_splitter *splitter = request_splitter_create(profile);
		CLEANUP(vec_free) struct request_parts parts = {0};
		VEC_FOREACH(request, &profile->requests) {
			uint64_t sum_ns = 0, running_ns = 0;
			request_split(splitter, request, 4 * NS_PER_MS, &parts);
			VEC_FOREACH(part, &parts) {
				sum_ns += part->ns;
				running_ns += part->kind == PART_RUNNING ? part->ns : 0;
			}
			cr_expect_eq(sum_ns, request->duration_ns, "seed %" PRIu64, seed);
			cr_expect_eq(running_ns, request->running_ns, "seed %" PRIu64, seed);
		}
	}
}

Test(slow_requests, a_saved_profile_gives_the_same_report_and_names_stay_text)
{
	CLEANUP(profile_destroy) struct profile *profile = traffic_random(3);
	const char *report = sketch_write(profile, "text", "");
	expect_contains(report, "POST /<b>?[2J");
	expect_lacks(report, "\x1b");
	cr_expect_str_eq(sketch_write(blob_import(blob_export(profile, "pprof", NULL)), "text", ""),
			 report);
	cr_expect_str_eq(sketch_write(blob_import(blob_export(profile, "jfr", NULL)), "text", ""),
			 report);
}

Test(slow_requests, a_profile_that_kept_few_rows_says_so)
{
	struct profile *profile =
		traffic_with(100, (struct traffic_step){RESERVE, "monitor", 200}, 0);
	profile->requests.count = 400;
	expect_contains(sketch_write(profile, "text", "--from +1s"),
			"counts only the requests that were kept whole");
	const char *report = report_of(profile, "");
	expect_contains(report, "1,000 requests, 10 slow");
	expect_contains(report, "the 4 slow requests");
}

Test(slower_than, keeps_the_samples_of_the_requests_that_took_longer)
{
	CLEANUP(profile_destroy)
	struct profile *profile =
		traffic_with(100, (struct traffic_step){RESERVE, "monitor", 200}, 0);
	sketch_add(profile, (struct sketch_row){"shop/Batch.sum", 7, .event = "wall"});
	const char *folded = sketch_write(profile, "collapsed", "--slower-than 100ms");
	expect_contains(folded, "ObjectMonitor::enter 2000000000\n");
	expect_contains(folded, ";read 40000000\n");
	expect_lacks(folded, "Batch.sum");
	cr_expect_str_eq(sketch_write(profile, "collapsed", "--slower-than p99"), folded);
	cr_expect_str_eq(sketch_write(profile, "collapsed", "--slower-than 205ms"), "");
	// The report still has the typical requests to compare with.
	const char *report = sketch_write(profile, "text", "--slower-than 100ms");
	expect_contains(report, "1,000 requests, 10 slow (over 100ms)");
	expect_contains(report, "as the mean of 990");
	expect_contains(report, "wall: 30 samples");
}

Test(slower_than, says_why_it_cannot_apply)
{
	static const char *const wrong[] = {"200", "p", "p0", "p100", "p9e1", "pnan", "fast"};
	for (size_t i = 0; i < ARRAY_SIZE(wrong); i++)
		expect_error(view_set(&(struct view){0}, "slower-than", wrong[i]), "such as p99");
	CLEANUP(profile_destroy) struct profile *profile = SKETCH({"main", 1});
	struct profile *result;
	expect_error(view_apply(&(struct view){.slower_than = "1s"}, profile, &result),
		     "--requests");
}

Test(slow_requests, conditions_see_contexts_and_select_requests)
{
	CLEANUP(profile_destroy)
	struct profile *profile = traffic_with(
		100, (struct traffic_step){RESERVE, "monitor", 200, "holder=batch"}, 0);
	const char *trace =
		profile_label(profile, profile->requests.items[50].context, LABEL_TRACE_ID);
	const char *one = sketch_write(profile, "text", format("--where trace_id=%s", trace));
	expect_contains(one, "\n1 request, ");
	expect_contains(one, "200 ms  monitor    waiting for a lock in shop/Stock.reserve");
	expect_contains(one, "wall: 3 samples");
	expect_contains(sketch_write(profile, "text", format("--where trace_id!=%s", trace)),
			"\n999 requests, 9 slow");
	expect_contains(sketch_write(profile, "text", "--where holder=batch"), "\n10 requests, ");
	expect_contains(sketch_write(profile, "text", "--from +4s"), "\n500 requests, 5 slow");
	expect_lacks(sketch_write(profile, "text", "--where endpoint=other"), "requests, ");
}
