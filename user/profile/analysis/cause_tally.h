// Adds up the parts of slow requests by their cause, and weighs the evidence for each cause.
// slow_requests.c calls it, on the thread that writes the report.
#pragma once

#include "profile/analysis/slow_requests.h"

struct cause_tally;

struct cause_tally *cause_tally_create(const struct profile *profile);
void cause_tally_destroy(struct cause_tally *tally);
DEFINE_CLEANUP(cause_tally_destroy, struct cause_tally *)

// Takes the parts of one slow request, which it merges.
void cause_tally_add(struct cause_tally *tally, const char *service, const struct request *request,
		     struct request_parts *parts, const struct typical_request *typical);
// Fills the report's causes and their total. `noise` has been reduced to occasions.
void cause_tally_finish(struct cause_tally *tally, const struct delays *noise,
			struct slow_requests *report);

// Leaves one part for each cause, which looks like the longest of them, and sorts them by length.
void parts_merge_by_cause(const struct profile *profile, struct request_parts *parts);
