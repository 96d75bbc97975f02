#include "cli/top_screen.h"

#include "base/alloc.h"
#include "base/text.h"

#include <curses.h>
#include <locale.h>

#define KEYS "s self/total  t threads  Enter open  Esc back  e event  i idle  p pause  q quit"
#define KEY_ESCAPE 27

struct top_screen {
	SCREEN *terminal;
	// Rows change places, so the cursor follows the key of its row. Until the user moves the
	// cursor, this is NULL and the cursor stays at the top.
	char *cursor_key;
	size_t cursor, first_row, page_rows;
};

struct error *top_screen_create(struct top_screen **ret)
{
	setlocale(LC_CTYPE, "");
	SCREEN *terminal = newterm(NULL, stdout, stdin);
	if (!terminal)
		return error_hint(error_create("cannot draw on a terminal of type '%s'",
					       getenv("TERM") ?: ""),
				  "set TERM=xterm, or add `| cat` for one plain table a second");
	cbreak();
	noecho();
	nodelay(stdscr, true);
	keypad(stdscr, true);
	set_escdelay(25);
	curs_set(0);
	*ret = xcalloc(1, sizeof(**ret));
	(*ret)->terminal = terminal;
	return NULL;
}

void top_screen_destroy(struct top_screen *screen)
{
	if (!screen)
		return;
	endwin();
	delscreen(screen->terminal);
	free(screen->cursor_key);
	free(screen);
}

// Inserting, unlike adding, cuts at the right edge instead of wrapping.
static void draw_line(int y, const char *text, size_t length, attr_t attributes)
{
	if (y < 0 || y >= LINES)
		return;
	mvinsnstr(y, 0, text, (int)length);
	mvchgat(y, 0, -1, attributes, 0, NULL);
}

static void place_cursor(struct top_screen *screen, const struct top_table *table)
{
	for (size_t i = 0; screen->cursor_key && i < table->rows.count; i++)
		if (text_equals(table->rows.items[i].key, screen->cursor_key))
			screen->cursor = i;
	screen->cursor = MIN(screen->cursor, MAX(table->rows.count, 1) - 1);
	screen->first_row = MIN(screen->first_row, screen->cursor);
	if (screen->cursor >= screen->first_row + screen->page_rows)
		screen->first_row = screen->cursor + 1 - screen->page_rows;
}

void top_screen_draw(struct top_screen *screen, const struct top_table *table, const char *notice)
{
	erase();
	int y = 0;
	for (const char *line = table->summary; *line; y++) {
		size_t length = strcspn(line, "\n");
		draw_line(y, line, length, y ? A_NORMAL : A_BOLD);
		line += length + 1;
	}
	draw_line(y + 1, table->heading, strlen(table->heading), A_BOLD | A_UNDERLINE);
	y += 2;

	int end = LINES - 1 - (notice != NULL);
	screen->page_rows = MAX(end - y, 1);
	place_cursor(screen, table);
	for (size_t i = screen->first_row; i < table->rows.count && y < end; i++) {
		CLEANUP(free) char *line = top_row_line(&table->rows.items[i], COLS);
		draw_line(y++, line, strlen(line), i == screen->cursor ? A_REVERSE : A_NORMAL);
	}
	if (notice && end >= y)
		draw_line(end, notice, strlen(notice), A_BOLD);
	if (LINES - 1 >= y)
		draw_line(LINES - 1, KEYS, strlen(KEYS), A_DIM);
	refresh();
}

void top_screen_forget(UNUSED struct top_screen *screen)
{
	clearok(curscr, true);
}

static enum top_request move_cursor(struct top_screen *screen, const struct top_table *table,
				    long steps)
{
	if (!table->rows.count)
		return TOP_DRAW;
	screen->cursor = MIN(MAX((long)screen->cursor + steps, 0), (long)table->rows.count - 1);
	free(screen->cursor_key);
	screen->cursor_key = xstrdup(table->rows.items[screen->cursor].key);
	return TOP_DRAW;
}

// Takes `cursor_key`, which may be NULL.
static enum top_request change_list(struct top_screen *screen, char *cursor_key)
{
	free(screen->cursor_key);
	screen->cursor_key = cursor_key;
	screen->cursor = screen->first_row = 0;
	return TOP_REBUILD;
}

static enum top_request open_row(struct top_screen *screen, const struct top_table *table,
				 struct top_choice *choice)
{
	if (screen->cursor >= table->rows.count)
		return TOP_DRAW;
	char *key = xstrdup(table->rows.items[screen->cursor].key);
	if (choice->threads) {
		top_choice_clear(choice);
		choice->threads = false;
		choice->thread = key;
	} else {
		VEC_PUSH(&choice->callee, key);
	}
	return change_list(screen, NULL);
}

static enum top_request go_back(struct top_screen *screen, struct top_choice *choice)
{
	if (!choice->threads && choice->callee.count)
		return change_list(screen, choice->callee.items[--choice->callee.count]);
	choice->threads = !choice->threads && choice->thread;
	return change_list(screen, TAKE(choice->thread));
}

enum top_request top_screen_take_key(struct top_screen *screen, const struct top_table *table,
				     struct top_choice *choice)
{
	switch (getch()) {
	case ERR:
		return TOP_NOTHING;
	case KEY_UP:
	case 'k':
		return move_cursor(screen, table, -1);
	case KEY_DOWN:
	case 'j':
		return move_cursor(screen, table, 1);
	case KEY_PPAGE:
		return move_cursor(screen, table, -(long)screen->page_rows);
	case KEY_NPAGE:
		return move_cursor(screen, table, (long)screen->page_rows);
	case KEY_HOME:
		return change_list(screen, NULL);
	case KEY_RIGHT:
	case KEY_ENTER:
	case '\n':
		return open_row(screen, table, choice);
	case KEY_LEFT:
	case KEY_BACKSPACE:
	case KEY_ESCAPE:
		return go_back(screen, choice);
	case 's':
		choice->by_total = !choice->by_total;
		return change_list(screen, NULL);
	case 't':
		top_choice_clear(choice);
		choice->threads = !choice->threads;
		return change_list(screen, NULL);
	case 'e':
		return TOP_NEXT_EVENT;
	case 'i':
		return TOP_TOGGLE_IDLE;
	case 'p':
	case ' ':
		return TOP_TOGGLE_PAUSE;
	case 'q':
		return TOP_QUIT;
	default:
		return TOP_DRAW;
	}
}
