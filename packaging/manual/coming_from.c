// Writes the tables of docs/coming-from.md. It copies the page from standard input, and replaces
// the table after each line `<!-- table: NAME -->` with the rows of the section of that name.
#include "base/alloc.h"
#include "base/text.h"
#include "cli/foreign/table.h"
#include "packaging/manual/manual.h"

#include <ctype.h>

// In a table, a '|' ends the cell even within code. An option in a note is written as code.
static void write_cell_text(const char *text, bool marks_options, FILE *out)
{
	bool in_code = false, in_option = false;
	for (const char *at = text; *at; at++) {
		in_code ^= *at == '`';
		if (marks_options && !in_code && strchr("-%", *at) &&
		    (at == text || at[-1] == ' ')) {
			in_option = true;
			fputc('`', out);
		}
		fputs(*at == '|' ? "\\" : "", out);
		fputc(*at, out);
		if (in_option && (!at[1] || strchr(" ,;", at[1]))) {
			in_option = false;
			fputc('`', out);
		}
	}
}

static void write_theirs(const struct foreign_row *row, FILE *out)
{
	CLEANUP(free) char *words = xstrdup(row->words);
	for (char *rest = words, *word; (word = strsep(&rest, " "));) {
		fprintf(out, "`%s", word);
		if (!rest && row->value) {
			fputc(' ', out);
			write_cell_text(row->value, false, out);
		}
		fputs(rest ? "`, " : "`", out);
	}
}

static void write_row(const struct foreign_row *row, FILE *out)
{
	static const char *const verdicts[] = {[SAME] = "The same",
					       [MEANS] = "Works, as",
					       [NEEDLESS] = "Accepted, with no effect",
					       [REFUSED] = "Refused; use",
					       [DIFFERS] = "Differs, with a warning; use"};
	fputs("| ", out);
	write_theirs(row, out);
	fprintf(out, " | %s", verdicts[row->verdict]);
	if (row->ours) {
		fputs(" `", out);
		write_cell_text(row->ours, false, out);
		fputc('`', out);
	}
	fputs(" |", out);
	if (row->note) {
		CLEANUP(free) char *note = xstrdup(row->note);
		*note = (char)toupper((unsigned char)*note);
		fputc(' ', out);
		write_cell_text(note, true, out);
	}
	fputs(" |\n", out);
}

void coming_from_write(FILE *out)
{
	CLEANUP(free) char *line = NULL;
	bool in_table = false;
	for (size_t size = 0; getline(&line, &size, stdin) > 0;) {
		in_table &= *line == '|';
		if (!in_table)
			fputs(line, out);
		for (const struct foreign_section *const *next = foreign_sections; *next; next++) {
			CLEANUP(free)
			char *marker = xasprintf("<!-- table: %s -->\n", (*next)->name);
			if (!text_equals(line, marker))
				continue;
			in_table = true;
			fputs("| You type | In Smolder | Note |\n|---|---|---|\n", out);
			for (const struct foreign_row *row = (*next)->rows; row->words; row++)
				write_row(row, out);
		}
	}
}
