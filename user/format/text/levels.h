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
	double min_percent; // of the whole, for a row; 0 picks one
	bool has_before;    // there is a column for the change
	bool by_growth;	    // the rows are what grew most, and not what is largest
};

// It starts with an empty line, and writes nothing if it has no row.
void text_write_level(const struct level_table *table, FILE *out);

// "+1.5 MiB", or "-" for no change.
struct quantity_text text_format_growth(int64_t bytes);
