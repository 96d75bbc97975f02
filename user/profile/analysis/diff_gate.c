// Which changes are real: a two-proportion z-test for each method, with Bonferroni's correction.
#include "base/alloc.h"
#include "base/hash.h"
#include "base/map.h"
#include "profile/analysis/diff.h"

#include <math.h>

static double total_share(const struct diff_side *side, uint32_t method)
{
	return measure_share(&side->measure, side->totals->methods.items[method].total);
}

double diff_chance(const struct diff *diff, uint32_t method)
{
	double before = total_share(&diff->before, method) / 100;
	double after = total_share(&diff->after, method) / 100;
	double before_size = diff->before.sample_size, after_size = diff->after.sample_size;
	double pooled = (before * before_size + after * after_size) / (before_size + after_size);
	double inverse_size = 1 / before_size + 1 / after_size;
	// Half a sample on each side is Yates's correction, which keeps small counts honest.
	double change = fabs(after - before) - inverse_size / 2;
	if (change <= 0)
		return 1;
	double z = change / sqrt(pooled * (1 - pooled) * inverse_size);
	return erfc(z / M_SQRT2) / 2;
}

double diff_chance_limit(const struct diff *diff, double points)
{
	// The methods of a call chain have the same samples, and so make one test.
	CLEANUP(map_clear) struct map tests = {0};
	for (uint32_t method = 0; method < diff->after.totals->methods.count; method++) {
		double shares[] = {total_share(&diff->before, method),
				   total_share(&diff->after, method)};
		if (MAX(shares[0], shares[1]) > points)
			map_insert(&tests, hash_bytes(shares, sizeof(shares)));
	}
	return 0.01 / (double)MAX(tests.count, 1);
}

double diff_noise_points(const struct diff *diff, double points)
{
	double limit = diff_chance_limit(diff, points), z = 0;
	while (erfc(z / M_SQRT2) / 2 > limit)
		z += 1.0 / 64;
	return 50 * z * sqrt(1 / diff->before.sample_size + 1 / diff->after.sample_size);
}

struct suspect {
	uint32_t method;
	bool tripped;
	double own_points; // the growth of the stacks in which no deeper method tripped
};

static void charge_deepest(const struct diff_side *side, double sign, struct suspect *suspects)
{
	VEC_FOREACH(total, &side->totals->stacks) {
		struct stack stack = profile_stack(side->totals->profile, total->stack);
		for (size_t i = stack.depth; i--;) {
			struct suspect *suspect =
				&suspects[side->totals->method_of[stack.frames[i]]];
			if (suspect->tripped) {
				suspect->own_points +=
					sign * measure_share(&side->measure, total->amount);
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
	const double rounding = 1e-9;
	CLEANUP(free) struct suspect *suspects = xcalloc(count, sizeof(*suspects));
	for (uint32_t method = 0; method < count; method++) {
		uint32_t frame = diff->after.totals->methods.items[method].frame;
		double growth =
			total_share(&diff->after, method) - total_share(&diff->before, method);
		suspects[method].method = method;
		suspects[method].tripped =
			growth > points + rounding &&
			profile_frame(diff->profile, frame)->kind != FRAME_MARKER &&
			diff_chance(diff, method) < limit;
	}
	charge_deepest(&diff->before, -1, suspects);
	charge_deepest(&diff->after, 1, suspects);
	qsort(suspects, count, sizeof(*suspects), compare_suspects);
	for (size_t i = 0; i < count && suspects[i].tripped; i++)
		if (i == 0 || suspects[i].own_points > points + rounding)
			VEC_PUSH(methods, suspects[i].method);
}
