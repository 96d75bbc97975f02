#include "format/text/levels.h"

#include "base/escape.h"
#include "profile/model/memory_kind.h"

#include <string.h>

#define USUAL_MIN_PERCENT 0.5
#define MIN_PERCENT_OF_FILES 2
// A row also names the node's child, as in "A > B", if that child has this percentage of the node's
// amount and the line has room.
#define CHAIN_PERCENT 90
#define CHAIN_WIDTH 72
#define MAX_INDENT 12

struct child {
	uint32_t node;
	int64_t score;
	const char *name;
};

DEFINE_VEC(children, struct child)

struct writer {
	const struct level_table *table;
	const struct level_node *nodes;
	int64_t least; // the least score that gets a row
	size_t rows;
	FILE *out; // or NULL, to count the rows
};

struct quantity_text text_format_growth(int64_t bytes)
{
	struct quantity_text out = {"-"};
	if (bytes)
		snprintf(out.text, sizeof(out.text), "%c%.30s", bytes < 0 ? '-' : '+',
			 size_format(bytes < 0 ? -(uint64_t)bytes : (uint64_t)bytes).text);
	return out;
}

static bool counts_objects(const struct writer *writer)
{
	return writer->table->event->traits & TRAIT_COUNTS_OBJECTS;
}

static int64_t score_of(const struct writer *writer, uint32_t node)
{
	const uint64_t *bytes = writer->nodes[node].bytes;
	return writer->table->by_growth ? level_growth(bytes) : (int64_t)bytes[LEVEL_AFTER];
}

// There are few kinds of memory, so each kind gets a row, however small it is.
static bool is_always_shown(const struct writer *writer, uint32_t node)
{
	for (; node && !counts_objects(writer); node = writer->nodes[node].parent)
		if (memory_kind_from_name(writer->nodes[node].name) == MEMORY_KIND_COUNT)
			return false;
	return !node;
}

static int compare_children(const void *a, const void *b)
{
	const struct child *left = a, *right = b;
	return COMPARE(right->score, left->score) ?: strcmp(left->name, right->name);
}

static struct children list_shown(const struct writer *writer, uint32_t parent)
{
	struct children children = {0};
	for (uint32_t node = writer->nodes[parent].first_child; node;
	     node = writer->nodes[node].next_sibling)
		if (score_of(writer, node) >= writer->least || is_always_shown(writer, node))
			VEC_PUSH(&children,
				 {node, score_of(writer, node), writer->nodes[node].name});
	VEC_SORT(&children, compare_children);
	return children;
}

static void write_amounts(const struct writer *writer, const struct level_node *node)
{
	uint64_t bytes = node->bytes[LEVEL_AFTER];
	double share = 100.0 * (double)bytes / (double)MAX(writer->nodes[0].bytes[LEVEL_AFTER], 1);
	if (writer->table->has_before)
		fprintf(writer->out, "%11s", text_format_growth(level_growth(node->bytes)).text);
	fprintf(writer->out, "%10s ", size_format(bytes).text);
	if (share >= 0.05 || !bytes)
		fprintf(writer->out, "%6.1f%%", share);
	else
		fputs("  <0.1%", writer->out);
	if (counts_objects(writer))
		fprintf(writer->out, " %11s", count_format(node->count[LEVEL_AFTER]).text);
	fputs("  ", writer->out);
}

// A row names a path of nodes, and shows the figures of the path's last node. Returns that node.
static uint32_t write_row(struct writer *writer, uint32_t node, int indent)
{
	CLEANUP(vec_free) struct u32_vec path = {0};
	VEC_PUSH(&path, node);
	int64_t needed = score_of(writer, node) / 100 * CHAIN_PERCENT;
	for (size_t width = indent + strlen(writer->nodes[node].name); counts_objects(writer);) {
		CLEANUP(vec_free) struct children children = list_shown(writer, node);
		if (children.count != 1 || children.items[0].score < needed)
			break;
		width += strlen(" > ") + strlen(children.items[0].name);
		if (width > CHAIN_WIDTH)
			break;
		node = children.items[0].node;
		VEC_PUSH(&path, node);
	}
	writer->rows++;
	if (!writer->out)
		return node;
	write_amounts(writer, &writer->nodes[node]);
	fprintf(writer->out, "%*s", indent, "");
	VEC_FOREACH(step, &path) {
		fputs(step == path.items ? "" : " > ", writer->out);
		escape_terminal(writer->out, writer->nodes[*step].name);
	}
	fputc('\n', writer->out);
	return node;
}

// A stack may be thousands of frames deep, so this uses a list of pending nodes and does not
// recurse.
static void write_rows(struct writer *writer)
{
	struct pending {
		uint32_t node;
		int indent;
	};
	CLEANUP(vec_free) VEC(struct pending) pending = {0};
	writer->rows = 0;
	for (struct pending at = {0, -2};;) {
		CLEANUP(vec_free) struct children children = list_shown(writer, at.node);
		while (children.count)
			VEC_PUSH(&pending, {children.items[--children.count].node,
					    MIN(at.indent + 2, 2 * MAX_INDENT)});
		if (!pending.count || writer->rows > writer->table->max_rows)
			return;
		at = pending.items[--pending.count];
		at.node = write_row(writer, at.node, at.indent);
	}
}

static void write_hidden(const struct writer *writer)
{
	struct level_node rest = {0};
	size_t count = 0;
	for (uint32_t node = writer->nodes[0].first_child; node;
	     node = writer->nodes[node].next_sibling) {
		if (score_of(writer, node) >= writer->least || is_always_shown(writer, node))
			continue;
		count++;
		for (int side = 0; side < LEVEL_SIDE_COUNT; side++) {
			rest.bytes[side] += writer->nodes[node].bytes[side];
			rest.count[side] += writer->nodes[node].count[side];
		}
	}
	if (!count)
		return;
	write_amounts(writer, &rest);
	fprintf(writer->out, "(%s more)\n", count_format(count).text);
}

void text_write_level(const struct level_table *table, FILE *out)
{
	struct writer writer = {table, table->tree->nodes.items};
	if (!table->tree->nodes.count)
		return;
	double whole = (double)writer.nodes[0].bytes[LEVEL_AFTER];
	double percent = table->min_percent
				 ?: counts_objects(&writer) ? USUAL_MIN_PERCENT
							    : MIN_PERCENT_OF_FILES;
	writer.least = (int64_t)MIN(MAX(whole * percent / 100, 1), 0x1p62);
	write_rows(&writer);
	// The threshold rises until the rows fit. If one long path alone has too many rows, it is
	// cut.
	while (writer.rows > table->max_rows && (double)writer.least < whole / 3) {
		writer.least += writer.least / 5 + 1;
		write_rows(&writer);
	}
	if (!writer.rows)
		return;
	fprintf(out, "\n%s      size   share%s  %s%s\n", table->has_before ? "     change" : "",
		counts_objects(&writer) ? "     objects" : "", table->event->heading,
		table->by_growth ? ", by growth" : "");
	writer.out = out;
	write_rows(&writer);
	write_hidden(&writer);
}
