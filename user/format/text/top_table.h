// Turns a profile into the table that `smolder top` shows, which lists methods, threads, or the
// callers of a method. That command calls it on the main thread, for each refresh.
#pragma once

#include "profile/view/view.h"

// What the user has chosen to see. Ids change with each refresh, so the struct holds names, which
// it owns.
struct top_choice {
	uint32_t event;
	bool by_total; // sort by total, and not by self
	bool threads;  // list threads
	char *thread;  // the key of the only thread to show, or NULL
	// A chain of methods, in which each method calls the one before it. If the chain is not
	// empty, the table lists the callers of its last method.
	VEC(char *) callee;
};

struct top_row {
	char *key; // the method, or the thread
	uint64_t self, total;
	char *figures; // what stands before the key
	char *note;    // what stands after it, or NULL
};

// The keys and notes of the rows are not escaped. All other text is safe for a
// terminal.
struct top_table {
	char *summary; // lines, each with its newline
	char *heading;
	VEC(struct top_row) rows; // heaviest first
};

MUST_CHECK struct error *top_table_create(const struct profile *profile, const struct view *view,
					  const struct top_choice *choice, struct top_table **ret);
void top_table_destroy(struct top_table *table);
DEFINE_CLEANUP(top_table_destroy, struct top_table *)

// Returns the row as one line that is safe for a terminal. A method loses its package if the line
// would be wider than `columns`. The caller frees the line.
char *top_row_line(const struct top_row *row, size_t columns);

void top_choice_clear(struct top_choice *choice);
