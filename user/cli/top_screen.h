// Draws the table of `smolder top` on a terminal with ncurses, and turns keys into choices. Only
// cli/top.c calls this module, on the main thread.
#pragma once

#include "format/text/top_table.h"

struct top_screen;

// Takes over the terminal of standard output.
MUST_CHECK struct error *top_screen_create(struct top_screen **ret);
// Restores the terminal.
void top_screen_destroy(struct top_screen *screen);
DEFINE_CLEANUP(top_screen_destroy, struct top_screen *)

// `notice` stands above the keys, and may be NULL.
void top_screen_draw(struct top_screen *screen, const struct top_table *table, const char *notice);
// Makes the next drawing clear the terminal first, because another program may have written to it.
void top_screen_forget(struct top_screen *screen);

enum top_request {
	TOP_NOTHING, // no key is waiting
	TOP_DRAW,
	TOP_REBUILD, // the choice has changed
	TOP_NEXT_EVENT,
	TOP_TOGGLE_IDLE,
	TOP_TOGGLE_PAUSE,
	TOP_QUIT
};

// Takes one key or resize, without waiting. `table` is the one that was drawn last.
enum top_request top_screen_take_key(struct top_screen *screen, const struct top_table *table,
				     struct top_choice *choice);
