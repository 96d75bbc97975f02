// Shows a visitor every object of a running JVM, although collections move objects meanwhile. The
// census and the reader of references call it, on the thread that owns the JVM's handle.
//
// It works in rounds, each of which ends at the next collection. Old spaces are read over as many
// rounds as it takes, and are kept for as long as the collector leaves them alone. The young spaces
// must then fit in one round, which starts right after a collection, when they hold least.
#pragma once

#include "runtime/hotspot/objects/scan.h"

struct walker;

// One reading of one space, from its start up to wherever the walker has got.
struct reading {
	uint32_t id;
	uint32_t first_round; // since which the space has held these objects; rounds count from 1
	enum space_age age;
};

struct heap_visitor {
	void *context;
	// Takes the next objects of a reading. Returning false ends the walk.
	bool (*add)(void *context, const struct scan_batch *batch, struct reading reading);
	// Starts a round. The visitor must forget the readings for which walker_keeps is now false.
	void (*forget)(void *context);
	// If it is not NULL, it is called once all spaces are read, for what must be done in the
	// same round. It returns soon after walker_is_interrupted, and may then be called again.
	bool (*finish)(void *context);
};

struct walk_report {
	uint64_t bytes;	  // in all spaces
	uint64_t unknown; // of those, what could not be read as objects
	// If the JVM never left time for a whole round, the last round went on through its
	// collections. These are the bytes of the spaces that the collections emptied meanwhile.
	uint64_t disturbed;
	uint32_t rounds;
};

// The heap must outlive it.
MUST_CHECK struct error *walker_create(struct heap *heap, struct walker **ret);
void walker_destroy(struct walker *walker);
DEFINE_CLEANUP(walker_destroy, struct walker *)

// Returns false if the visitor has ended the walk. Each call starts afresh.
bool walker_run(struct walker *walker, const struct heap_visitor *visitor, struct walk_report *ret);

const struct spaces *walker_spaces(const struct walker *walker);
struct klasses *walker_klasses(const struct walker *walker);
struct scanner *walker_scanner(const struct walker *walker);

// These are for the visitor.
bool walker_keeps(const struct walker *walker, uint32_t reading_id);
uint32_t walker_round(const struct walker *walker);
// Returns whether the round has ended, so that what was read since the last call may be wrong.
bool walker_is_interrupted(struct walker *walker);
