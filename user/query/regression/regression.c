#include "query/regression/regression.h"

#include "base/alloc.h"
#include "profile/analysis/diff.h"
#include "profile/model/copy.h"
#include "query/regression/growth.h"
#include "query/regression/per_request.h"

#include <math.h>

// With fewer minutes, the differences between minutes cannot be estimated.
#define MIN_MINUTES 3

static bool has_enough_minutes(const struct warm_samples *samples, enum deploy_side side)
{
	CLEANUP(map_clear) struct map minutes = {0};
	VEC_FOREACH(cell, &samples->cells)
		if (cell->side == side && cell->work > 0 && cell->cpu_ns > 0)
			map_insert(&minutes, cell->minute);
	return minutes.count >= MIN_MINUTES;
}

static bool has_enough(const struct warm_samples *samples)
{
	return has_enough_minutes(samples, SIDE_BEFORE) && has_enough_minutes(samples, SIDE_AFTER);
}

struct trial {
	struct warm_samples samples;
	struct leaves leaves;
	double points;
	struct judgement *judgement;
};

static void cleanup_trial_clear(struct trial *trial)
{
	warm_samples_clear(&trial->samples);
	leaves_clear(&trial->leaves);
}

enum frames {
	ALL_FRAMES,
	FRAMES_OF_BOTH // a method that only one version has counts for its caller
};

static uint32_t copy_stack(const struct trial *trial, struct copier *copier, uint32_t id,
			   enum frames which)
{
	if (which == ALL_FRAMES)
		return copier_stack(copier, id);
	struct stack stack = profile_stack(copier->from, id);
	CLEANUP(vec_free) struct u32_vec frames = {0};
	for (size_t i = 0; i < stack.depth; i++)
		if (leaves_both_have(&trial->leaves,
				     profile_frame(copier->from, stack.frames[i])->name))
			VEC_PUSH(&frames, copier_frame(copier, stack.frames[i]));
	return frames.count ? profile_add_stack(copier->to, frames.items, frames.count) : 0;
}

// Makes a profile of one version's samples, weighted as if that version had done the work of both.
static struct profile *side_profile(const struct trial *trial, enum deploy_side side,
				    enum frames which)
{
	const struct warm_samples *samples = &trial->samples;
	double work[SIDE_COUNT] = {0};
	VEC_FOREACH(cell, &samples->cells)
		work[cell->side] += cell->work;
	double scale = (work[SIDE_BEFORE] + work[SIDE_AFTER]) / work[side];
	struct profile *profile = profile_create(RESOLUTION_NONE);
	profile_add_event(profile, profile_find_event(samples->profile, samples->query.event));
	CLEANUP(copier_clear) struct copier copier = {.to = profile, .from = samples->profile};
	VEC_FOREACH(point, &samples->points) {
		if (samples->cells.items[point->cell].side != side || point->cpu_ns <= 0)
			continue;
		struct sample sample = {.count = point->count,
					.weight = llround(point->cpu_ns * scale),
					.stack = copy_stack(trial, &copier, point->stack, which)};
		profile_add_sample(profile, sample);
	}
	return profile;
}

static struct error *compare(const struct trial *trial, enum frames which, struct diff **ret)
{
	return diff_create(side_profile(trial, SIDE_BEFORE, which),
			   side_profile(trial, SIDE_AFTER, which), &(struct view){.total = true},
			   &(struct diff_options){.absolute = trial->judgement->per_request}, ret);
}

static bool is_real(const struct trial *trial, const struct growth *growth)
{
	double most = MAX(growth->new_work, trial->points) / 2;
	// This is old code under a new name or a new caller.
	if (growth->new_work <= (growth->after - growth->before) / 2)
		return false;
	// The hosts are slower, or an optimisation elsewhere has raised the method's share.
	if (growth->beyond_typical <= most)
		return false;
	// The share has grown because the load has fallen, or because the mix of requests has
	// shifted.
	if (!trial->judgement->per_request &&
	    (growth->per_process <= trial->points / 2 || growth->beyond_mix <= most))
		return false;
	return growth->new_work > growth->noise;
}

static void find_methods(const struct trial *trial, const struct diff *diff)
{
	struct judgement *judgement = trial->judgement;
	CLEANUP(vec_free) struct u32_vec suspects = {0};
	diff_find_regressions(diff, trial->points, &suspects);
	VEC_FOREACH(suspect, &suspects) {
		const char *name = profile_frame_name(
			diff->profile, diff->after.totals->methods.items[*suspect].frame);
		struct growth growth = growth_measure(&trial->samples, &trial->leaves, name);
		if (is_real(trial, &growth))
			judgement->methods[judgement->method_count++] = (struct regressed_method){
				xstrdup(name), growth.before, growth.after};
		if (judgement->method_count == MAX_REGRESSED_METHODS)
			break;
	}
}

// Assumes that the other code costs the same as before. The total has then grown by the factor by
// which the share of the other code has shrunk.
static double percent_from_shares(const struct regressed_method *worst)
{
	return 100 * (worst->after - worst->before) / MAX(100 - worst->after, 1);
}

static struct error *decide(const struct trial *trial)
{
	struct judgement *judgement = trial->judgement;
	CLEANUP(diff_destroy) struct diff *diff = NULL;
	struct error *err = compare(trial, ALL_FRAMES, &diff);
	if (err)
		return err;
	judgement->noise_percent = MAX(diff_noise_points(diff, trial->points), trial->points);
	judgement->verdict =
		judgement->noise_percent > 2 * trial->points ? VERDICT_UNDECIDED : VERDICT_CLEAR;
	if (judgement->per_request) {
		struct growth whole = growth_measure(&trial->samples, &trial->leaves, NULL);
		judgement->percent = whole.new_work;
		whole.noise += trial->samples.cold_percent;
		judgement->noise_percent = MAX(judgement->noise_percent, whole.noise);
		if (diff_total_regressed(diff, trial->points) && whole.new_work > whole.noise)
			judgement->verdict = VERDICT_REGRESSION;
		else if (whole.new_work > trial->points)
			judgement->verdict = VERDICT_UNDECIDED;
		// A method that grew is no regression if a request as a whole became cheaper.
		if (judgement->percent <= 0)
			return NULL;
	}
	find_methods(trial, diff);
	if (!judgement->method_count) {
		// A method that was renamed and also became slower shows in its caller.
		diff_destroy(TAKE(diff));
		err = compare(trial, FRAMES_OF_BOTH, &diff);
		if (!err)
			find_methods(trial, diff);
	}
	if (!judgement->method_count)
		return err;
	judgement->verdict = VERDICT_REGRESSION;
	if (!judgement->per_request)
		judgement->percent = percent_from_shares(judgement->methods);
	return NULL;
}

struct error *regression_judge(struct store *store, const struct deploy *deploy,
			       const struct store_query *range, double points,
			       struct judgement *ret)
{
	*ret = (struct judgement){0};
	CLEANUP(trial_clear) struct trial trial = {.points = points, .judgement = ret};
	struct error *err = warm_samples_read(store, deploy, range, &trial.samples);
	if (!err && has_enough(&trial.samples))
		err = per_request_weigh(store, &trial.samples, &ret->per_request);
	if (err || !has_enough(&trial.samples))
		return err;
	trial.leaves = leaves_find(&trial.samples);
	return decide(&trial);
}

void judgement_clear(struct judgement *judgement)
{
	while (judgement->method_count)
		free(judgement->methods[--judgement->method_count].name);
}

static char *describe_regression(const struct judgement *judgement)
{
	const struct regressed_method *worst = judgement->methods;
	if (!judgement->per_request)
		return xasprintf("%s grew from %.1f%% to %.1f%% of the CPU time.", worst->name,
				 worst->before, worst->after);
	if (!judgement->method_count)
		return xasprintf(
			"A request takes %.0f%% more CPU time, and no single method is the cause.",
			judgement->percent);
	return xasprintf("A request takes %.0f%% more CPU time. %s adds %.0f%%.",
			 judgement->percent, worst->name, worst->after - worst->before);
}

char *judgement_describe(const struct judgement *judgement, bool is_final)
{
	if (judgement->verdict == VERDICT_REGRESSION)
		return describe_regression(judgement);
	if (judgement->verdict == VERDICT_UNDECIDED && judgement->percent > 0)
		return xasprintf(
			"A request takes %.0f%% more CPU time, but noise can explain up to %.0f%%.",
			judgement->percent, judgement->noise_percent);
	if (judgement->verdict == VERDICT_UNDECIDED)
		return xstrdup(is_final ? "There were too few samples after the warm-up to tell."
					: "There are too few samples after the warm-up so far.");
	if (judgement->per_request)
		return xasprintf("A request's CPU time changed by %+.0f%%. A growth that is spread "
				 "over all methods is reported from %.0f%%.",
				 round(judgement->percent) + 0.0, judgement->noise_percent);
	return xstrdup("No method's share of the CPU time grew. A slowdown of all methods alike "
		       "shows only where agents run with --requests.");
}
