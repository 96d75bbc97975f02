// Builds small profiles from rows that a test writes out, and puts them through the formats.
#pragma once

#include "profile/view/view.h"
#include "support/check.h"

// A frame is Java (C2) if its name has a dot. It is a marker if it starts with '[', except for
// [lib...] and [unknown]. Any other frame is native. A suffix overrides that: _[0], _[1], _[i] and
// _[k] as in `collapsed`, _[s] for a stub and _[c] for a class. (SIGNATURE) and then #LINE may come
// before the suffix.
struct sketch_row {
	const char *stack;  // root first, joined by ';'
	uint64_t amount;    // samples of 10 ms; for wall, offcpu and lock one wait of so many ms
	const char *labels; // KEY=VALUE,KEY=VALUE
	const char *event;  // or NULL for cpu
	uint64_t at_ms;	    // from the start of the window
	uint64_t objects;   // of a level, whose amount is in KiB; or 0 for one
};

// The window starts at this Unix time, 2026-01-31T14:05:00Z, and lasts ten seconds.
#define SKETCH_START_S 1769868300

struct profile *sketch_create(const struct sketch_row *rows, size_t count);
#define SKETCH(...) \
	sketch_create((struct sketch_row[]){__VA_ARGS__}, \
		      sizeof((struct sketch_row[]){__VA_ARGS__}) / sizeof(struct sketch_row))
void sketch_add(struct profile *profile, struct sketch_row row);
uint32_t sketch_stack(struct profile *profile, const char *stack);

// `options` are view options as on the command line, separated by single spaces.
MUST_CHECK struct error *sketch_parse_view(const char *options, struct view *view);
char *sketch_write(const struct profile *profile, const char *format_name, const char *options);
