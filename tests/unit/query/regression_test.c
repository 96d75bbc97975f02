#include "query/regression/regression.h"

#include "base/text.h"
#include "support/check.h"
#include "support/deploys.h"

#define START_NS (1800000000 * NS_PER_S)
#define POINTS 5

// Criterion's own logs would not do: a warning fails the run, and information needs --verbose.
#define report(text, ...) fprintf(stderr, text "\n", __VA_ARGS__)

static struct store *store_with(struct simulation simulation)
{
	static unsigned count;
	struct store *store;
	assert_ok(store_open(
		&(struct store_options){temp_path(format("store-%u", count++)), .writable = true},
		&store));
	simulation.service = "shop";
	simulation.start_ns = START_NS;
	simulate_deploy(store, &simulation);
	return store;
}

static struct judgement judge_at(struct store *store, unsigned minutes)
{
	struct judgement judgement;
	struct store_query range = {.to_ns = START_NS + minutes * DEPLOY_MINUTE_NS};
	assert_ok(regression_judge(store, &(struct deploy){"shop", "", "1.4", "1.5", START_NS},
				   &range, POINTS, &judgement));
	return judgement;
}

// A server judges a minute half a minute after that minute's end, so after ten minutes it has
// judged nine.
static struct judgement judge_within_ten_minutes(struct simulation simulation)
{
	simulation.minutes = 9;
	CLEANUP(store_close) struct store *store = store_with(simulation);
	return judge_at(store, simulation.minutes);
}

static void expect_planted_methods_are_found(bool counts_requests)
{
	unsigned deploys = accepting() ? 100 : 8, found = 0;
	for (unsigned seed = 1; seed <= deploys; seed++) {
		CLEANUP(judgement_clear)
		struct judgement judgement = judge_within_ten_minutes((struct simulation){
			.seed = 3000 + seed,
			.pods = 4,
			.change = seed % 2 ? CHANGE_SLOWER_METHOD : CHANGE_NEW_METHOD,
			.counts_requests = counts_requests});
		if (judgement.verdict != VERDICT_REGRESSION || !judgement.method_count) {
			report("seed %u: %s", seed, judgement_describe(&judgement, false));
			continue;
		}
		found++;
		cr_expect_eq(judgement.per_request, counts_requests);
		const struct regressed_method *worst = judgement.methods;
		cr_expect_str_eq(worst->name, PLANTED_METHOD, "seed %u: %s", seed, worst->name);
		cr_expect_float_eq(worst->after - worst->before, 9.5, 5, "seed %u: %.1f to %.1f",
				   seed, worst->before, worst->after);
	}
	if (accepting())
		report("%u of %u were reported within ten minutes", found, deploys);
	cr_expect_geq(found, deploys - deploys / 10);
}

Test(regression, ten_percent_for_each_request_is_reported_within_ten_minutes)
{
	expect_planted_methods_are_found(true);
}

Test(regression, ten_percent_is_reported_within_ten_minutes_without_requests_too)
{
	expect_planted_methods_are_found(false);
}

// Each deploy is judged again and again, as by a server, and no verdict may be an alarm.
static void expect_no_alarm(bool counts_requests)
{
	static const unsigned pods[] = {4, 1, 2, 4, 8};
	static const enum change changes[] = {CHANGE_NOTHING, CHANGE_OPTIMISATION, CHANGE_NOTHING,
					      CHANGE_HALF_THE_LOAD};
	unsigned deploys = accepting() ? 200 : 20, alarms = 0;
	for (unsigned i = 0; i < deploys; i++) {
		CLEANUP(store_close)
		struct store *store =
			store_with((struct simulation){.seed = 5000 + i,
						       .pods = pods[i % ARRAY_SIZE(pods)],
						       .minutes = 30,
						       .change = changes[i % ARRAY_SIZE(changes)],
						       .counts_requests = counts_requests});
		for (unsigned minutes = 6; minutes <= 30; minutes += minutes < 10 ? 1 : 5) {
			CLEANUP(judgement_clear)
			struct judgement judgement = judge_at(store, minutes);
			cr_expect(minutes < 30 || judgement.verdict != VERDICT_UNDECIDED ||
				  judgement.percent > POINTS);
			if (judgement.verdict != VERDICT_REGRESSION)
				continue;
			report("deploy %u, after %u minutes: %s", i, minutes,
			       judgement_describe(&judgement, false));
			alarms++;
			break;
		}
	}
	cr_expect_leq(alarms, deploys / 40, "%u alarms in %u deploys", alarms, deploys);
}

Test(regression, twenty_deploys_without_one_raise_no_alarm)
{
	expect_no_alarm(true);
}

Test(regression, twenty_deploys_without_requests_raise_none_either)
{
	expect_no_alarm(false);
}

Test(regression, an_even_slowdown_needs_requests_and_enough_pods)
{
	struct simulation simulation = {
		.seed = 1, .pods = 40, .change = CHANGE_ALL_SLOWER, .counts_requests = true};
	struct judgement judgement = judge_within_ten_minutes(simulation);
	cr_expect_eq(judgement.verdict, VERDICT_REGRESSION, "%s",
		     judgement_describe(&judgement, false));
	cr_expect_float_eq(judgement.percent, 10, 5);
	expect_contains(judgement_describe(&judgement, false), "no single method");

	simulation.pods = 1;
	judgement = judge_within_ten_minutes(simulation);
	cr_expect_neq(judgement.verdict, VERDICT_REGRESSION);
	cr_expect_gt(judgement.noise_percent, 10);

	simulation.pods = 4;
	simulation.counts_requests = false;
	judgement = judge_within_ten_minutes(simulation);
	expect_contains(judgement_describe(&judgement, false), "--requests");
}

Test(regression, a_young_or_a_quiet_service_is_undecided)
{
	CLEANUP(store_close)
	struct store *store = store_with((struct simulation){
		.seed = 1, .pods = 4, .minutes = 5, .change = CHANGE_NEW_METHOD});
	for (unsigned minutes = 0; minutes <= 5; minutes++)
		cr_expect_eq(judge_at(store, minutes).verdict, VERDICT_UNDECIDED);
	struct simulation quiet = {.seed = 1, .pods = 1, .cores = 0.01};
	cr_expect_eq(judge_within_ten_minutes(quiet).verdict, VERDICT_UNDECIDED);
}

// The latest deploy as "BEFORE AFTER MINUTE RUNS", by the hour that ends at this minute.
static const char *find_deploy(struct store *store, unsigned minutes)
{
	uint64_t to_ns = START_NS + minutes * DEPLOY_MINUTE_NS;
	CLEANUP(version_history_destroy) struct version_history *history = NULL;
	assert_ok(version_history_read(
		store, &(struct store_query){to_ns - 60 * DEPLOY_MINUTE_NS, to_ns}, &history));
	CLEANUP(vec_free) struct deploy_vec deploys = {0};
	version_history_list_deploys(history, &deploys);
	if (!deploys.count)
		return "none";
	cr_assert_eq(deploys.count, 1);
	return format("%s %s %llu %d", deploys.items->before, deploys.items->after,
		      (deploys.items->start_ns - START_NS) / DEPLOY_MINUTE_NS,
		      version_history_still_runs(history, deploys.items));
}

Test(regression, deploys_and_rollbacks_are_found)
{
	CLEANUP(store_close)
	struct store *quick = store_with(
		(struct simulation){.seed = 1, .pods = 4, .minutes = 20, .rolled_back_after = 10});
	cr_expect_str_eq(find_deploy(quick, 0), "none");
	cr_expect_str_eq(find_deploy(quick, 1), "1.4 1.5 0 1");
	cr_expect_str_eq(find_deploy(quick, 13), "1.4 1.5 0 0");
	cr_expect_str_eq(find_deploy(quick, 50), "none"); // its baseline is out of the range

	CLEANUP(store_close)
	struct store *late = store_with(
		(struct simulation){.seed = 1, .pods = 1, .minutes = 30, .rolled_back_after = 25});
	cr_expect_str_eq(find_deploy(late, 30), "1.5 1.4 25 1");
}
