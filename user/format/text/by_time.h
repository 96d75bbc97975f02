// Writes the report of --by time, which has a row for each step of time and names the worst step.
// The text format calls it for a profile, and `smolder query` for a store, on the thread that
// writes the output.
#pragma once

#include "profile/analysis/measure.h"
#include "profile/analysis/time_rows.h"
#include "profile/view/view.h"

// The profile holds the selected samples, spelled as they were recorded.
void text_write_by_time(const struct profile *profile, const struct view *view,
			const struct time_rows *rows, FILE *out);

// Writes the part of that report that shows one level.
void text_write_level_by_time(const struct measure *measure, const struct view *view,
			      const struct time_rows *times, FILE *out);
// Formats the time at which a row starts, as the first column shows it.
struct quantity_text text_format_row_start(const struct view *view, const struct time_rows *rows,
					   size_t row);
