// Decides which changes are real, by a z-test for each method with Bonferroni's correction. Shares
// are tested as two proportions, and values as two Poisson counts.
#include "base/alloc.h"
#include "base/hash.h"
#include "base/map.h"
#include "profile/analysis/diff.h"

#include <math.h>

// Keeps a change of exactly the given points from counting as more.
#define ROUNDING 1e-9

double diff_percent(const struct diff *diff, const struct diff_side *side, uint64_t amount)
{
	if (!diff->absolute)
		return measure_share(&side->measure, amount);
	return 100 * diff_value(diff, side, amount) /
	       diff_value(diff, &diff->before, diff->before.measure.total);
}

static double method_percent(const struct diff *diff, const struct diff_side *side, uint32_t method)
{
	return diff_percent(diff, side, side->totals->methods.items[method].total);
}

// Returns how many of the side's samples make 100%.
static double samples_in_whole(const struct diff *diff, const struct diff_side *side)
{
	return side->sample_size * 100 / diff_percent(diff, side, side->measure.total);
}

static double chance_of(const struct diff *diff, double before_percent, double after_percent)
{
	if (diff->of_levels)
		return before_percent == after_percent;
	double before = before_percent / 100, after = after_percent / 100;
	double before_size = samples_in_whole(diff, &diff->before);
	double after_size = samples_in_whole(diff, &diff->after);
	double pooled = (before * before_size + after * after_size) / (before_size + after_size);
	double inverse_size = 1 / before_size + 1 / after_size;
	// Half a sample on each side is Yates's correction, which avoids false alarms on small
	// counts.
	double change = fabs(after - before) - inverse_size / 2;
	if (change <= 0)
		return 1;
	double z = change / sqrt(pooled * (diff->absolute ? 1 : 1 - pooled) * inverse_size);
	return erfc(z / M_SQRT2) / 2;
}

double diff_chance(const struct diff *diff, uint32_t method)
{
	return chance_of(diff, method_percent(diff, &diff->before, method),
			 method_percent(diff, &diff->after, method));
}

double diff_chance_limit(const struct diff *diff, double points)
{
	// The methods of a call chain have the same samples, and so make one test.
	CLEANUP(map_clear) struct map tests = {0};
	for (uint32_t method = 0; method < diff->after.totals->methods.count; method++) {
		double shares[] = {method_percent(diff, &diff->before, method),
				   method_percent(diff, &diff->after, method)};
		if (MAX(shares[0], shares[1]) > points)
			map_insert(&tests, hash_bytes(shares, sizeof(shares)));
	}
	// When values are compared, the total is one more test.
	return 0.01 / (double)MAX(tests.count + diff->absolute, 1);
}

double diff_noise_points(const struct diff *diff, double points)
{
	if (diff->of_levels)
		return 0;
	double limit = diff_chance_limit(diff, points), z = 0;
	while (erfc(z / M_SQRT2) / 2 > limit)
		z += 1.0 / 64;
	return (diff->absolute ? 100 : 50) * z *
	       sqrt(1 / samples_in_whole(diff, &diff->before) +
		    1 / samples_in_whole(diff, &diff->after));
}

struct suspect {
	uint32_t method;
	bool tripped;
	double own_points; // the growth of the stacks in which no deeper method has regressed
};

static void charge_deepest(const struct diff *diff, const struct diff_side *side, double sign,
			   struct suspect *suspects)
{
	VEC_FOREACH(total, &side->totals->stacks) {
		struct stack stack = profile_stack(side->totals->profile, total->stack);
		for (size_t i = stack.depth; i--;) {
			struct suspect *suspect =
				&suspects[side->totals->method_of[stack.frames[i]]];
			if (suspect->tripped) {
				suspect->own_points +=
					sign * diff_percent(diff, side, total->amount);
				break;
			}
		}
	}
}

static int compare_suspects(const void *a, const void *b)
{
	const struct suspect *left = a, *right = b;
	if (left->tripped != right->tripped)
		return COMPARE(right->tripped, left->tripped);
	return COMPARE(right->own_points, left->own_points);
}

void diff_find_regressions(const struct diff *diff, double points, struct u32_vec *methods)
{
	size_t count = diff->after.totals->methods.count;
	double limit = diff_chance_limit(diff, points);
	CLEANUP(free) struct suspect *suspects = xcalloc(count, sizeof(*suspects));
	for (uint32_t method = 0; method < count; method++) {
		uint32_t frame = diff->after.totals->methods.items[method].frame;
		double growth = method_percent(diff, &diff->after, method) -
				method_percent(diff, &diff->before, method);
		suspects[method].method = method;
		suspects[method].tripped =
			growth > points + ROUNDING &&
			(diff->of_levels ||
			 profile_frame(diff->profile, frame)->kind != FRAME_MARKER) &&
			diff_chance(diff, method) < limit;
	}
	charge_deepest(diff, &diff->before, -1, suspects);
	charge_deepest(diff, &diff->after, 1, suspects);
	qsort(suspects, count, sizeof(*suspects), compare_suspects);
	for (size_t i = 0; i < count && suspects[i].tripped; i++)
		if (i == 0 || suspects[i].own_points > points + ROUNDING)
			VEC_PUSH(methods, suspects[i].method);
}

bool diff_total_regressed(const struct diff *diff, double points)
{
	double after = diff_percent(diff, &diff->after, diff->after.measure.total);
	return after - 100 > points + ROUNDING &&
	       chance_of(diff, 100, after) < diff_chance_limit(diff, points);
}
