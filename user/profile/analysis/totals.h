// Adds up the samples of one measure by stack and by method. Frames count as the same *method* when
// they have the same name, whatever their line or tier, but a kernel frame never merges with a user
// frame. The frames above [woken by] are another thread's, and count for no method. Formats and
// comparisons call this module, from any thread.
#pragma once

#include "profile/analysis/measure.h"

struct stack_total {
	uint32_t stack; // one of the stacks that have the same names
	uint64_t amount;
};

DEFINE_VEC(stack_totals, struct stack_total)

struct method_total {
	uint32_t frame;	      // one of its frames
	uint64_t self;	      // the amount with it as the leaf
	uint64_t total;	      // the amount with it anywhere, counted once however deep it recurs
	uint32_t callee;      // the method that most of `total` goes on to, if any has a majority
	uint64_t callee_lead; // a lower bound of that callee's lead over all other callees together
};

struct totals {
	const struct profile *profile;
	struct stack_totals stacks; // each stack id with an amount, in no set order
	bool has_java;
	uint32_t *method_of;		  // by frame id: an index into `methods`
	VEC(struct method_total) methods; // in order of name; some have no amount
};

// The profile must outlive the totals, and not change.
struct totals *totals_create(const struct measure *measure);
// Makes the totals of another measure of the same profile, and reuses the sorted methods of
// `other`.
struct totals *totals_create_beside(const struct measure *measure, const struct totals *other);
void totals_destroy(struct totals *totals);
DEFINE_CLEANUP(totals_destroy, struct totals *)

// Whether the method only passes its time on to one callee, and so needs no row of its own. That
// holds if the two share nearly all samples, unless this is where the application calls a library.
bool totals_is_relay(const struct totals *totals, uint32_t method);

// Whether the method deserves a row for its total. Relays, markers and the system's code around
// Java frames do not.
bool totals_is_notable_caller(const struct totals *totals, uint32_t method);

// Puts `stacks` in order of their methods' names, from the root. A caller precedes its callees.
void totals_sort_stacks(struct totals *totals);
// Sorts in the same way, and adds up the stacks that have the same names.
void totals_merge_stacks(struct totals *totals);
