// The conditions and the translations that rows of the table name, where a pattern or a fixed
// spelling is not enough. translate.c calls them through the rows, on the main thread.
#pragma once

#include "cli/foreign/line.h"

#define CONDITION(name) bool name(const struct line *line, const char *value)
#define TRANSLATION(name) \
	struct error *name(struct line *line, const struct foreign_row *row, const char *value)

// recording.c
CONDITION(always);
CONDITION(is_not_missing);
CONDITION(is_plain_recording);
CONDITION(is_no_number);
CONDITION(is_perfs_flag);
CONDITION(is_no_value); // true before another option, or at the end of the line
CONDITION(is_perfs_no_value);
CONDITION(is_id_list);
CONDITION(is_probably_milliseconds);
CONDITION(lacks_signs_of_perf);
CONDITION(has_perfs_call_graph);
CONDITION(is_no_format_but_a_file);
CONDITION(names_a_thread);
CONDITION(names_a_main_thread);
TRANSLATION(add_events);
TRANSLATION(add_event_with_interval);
TRANSLATION(add_waits);
TRANSLATION(keep_one_mode);
TRANSLATION(filter_threads);
TRANSLATION(record_threads);
TRANSLATION(record_user);
TRANSLATION(use_highest_rate);
// Adds the options that follow from the events and the mode of the whole line.
MUST_CHECK struct error *finish_events(struct line *line);

// viewing.c
CONDITION(is_regular_expression);
CONDITION(is_state_of_jfrconv);
CONDITION(is_runnable_in_jfr);
CONDITION(lacks_end);
CONDITION(is_milliseconds);
CONDITION(names_usual_fields);
TRANSLATION(drop);
TRANSLATION(choose_event);
TRANSLATION(choose_texts);
TRANSLATION(expand_expression);
TRANSLATION(choose_states);
TRANSLATION(convert_milliseconds);
TRANSLATION(take_input);
TRANSLATION(sort_by_keys);
TRANSLATION(select_by_label);
TRANSLATION(show_counts);
// These add what follows from the operands.
void finish_diff(struct line *line);
MUST_CHECK struct error *finish_report(struct line *line);
