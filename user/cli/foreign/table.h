// Declares the table of the commands and options that people know from async-profiler, jfrconv and
// perf. Each row says what Smolder does with some of them. translate.c applies the rows on the main
// thread, and packaging/manual writes the tables of docs/coming-from.md from them.
#pragma once

#include "base/error.h"

struct line;

// Which of our commands a row is for.
enum scope {
	SCOPE_VERB = 1 << 0,   // the word that names the command
	SCOPE_RECORD = 1 << 1, // also `requests` and `top`
	SCOPE_START = 1 << 2,  // also `resume`
	SCOPE_DUMP = 1 << 3,   // also `stop`
	SCOPE_CONVERT = 1 << 4,
	SCOPE_DIFF = 1 << 5,
	SCOPE_REPORT = 1 << 6, // this and the next become `convert`
	SCOPE_SCRIPT = 1 << 7,
	SCOPE_STAT = 1 << 8,
	SCOPE_PROCESS = 1 << 9, // a command whose operand is one process
};

enum verdict {
	SAME,	  // Smolder has it under the same name; the row is only for the manual
	MEANS,	  // it is replaced by `ours`
	NEEDLESS, // it is accepted and dropped
	REFUSED,  // the error gives the note, and `ours` as the nearest thing
	DIFFERS,  // Smolder's meaning applies; a warning gives the note and `ours`
};

struct foreign_row {
	const char *words; // the spellings, separated by spaces
	const char *value; // the value's name in the manual, or NULL for a flag
	enum verdict verdict;
	const char *ours; // words separated by spaces, in which `value` stands for the value
	const char *note; // a sentence in lower case, without its full stop

	// Where Smolder has an option of the same name, the row counts only if it has one of these
	// three conditions. They get the argument that would be the value, even for a flag, or ""
	// at the end of the line.
	const char *if_value; // patterns with '*', separated by spaces
	bool (*applies)(const struct line *line, const char *value);
	// Smolder asks this only where it has an option of the same name.
	bool (*beats_ours)(const struct line *line, const char *value);
	// Translates a MEANS row for which fixed words are not enough. `ours` is then only for the
	// manual.
	struct error *(*translate)(struct line *line, const struct foreign_row *row,
				   const char *value);
	const char *command; // the line belongs to this command of ours instead
	unsigned scope;	     // the row's scope, or 0 for the scope of its section
};

struct foreign_section {
	const char *name; // as the marker in docs/coming-from.md spells it
	unsigned scope;
	bool is_perf; // after the word `record`, perf's rows come before async-profiler's
	const struct foreign_row *rows; // up to a row without words
};

extern const struct foreign_section asprof_actions, asprof_options, event_spellings,
	jfrconv_options;
extern const struct foreign_section perf_commands, perf_record_options, perf_report_options,
	perf_script_options, perf_stat_options;

// The list ends at a NULL.
extern const struct foreign_section *const foreign_sections[];
