// Reads the numbers of SJK's files, and keeps their two tables of strings. The rest of the SJK
// reader calls it, on the thread that runs the import.
#pragma once

#include "base/intern.h"
#include "base/reader.h"

// The keys of tags and counters that Smolder reads.
#define SJK_PARTS "(stored-parts)"
#define SJK_THREAD_ID "thread.javaId"
#define SJK_THREAD_NAME "thread.javaName"
#define SJK_THREAD_STATE "thread.javaState"

// SJK itself writes a few dozen.
#define SJK_MAX_COUNTERS 256

// The encoding is LEB128, except that the fourth byte of an int and the ninth byte of a long are
// always the last.
uint32_t sjk_read_int(struct reader *reader);
uint64_t sjk_read_long(struct reader *reader);
// Reads an int that is a position in a table. An absurd position makes the reader fail, and gives
// 0.
uint32_t sjk_read_slot(struct reader *reader);

// Zero-initialise, and call sjk_strings_init. In both tables, the string with the id 0 is NULL.
struct sjk_strings {
	struct string_vec lasting;  // the parts of frames, and keys
	struct string_vec rotating; // the names of threads, and values; an id can be given again
	struct intern texts;
	struct byte_vec buffer;
};

// The newest format starts with some strings in each table.
void sjk_strings_init(struct sjk_strings *strings, bool with_presets);
size_t sjk_strings_memory(const struct sjk_strings *strings);
void sjk_strings_clear(struct sjk_strings *strings);

// Reads a string that is written out. It lasts as long as the tables.
const char *sjk_read_string(struct sjk_strings *strings, struct reader *reader);
// Reads an id, and returns that string of the table.
const char *sjk_find_string(const struct string_vec *table, struct reader *reader);
