#include "symbolizer/python/lines.h"

// One entry of a table, which covers a run of instructions.
struct line_run {
	uint32_t bytes;
	int32_t line_change;
	bool has_line;
};

static struct line_run read_run_3_10(struct reader *table)
{
	uint8_t bytes = reader_u8(table);
	int32_t change = (reader_u8(table) ^ 0x80) - 0x80;
	return change == INT8_MIN ? (struct line_run){bytes}
				  : (struct line_run){bytes, change, true};
}

// Each byte has six bits of the number, and a seventh if more follow. The lowest bit is the sign.
static int32_t read_signed_varint(struct reader *table)
{
	uint32_t value = 0;
	for (uint32_t shift = 0, byte = 0x40; byte & 0x40 && shift < 32; shift += 6) {
		byte = reader_u8(table);
		value |= (byte & 0x3f) << shift;
	}
	return value & 1 ? -(int32_t)(value >> 1) : (int32_t)(value >> 1);
}

// These are CPython's _PyCodeLocationInfoKind. The kinds below the first keep the line.
enum location_kind {
	LOCATION_ONE_LINE0 = 10,
	LOCATION_NO_COLUMNS = 13,
	LOCATION_LONG = 14,
	LOCATION_NONE = 15,
};

static struct line_run read_run(struct reader *table)
{
	uint8_t first = reader_u8(table), kind = first >> 3 & 15;
	struct line_run run = {2 * ((first & 7) + 1), 0, kind != LOCATION_NONE};
	if (kind == LOCATION_NO_COLUMNS || kind == LOCATION_LONG)
		run.line_change = read_signed_varint(table);
	else if (kind > LOCATION_ONE_LINE0 && kind < LOCATION_NO_COLUMNS)
		run.line_change = kind - LOCATION_ONE_LINE0;
	// The columns follow. Only the first byte of an entry has its top bit set.
	for (struct reader next = *table; reader_left(&next) && reader_u8(&next) < 0x80;)
		*table = next;
	return run;
}

uint32_t python_line_at(struct reader table, uint32_t minor, uint32_t first_line, uint32_t offset)
{
	int64_t line = first_line;
	for (uint64_t end = 0; reader_left(&table);) {
		struct line_run run = minor == 10 ? read_run_3_10(&table) : read_run(&table);
		line += run.line_change;
		end += run.bytes;
		if (offset < end)
			return run.has_line && !table.failed && line > 0 && line <= INT32_MAX ? line
											      : 0;
	}
	return 0;
}
