// Writes a level as an indented table: the kinds of resident memory, the classes on a heap, or the
// paths that retain it. The text format and `smolder memory` call it, on the thread that writes the
// output.
#pragma once

#include "base/units.h"
#include "profile/analysis/level_tree.h"

struct level_table {
	const struct level_tree *tree;
	const struct event_descriptor *event;
	size_t max_rows;
	double min_percent; // the least share of the whole that gets a row; 0 for the default
	bool has_before;    // there is a column for the change
	bool by_growth;	    // the rows show what grew most, and not what is largest
};

// The table starts with an empty line. Nothing is written if it has no rows.
void text_write_level(const struct level_table *table, FILE *out);

// Returns a text such as "+1.5 MiB", or "-" for no change.
struct quantity_text text_format_growth(int64_t bytes);
