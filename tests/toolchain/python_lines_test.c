#include "symbolizer/python/lines.h"

#include "support/python.h"

// For each function of a large module, it prints the first line, the table's size and bytes, and
// the number of runs. Each run follows with its start, end and line, as CPython decodes them.
static const char dump[] =
	"import argparse\n"
	"def dump(code):\n"
	"  runs = list(code.co_lines())\n"
	"  print(code.co_firstlineno, len(code.co_linetable), *code.co_linetable, len(runs))\n"
	"  for start, end, line in runs: print(start, end, line or 0)\n"
	"  for inner in code.co_consts:\n"
	"    if hasattr(inner, 'co_lines'): dump(inner)\n"
	"dump(compile(open(argparse.__file__).read(), 'argparse', 'exec'))\n";

static uint32_t next_number(char **text)
{
	return strtoul(*text, text, 10);
}

Test(python_lines, equal_those_of_co_lines)
{
	FOR_EACH_PYTHON(python) {
		char *text = run_ok("%s -S %s", python->program, temp_file(dump));
		size_t checked = 0;
		for (uint32_t first_line; (first_line = next_number(&text));) {
			size_t size = next_number(&text);
			CLEANUP(free) uint8_t *table = xmalloc(size);
			for (size_t i = 0; i < size; i++)
				table[i] = next_number(&text);
			struct reader reader = reader_over(table, size);
			uint32_t end = 0;
			for (size_t runs = next_number(&text); runs; runs--, checked++) {
				uint32_t start = next_number(&text);
				end = next_number(&text);
				uint32_t line = next_number(&text);
				if (python_line_at(reader, python->minor, first_line, start) !=
					    line ||
				    python_line_at(reader, python->minor, first_line, end - 2) !=
					    line)
					cr_assert_fail("%s: not line %u", python->program, line);
			}
			cr_assert_eq(python_line_at(reader, python->minor, first_line, end), 0);
		}
		cr_expect_gt(checked, 1000);
	}
}
