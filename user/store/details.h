// Decides which details (enum detail) a query selects, and adds them to its result, so that they
// mean the same in every store. The back ends call it on the thread that queries.
//
// A back end stores the sums of all samples without their contexts, which is all that most queries
// read. It also lists the few samples that have a context. If a query depends on contexts, each
// listed sample is subtracted from the sums, and added again with its context if the query selects
// it.
#pragma once

#include "profile/model/distribution.h"
#include "profile/model/pause.h"
#include "profile/model/request.h"
#include "profile/view/where.h"
#include "store/store.h"

// A label set as a back end has read it. The texts are borrowed.
DEFINE_VEC(label_texts, struct property)

struct details {
	const struct store_query *query;
	struct profile *result;
	VEC(struct where *) conditions; // the query's, parsed
	unsigned needed; // a bit for each kind of detail that the back end has to read
	bool has_moved_samples;
};

// It borrows the query and the result. Call details_clear even if it fails.
MUST_CHECK struct error *details_init(struct details *details, const struct store_query *query,
				      struct profile *result);
// Call it once the sums and all details are in the result.
MUST_CHECK struct error *details_finish(struct details *details);
void details_clear(struct details *details);
#define cleanup_details_clear details_clear

// Returns false for the labels that Smolder never puts into a context.
bool label_may_be_context(const char *key);
// Whether a condition on this key can leave out a detail of this kind. For example, a request has
// no state, so `state=net` selects among its samples and keeps the request.
bool detail_has_label(enum detail kind, const char *key);

// Whether the conditions select a row. `context` may be NULL.
bool details_select(const struct details *details, enum detail kind,
		    const struct label_texts *labels, const struct label_texts *context);
// These add a label set to the result: the part that the query keeps, or all of it.
uint32_t details_kept_labels(const struct details *details, const struct label_texts *labels);
uint32_t details_all_labels(const struct details *details, const struct label_texts *labels);

// Whether this context makes a difference to the result.
bool details_context_matters(const struct details *details, const struct label_texts *labels,
			     const struct label_texts *context);
// Corrects the result for a sample whose context matters. Its event and its stack are the result's.
void details_move_sample(struct details *details, struct sample sample,
			 const struct label_texts *labels, const struct label_texts *context);
// Whether this warning of a result says that a label of the query is only in contexts.
bool details_is_warning(const char *text);
// If the result is full, its shorter pauses make room.
void details_add_pause(const struct details *details, const struct pause *pause);

static inline enum detail detail_of_distribution(enum distribution_kind kind)
{
	return kind == DISTRIBUTION_REQUESTS ? DETAIL_ENDPOINTS : DETAIL_WAITS;
}
