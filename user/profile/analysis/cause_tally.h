// Adds up the parts of slow requests by their cause, and weighs the evidence for each cause.
// slow_requests.c calls it, on the thread that writes the report.
#pragma once

#include "profile/analysis/slow_requests.h"

struct cause_tally;

struct cause_tally *cause_tally_create(const struct profile *profile);
void cause_tally_destroy(struct cause_tally *tally);
DEFINE_CLEANUP(cause_tally_destroy, struct cause_tally *)

// Adds the parts of one slow request. It merges the parts by cause, in place.
void cause_tally_add(struct cause_tally *tally, const char *service, const struct request *request,
		     struct request_parts *parts, const struct typical_request *typical);
// Fills the report's causes and their total. `noise` must be a result of
// delays_reduce_to_occasions.
void cause_tally_finish(struct cause_tally *tally, const struct delays *noise,
			struct slow_requests *report);

// Merges the parts that have the same cause, and sorts the result by length. A merged part keeps
// the details of its longest member.
void parts_merge_by_cause(const struct profile *profile, struct request_parts *parts);
