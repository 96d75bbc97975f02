// Makes the table that `smolder top` shows of a profile, as lines of text: methods, threads, or the
// callers of a method. That command calls it on the main thread, for each refresh.
#pragma once

#include "profile/view/view.h"

// What the user has chosen. Ids change with each refresh, so it holds names, and owns them.
struct top_choice {
	uint32_t event;
	bool by_total; // else by self
	bool threads;  // list threads
	char *thread;  // only this one, as a row's key gives it; or NULL
	// List the callers of the last of these, each of which calls the one before.
	VEC(char *) callee;
};

struct top_row {
	char *key; // the method, or the thread
	uint64_t self, total;
	char *figures; // what stands before the key
	char *note;    // what stands after it, or NULL
};

// Keys are as recorded. All other text is safe for a terminal.
struct top_table {
	char *summary; // lines, each with its newline
	char *heading;
	VEC(struct top_row) rows; // heaviest first
};

MUST_CHECK struct error *top_table_create(const struct profile *profile, const struct view *view,
					  const struct top_choice *choice, struct top_table **ret);
void top_table_destroy(struct top_table *table);
DEFINE_CLEANUP(top_table_destroy, struct top_table *)

// One line, safe for a terminal. A method loses its package if the line is wider than `columns`.
// The caller frees it.
char *top_row_line(const struct top_row *row, size_t columns);

void top_choice_clear(struct top_choice *choice);
