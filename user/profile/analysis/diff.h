// Compares two profiles: what grew, what shrank, and whether chance explains it. `smolder diff` and
// the queries that compare call it, from any thread; one comparison belongs to one thread at a
// time.
#pragma once

#include "profile/analysis/totals.h"

// Zero is the default for each.
struct diff_options {
	const char *event; // else the first of `after` that both hold, else the first of each
	bool absolute;	   // compare values, not shares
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
	// Both sides with the view applied, as its events 0 and 1, so that ids and the indexes of
	// methods hold for both. It is never reversed. Its warnings are the comparison's.
	struct profile *profile;
	struct diff_side before, after;
	bool absolute;
	bool of_levels; // which are measured and not sampled, and are always compared by value
};

// Takes both profiles, even if it fails, so that large ones are not held twice. A side without
// samples is an error. The result does not refer to the other arguments.
MUST_CHECK struct error *diff_create(struct profile *before, struct profile *after,
				     const struct view *view, const struct diff_options *options,
				     struct diff **ret);
void diff_destroy(struct diff *diff);
DEFINE_CLEANUP(diff_destroy, struct diff *)

// A new profile with the samples of one side.
struct profile *diff_extract(const struct diff *diff, const struct diff_side *side);

// An amount of one side as it is compared: in percent, or if `absolute` as a value.
double diff_value(const struct diff *diff, const struct diff_side *side, uint64_t amount);

// Whether the values of the two sides are in the same unit.
bool diff_has_one_unit(const struct diff *diff);

// An amount of one side as the gate judges it: in percent of that side's total or, if `absolute`,
// of the total before. A change of this figure is in points.
double diff_percent(const struct diff *diff, const struct diff_side *side, uint64_t amount);

// The chance that sampling alone moves the method's total at least this far this way.
double diff_chance(const struct diff *diff, uint32_t method);

// Below this chance a change counts as real. It allows for the number of methods whose share is
// above `points` and so could be picked: for all of them together, a false alarm has odds of 1%.
double diff_chance_limit(const struct diff *diff, double points);

// The largest change that chance can explain at that limit, which is at a share of 50% or, if
// `absolute`, in the total.
double diff_noise_points(const struct diff *diff, double points);

// Appends the deepest methods whose total grew by more than `points`, and by more than chance
// explains, the worst first. Callers that grew only through them are left out.
void diff_find_regressions(const struct diff *diff, double points, struct u32_vec *methods);
// Whether the same holds for all samples together, which it can only if `absolute`.
bool diff_total_regressed(const struct diff *diff, double points);
