#include "query/regression/growth.h"

#include "base/alloc.h"
#include "base/text.h"

#include <math.h>

// The margin is this wide because a deploy is judged again each minute, and because errors are
// estimated from few processes.
#define STANDARD_ERRORS 4
// Two JVMs with the same code differ by about this share, because each compiles the code in its own
// way. This spread counts as two observations, so that there is an error even with one process on
// each side.
#define USUAL_PROCESS_SPREAD 0.03
#define USUAL_SPREAD_WEIGHT 2
// Neighbouring minutes resemble each other, so two are worth one independent observation.
#define MINUTES_PER_OBSERVATION 2
// A method reaches a leaf if this share of the leaf's time is spent under the method.
#define LEAST_SHARE_OF_LEAF 0.1
// The costliest of every so many minutes is left out, because a batch job in that minute would hide
// a regression.
#define MINUTES_PER_OUTLIER 5
// If this many of a method's leaves grow alike, it may just be called more often, because the mix
// of requests has shifted. That explains a growth up to this factor.
#define LEAVES_THAT_SHOW_A_SHIFT 3
#define LARGEST_SHIFT 1.75

struct sum {
	double cpu_ns, work;
};

DEFINE_VEC(sums, struct sum)

struct tally {
	struct sum all;
	struct sums by_process, by_minute;
	double cells;
};

static void add_sum(struct sums *sums, size_t index, struct sum sum)
{
	VEC_EXTEND(sums, index + 1);
	sums->items[index].cpu_ns += sum.cpu_ns;
	sums->items[index].work += sum.work;
}

struct spread {
	double squares; // of the deviations of the groups' costs, for groups of equal weight
	double groups;	// how many groups of equal weight they are worth
};

static struct spread spread_of(const struct sums *sums, struct sum all)
{
	double variance = 0, weight_squares = 0;
	VEC_FOREACH(sum, sums) {
		if (sum->work <= 0)
			continue;
		double weight = sum->work / all.work;
		variance += weight * pow(sum->cpu_ns / sum->work - all.cpu_ns / all.work, 2);
		weight_squares += weight * weight;
	}
	return (struct spread){variance / weight_squares, 1 / weight_squares};
}

static double standard_error(const struct tally tallies[SIDE_COUNT])
{
	double squares = 0, freedom = 0, inverse_count = 0, variance = 0, mean = 0;
	for (const struct tally *tally = tallies; tally < tallies + SIDE_COUNT; tally++) {
		struct spread processes = spread_of(&tally->by_process, tally->all);
		squares += processes.squares;
		freedom += processes.groups - 1;
		inverse_count += 1 / processes.groups;
		mean += tally->all.cpu_ns / tally->all.work / SIDE_COUNT;
		struct spread minutes = spread_of(&tally->by_minute, tally->all);
		variance += MINUTES_PER_OBSERVATION * minutes.squares / MAX(minutes.groups - 1, 1) /
			    minutes.groups;
	}
	squares += USUAL_SPREAD_WEIGHT * pow(USUAL_PROCESS_SPREAD * mean, 2);
	return sqrt(variance + squares / (freedom + USUAL_SPREAD_WEIGHT) * inverse_count);
}

// Returns, by stack id, whether the stack holds the method. The caller frees the array.
static bool *find_method(const struct profile *profile, const char *method)
{
	bool *has_method = xcalloc(intern_count(&profile->stacks), sizeof(bool));
	for (uint32_t id = 0; id < intern_count(&profile->stacks); id++) {
		struct stack stack = profile_stack(profile, id);
		has_method[id] = !method;
		for (size_t i = 0; i < stack.depth && !has_method[id]; i++)
			has_method[id] =
				text_equals(profile_frame_name(profile, stack.frames[i]), method);
	}
	return has_method;
}

// Returns, by the id of a name, whether the method reaches that leaf. The caller frees the array.
static bool *find_leaves(const struct warm_samples *samples, const struct leaves *leaves,
			 const bool *has_method)
{
	CLEANUP(free) double *called_ns = xcalloc(leaves->by_name.count, sizeof(double));
	VEC_FOREACH(point, &samples->points)
		if (has_method[point->stack] &&
		    samples->cells.items[point->cell].side == SIDE_AFTER)
			called_ns[leaves->of_stack.items[point->stack]] += point->cpu_ns;
	bool *is_reached = xcalloc(leaves->by_name.count, sizeof(bool));
	for (size_t name = 0; name < leaves->by_name.count; name++)
		is_reached[name] =
			called_ns[name] >
			LEAST_SHARE_OF_LEAF * leaves->by_name.items[name].cpu_ns[SIDE_AFTER];
	return is_reached;
}

static void drop_costliest_minutes(struct sums *minutes)
{
	size_t count = 0;
	VEC_FOREACH(minute, minutes)
		count += minute->work > 0;
	for (size_t i = 0; i < count / MINUTES_PER_OUTLIER; i++) {
		struct sum *worst = NULL;
		VEC_FOREACH(minute, minutes)
			if (minute->work > 0 &&
			    (!worst || minute->cpu_ns / minute->work > worst->cpu_ns / worst->work))
				worst = minute;
		if (worst)
			*worst = (struct sum){0};
	}
}

// `cell_ns` has, for each cell, the CPU time of the code that is being measured.
static struct tally tally_side(const struct warm_samples *samples, enum deploy_side side,
			       const double *cell_ns)
{
	struct tally tally = {0};
	const struct cell *cells = samples->cells.items;
	for (size_t i = 0; i < samples->cells.count; i++)
		if (cells[i].side == side)
			add_sum(&tally.by_minute, cells[i].minute,
				(struct sum){cell_ns[i], cells[i].work});
	drop_costliest_minutes(&tally.by_minute);
	for (size_t i = 0; i < samples->cells.count; i++) {
		if (cells[i].side != side || tally.by_minute.items[cells[i].minute].work <= 0)
			continue;
		add_sum(&tally.by_process, cells[i].process,
			(struct sum){cell_ns[i], cells[i].work});
		tally.all.cpu_ns += cell_ns[i];
		tally.all.work += cells[i].work;
		tally.cells += cells[i].counts;
	}
	return tally;
}

struct growth growth_measure(const struct warm_samples *samples, const struct leaves *leaves,
			     const char *method)
{
	CLEANUP(free) bool *has_method = find_method(samples->profile, method);
	CLEANUP(free) bool *is_reached = find_leaves(samples, leaves, has_method);
	CLEANUP(free) double *cell_ns = xcalloc(samples->cells.count, sizeof(double));
	double method_ns[SIDE_COUNT] = {0};
	VEC_FOREACH(point, &samples->points) {
		if (has_method[point->stack])
			method_ns[samples->cells.items[point->cell].side] += point->cpu_ns;
		if (!method || is_reached[leaves->of_stack.items[point->stack]])
			cell_ns[point->cell] += point->cpu_ns;
	}
	struct sum whole[SIDE_COUNT] = {0};
	double old_cells = 0;
	VEC_FOREACH(cell, &samples->cells) {
		whole[cell->side].cpu_ns += cell->cpu_ns;
		whole[cell->side].work += cell->work;
		old_cells += cell->counts && cell->side == SIDE_BEFORE;
	}
	struct tally tallies[] = {tally_side(samples, SIDE_BEFORE, cell_ns),
				  tally_side(samples, SIDE_AFTER, cell_ns)};
	const struct tally *old = &tallies[SIDE_BEFORE], *new = &tallies[SIDE_AFTER];

	double percent = 100 * whole[SIDE_BEFORE].work / whole[SIDE_BEFORE].cpu_ns;
	double before = percent * old->all.cpu_ns / old->all.work;
	double after = percent * new->all.cpu_ns / new->all.work;
	double work_ratio = whole[SIDE_AFTER].work / whole[SIDE_BEFORE].work;
	double typical = leaves_median_ratio(leaves, NULL, 1) / work_ratio;
	double shift =
		leaves_median_ratio(leaves, is_reached, LEAVES_THAT_SHOW_A_SHIFT) / work_ratio;
	struct growth growth = {
		.before = percent * method_ns[SIDE_BEFORE] / whole[SIDE_BEFORE].work,
		.after = percent * method_ns[SIDE_AFTER] / whole[SIDE_AFTER].work,
		.new_work = after - before,
		.noise = percent * STANDARD_ERRORS * standard_error(tallies),
		.beyond_typical = after - typical * before,
		.beyond_mix = after - MIN(shift, LARGEST_SHIFT * typical) * before,
		.per_process = (new->all.cpu_ns / new->cells - old->all.cpu_ns / old->cells) * 100 *
			       old_cells / whole[SIDE_BEFORE].cpu_ns,
	};
	for (enum deploy_side side = 0; side < SIDE_COUNT; side++) {
		VEC_FREE(&tallies[side].by_process);
		VEC_FREE(&tallies[side].by_minute);
	}
	return growth;
}
