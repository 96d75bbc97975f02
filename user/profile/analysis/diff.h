// Compares two profiles, to find what grew, what shrank, and whether chance explains the change.
// `smolder diff` and the queries that compare call it, from any thread. One comparison belongs to
// one thread at a time.
#pragma once

#include "profile/analysis/totals.h"

// Zero is the default for each field.
struct diff_options {
	// If NULL, the first event that both profiles hold, or else the first of each.
	const char *event;
	bool absolute;			      // compare values, not shares
	const char *before_name, *after_name; // for titles
};

struct diff_side {
	const char *name;
	const char *event_name;
	const struct event_descriptor *descriptor;
	uint64_t start_ns, end_ns; // or 0
	struct measure measure;
	struct totals *totals;
	double sample_size; // how many equal, independent samples would be as precise
};

struct diff {
	// This profile holds both sides as its events 0 and 1, with the view applied, so that ids
	// and the indexes of methods are valid for both. Its stacks are never reversed. Its
	// warnings are the comparison's.
	struct profile *profile;
	struct diff_side before, after;
	bool absolute;
	bool of_levels; // levels are measured exactly, and are always compared by value
};

// Takes ownership of both profiles, even if it fails, so that large profiles are not held twice. A
// side without samples is an error. The result does not refer to the other arguments.
MUST_CHECK struct error *diff_create(struct profile *before, struct profile *after,
				     const struct view *view, const struct diff_options *options,
				     struct diff **ret);
void diff_destroy(struct diff *diff);
DEFINE_CLEANUP(diff_destroy, struct diff *)

// Returns a new profile with the samples of one side.
struct profile *diff_extract(const struct diff *diff, const struct diff_side *side);

// Converts an amount of one side for the comparison: to a percentage, or with `absolute` to a
// value.
double diff_value(const struct diff *diff, const struct diff_side *side, uint64_t amount);

// Whether the values of the two sides are in the same unit.
bool diff_has_one_unit(const struct diff *diff);

// Converts an amount of one side to the percentage that the check for regressions uses. That is a
// percentage of the side's own total or, with `absolute`, of the total of `before`.
double diff_percent(const struct diff *diff, const struct diff_side *side, uint64_t amount);

// Returns the probability that sampling alone moves the method's total at least this far in this
// direction.
double diff_chance(const struct diff *diff, uint32_t method);

// Returns the probability below which a change counts as real. Each method whose share is above
// `points` could raise a false alarm, so the limit keeps the chance of any false alarm at 1%.
double diff_chance_limit(const struct diff *diff, double points);

// Returns the largest change, in points, that chance can explain at that limit. It occurs at a
// share of 50% or, with `absolute`, in the total.
double diff_noise_points(const struct diff *diff, double points);

// Appends the deepest methods whose total grew by more than `points`, and by more than chance
// explains, the worst first. Callers that grew only through them are left out.
void diff_find_regressions(const struct diff *diff, double points, struct u32_vec *methods);
// Whether the total of all samples grew in that way, which is possible only with `absolute`.
bool diff_total_regressed(const struct diff *diff, double points);
