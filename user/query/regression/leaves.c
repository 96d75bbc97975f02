#include "query/regression/leaves.h"

// A leaf counts in the median from MIN_SAMPLES on, and its weight stops growing at MAX_SAMPLES.
#define MIN_SAMPLES 100
#define MAX_SAMPLES 1000

struct ratio {
	double value, weight;
};

static int compare_ratios(const void *a, const void *b)
{
	return COMPARE(((const struct ratio *)a)->value, ((const struct ratio *)b)->value);
}

double leaves_median_ratio(const struct leaves *leaves, const bool *among, size_t least)
{
	CLEANUP(vec_free) VEC(struct ratio) ratios = {0};
	double half = 0;
	VEC_FOREACH(leaf, &leaves->by_name) {
		if (leaf->samples < MIN_SAMPLES || leaf->cpu_ns[SIDE_BEFORE] <= 0 ||
		    (among && !among[leaf - leaves->by_name.items]))
			continue;
		double weight = (double)MIN(leaf->samples, MAX_SAMPLES);
		VEC_PUSH(&ratios, {leaf->cpu_ns[SIDE_AFTER] / leaf->cpu_ns[SIDE_BEFORE], weight});
		half += weight / 2;
	}
	VEC_SORT(&ratios, compare_ratios);
	VEC_FOREACH(ratio, &ratios) {
		half -= ratio->weight;
		if (half <= 0 && ratios.count >= least)
			return ratio->value;
	}
	return 0;
}

static uint32_t deepest_in_both(const struct leaves *leaves, const struct profile *profile,
				struct stack stack)
{
	for (size_t i = stack.depth; i--;) {
		uint32_t name = profile_frame(profile, stack.frames[i])->name;
		if (leaves_both_have(leaves, name))
			return name;
	}
	return 0;
}

struct leaves leaves_find(const struct warm_samples *samples)
{
	const struct profile *profile = samples->profile;
	struct leaves leaves = {0};
	VEC_EXTEND(&leaves.by_name, intern_count(&profile->strings) + 1);
	VEC_FOREACH(point, &samples->points) {
		struct stack stack = profile_stack(profile, point->stack);
		for (size_t i = 0; i < stack.depth; i++)
			leaves.by_name.items[profile_frame(profile, stack.frames[i])->name]
				.is_in[samples->cells.items[point->cell].side] = true;
	}
	VEC_EXTEND(&leaves.of_stack, intern_count(&profile->stacks));
	for (uint32_t id = 0; id < leaves.of_stack.count; id++)
		leaves.of_stack.items[id] =
			deepest_in_both(&leaves, profile, profile_stack(profile, id));
	VEC_FOREACH(point, &samples->points) {
		struct leaf *leaf = &leaves.by_name.items[leaves.of_stack.items[point->stack]];
		leaf->cpu_ns[samples->cells.items[point->cell].side] += point->cpu_ns;
		leaf->samples += point->count;
	}
	return leaves;
}

void leaves_clear(struct leaves *leaves)
{
	VEC_FREE(&leaves->by_name);
	VEC_FREE(&leaves->of_stack);
}
