// The encoding is three columns of varints, each after its length:
//   series   for each subject and label set: those two, the number of tallies, a unit of weight
//   nodes    each as the step from the one before it in the series
//   amounts  the count, and the weight in units XOR the count, which is 0 for a fixed period
// From format 2 on, the chunks take the rest.
#include "store/sqlite/tally.h"

#include "base/attributes.h"
#include "base/protobuf.h"
#include "store/sqlite/chunks.h"

void tallies_clear(struct tallies *tallies)
{
	VEC_FREE(tallies);
	VEC_FREE(&tallies->chunks);
}

static int compare_series(const struct tally *a, const struct tally *b)
{
	return COMPARE(a->subject, b->subject) ?: COMPARE(a->labels, b->labels);
}

static int compare_tallies(const void *left, const void *right)
{
	const struct tally *a = left, *b = right;
	return compare_series(a, b) ?: COMPARE(a->node, b->node);
}

static void sum_equal_tallies(struct tallies *tallies)
{
	VEC_SORT(tallies, compare_tallies);
	size_t kept = 0;
	VEC_FOREACH(tally, tallies) {
		if (kept && !compare_tallies(&tallies->items[kept - 1], tally)) {
			tallies->items[kept - 1].count += tally->count;
			tallies->items[kept - 1].weight += tally->weight;
		} else {
			tallies->items[kept++] = *tally;
		}
	}
	tallies->count = kept;
}

static uint64_t common_divisor(uint64_t a, uint64_t b)
{
	return b ? common_divisor(b, a % b) : a;
}

enum column {
	SERIES,
	NODES,
	AMOUNTS,
	COLUMN_COUNT
};

static void write_series(const struct tally *series, size_t length, struct byte_vec *columns)
{
	uint64_t unit = 0;
	for (size_t i = 0; i < length; i++)
		unit = common_divisor(series[i].weight, unit);
	protobuf_varint(&columns[SERIES], series->subject);
	protobuf_varint(&columns[SERIES], series->labels);
	protobuf_varint(&columns[SERIES], length);
	protobuf_varint(&columns[SERIES], unit);
	for (size_t i = 0; i < length; i++) {
		protobuf_varint(&columns[NODES], series[i].node - (i ? series[i - 1].node : 0));
		protobuf_varint(&columns[AMOUNTS], series[i].count);
		protobuf_varint(&columns[AMOUNTS],
				series[i].weight / (unit ?: 1) ^ series[i].count);
	}
}

void tallies_write(struct tallies *tallies, struct byte_vec *out)
{
	sum_equal_tallies(tallies);
	struct byte_vec columns[COLUMN_COUNT] = {0};
	const struct tally *items = tallies->items;
	for (size_t first = 0, end = 0; first < tallies->count; first = end) {
		while (end < tallies->count && !compare_series(&items[first], &items[end]))
			end++;
		write_series(&items[first], end - first, columns);
	}
	for (enum column i = 0; i < COLUMN_COUNT; i++) {
		protobuf_varint(out, columns[i].count);
		VEC_APPEND(out, columns[i].items, columns[i].count);
		VEC_FREE(&columns[i]);
	}
	chunks_merge(&tallies->chunks);
	VEC_APPEND(out, tallies->chunks.items, tallies->chunks.count);
}

bool tallies_read(struct tallies *tallies, struct reader window)
{
	struct reader series = reader_slice(&window, reader_uleb(&window));
	struct reader nodes = reader_slice(&window, reader_uleb(&window));
	struct reader amounts = reader_slice(&window, reader_uleb(&window));
	while (reader_left(&series)) {
		struct tally tally = {.subject = reader_uleb(&series)};
		tally.labels = reader_uleb(&series);
		uint64_t length = reader_uleb(&series);
		uint64_t unit = reader_uleb(&series);
		if (length > reader_left(&nodes))
			return false;
		for (; length; length--) {
			tally.node += reader_uleb(&nodes);
			tally.count = reader_uleb(&amounts);
			tally.weight = (reader_uleb(&amounts) ^ tally.count) * unit;
			VEC_PUSH(tallies, tally);
		}
	}
	VEC_APPEND(&tallies->chunks, window.at, reader_left(&window));
	for (struct chunk chunk; chunk_next(&window, &chunk);)
		continue;
	return !window.failed && !series.failed && !nodes.failed && !amounts.failed;
}
