// Finds the objects that the roots can reach, and for each the nearest object through which all
// paths to it lead: its immediate dominator. retained.c calls it, on the thread that owns the
// graph.
//
// The kinds of root are taken one after the other, and a later kind gets only what the earlier ones
// cannot reach. So a local variable that points into a static map takes nothing away from that map.
#pragma once

#include "heap/graph.h"

struct reached_root {
	uint32_t number;
	uint32_t field; // the name of a static field, or 0
	enum root_kind kind;
};

// Reached objects are numbered from 1 in the order of a depth-first search, so an object's parent
// and its dominator have lower numbers than it has. The arrays are indexed by these numbers.
struct dominators {
	uint32_t count; // with the number 0, which is above all roots
	uint32_t *nodes;
	uint32_t *parents; // from which the search came
	uint32_t *dominators;
	VEC(struct reached_root) roots;
};

// The graph must be linked. Afterwards, each strong slot of a reached node holds a number, or 0 if
// the reference made no difference; so does the key of a thread-local's entry. It returns false if
// the graph's budget did not suffice.
MUST_CHECK bool dominators_find(struct graph *graph, struct dominators *ret);
void dominators_clear(struct dominators *dominators);
#define cleanup_dominators_clear dominators_clear
