#include "store/sqlite/chunks.h"

#include "base/attributes.h"
#include "base/protobuf.h"

enum {
	FLAG_ESTIMATED = 1 << 0,
	// All durations of the row equal its maximum, as in the many rows that hold a single wait.
	// Their number is then stored instead of the sum and the buckets.
	FLAG_UNIFORM = 1 << 1,
};

void chunk_write(enum chunk_type type, struct dictionary_mark needs, const struct byte_vec *bytes,
		 struct byte_vec *out)
{
	if (!bytes->count)
		return;
	protobuf_varint(out, type);
	protobuf_varint(out, needs.tags);
	protobuf_varint(out, needs.nodes);
	protobuf_varint(out, bytes->count);
	VEC_APPEND(out, bytes->items, bytes->count);
}

bool chunk_next(struct reader *chunks, struct chunk *ret)
{
	if (!reader_left(chunks))
		return false;
	*ret = (struct chunk){.type = reader_uleb(chunks)};
	ret->needs.tags = reader_uleb(chunks);
	ret->needs.nodes = reader_uleb(chunks);
	ret->bytes = reader_slice(chunks, reader_uleb(chunks));
	return !chunks->failed;
}

static bool is_uniform(const struct histogram *histogram)
{
	return histogram->buckets.count == 1 &&
	       histogram->buckets.items->index == histogram_index_of(histogram->max_ns) &&
	       histogram->sum_ns == histogram->max_ns * histogram->count;
}

void chunk_write_distribution(const struct distribution *row, uint64_t *time_ns,
			      struct byte_vec *out)
{
	const struct histogram *histogram = &row->histogram;
	bool uniform = is_uniform(histogram);
	protobuf_varint(out, row->kind);
	protobuf_varint(out, row->labels);
	protobuf_varint(out, (row->estimated ? FLAG_ESTIMATED : 0) | (uniform ? FLAG_UNIFORM : 0));
	protobuf_varint(out, row->stack);
	protobuf_varint(out, chunk_pack_time(row->longest_start_ns, *time_ns));
	*time_ns = row->longest_start_ns;
	protobuf_varint(out, histogram->max_ns);
	protobuf_varint(out, uniform ? histogram->count : histogram->sum_ns);
	if (uniform)
		return;
	protobuf_varint(out, histogram->buckets.count);
	// Most steps between indexes are 1, so the steps compress better apart from the counts.
	const struct histogram_bucket *first = histogram->buckets.items;
	VEC_FOREACH(bucket, &histogram->buckets)
		protobuf_varint(out, bucket->index - (bucket == first ? 0 : bucket[-1].index));
	VEC_FOREACH(bucket, &histogram->buckets)
		protobuf_varint(out, bucket->count);
}

static void read_buckets(struct reader *bytes, struct histogram *histogram)
{
	uint64_t count = reader_uleb(bytes);
	if (count > HISTOGRAM_BUCKET_COUNT)
		reader_fail(bytes);
	struct reader steps = *bytes;
	for (uint64_t i = 0; i < count && !bytes->failed; i++)
		reader_uleb(bytes);
	for (uint64_t i = 0, index = 0; i < count && !bytes->failed; i++) {
		index += reader_uleb(&steps);
		if (!histogram_add_bucket(histogram, index, reader_uleb(bytes)))
			reader_fail(bytes);
	}
}

bool chunk_read_distribution(struct reader *bytes, uint64_t *time_ns, struct distribution *ret)
{
	if (!reader_left(bytes))
		return false;
	*ret = (struct distribution){.kind = reader_uleb(bytes)};
	ret->labels = reader_uleb(bytes);
	uint64_t flags = reader_uleb(bytes);
	ret->estimated = flags & FLAG_ESTIMATED;
	ret->stack = reader_uleb(bytes);
	ret->longest_start_ns = *time_ns = chunk_unpack_time(reader_uleb(bytes), *time_ns);
	uint64_t max_ns = reader_uleb(bytes), amount = reader_uleb(bytes);
	if (flags & FLAG_UNIFORM) {
		histogram_add(&ret->histogram, max_ns, amount);
	} else {
		ret->histogram = (struct histogram){.sum_ns = amount, .max_ns = max_ns};
		read_buckets(bytes, &ret->histogram);
	}
	if (bytes->failed)
		histogram_clear(&ret->histogram);
	return !bytes->failed;
}

static int compare_keys(const struct distribution *a, const struct distribution *b)
{
	return COMPARE(a->kind, b->kind) ?: COMPARE(a->labels, b->labels) ?: COMPARE(a->stack, b->stack);
}

// Of the rows with one key, the one with the longest duration comes first.
static int compare_rows(const void *left, const void *right)
{
	const struct distribution *a = left, *b = right;
	return compare_keys(a, b) ?: COMPARE(b->histogram.max_ns, a->histogram.max_ns)
				  ?: COMPARE(a->longest_start_ns, b->longest_start_ns);
}

DEFINE_VEC(distributions, struct distribution)

// Clears the histograms.
static void write_sums(struct distributions *rows, struct byte_vec *out)
{
	VEC_SORT(rows, compare_rows);
	uint64_t time_ns = 0;
	for (size_t next = 0; next < rows->count;) {
		struct distribution *sum = &rows->items[next++];
		for (; next < rows->count && !compare_keys(sum, &rows->items[next]); next++) {
			sum->estimated |= rows->items[next].estimated;
			histogram_merge(&sum->histogram, &rows->items[next].histogram);
			histogram_clear(&rows->items[next].histogram);
		}
		chunk_write_distribution(sum, &time_ns, out);
		histogram_clear(&sum->histogram);
	}
}

void chunks_merge(struct byte_vec *chunks)
{
	CLEANUP(vec_free) struct distributions rows = {0};
	struct dictionary_mark needs = {0};
	struct byte_vec merged = {0};
	struct reader list = reader_over(chunks->items, chunks->count);
	struct chunk chunk;
	for (const uint8_t *start = list.at; chunk_next(&list, &chunk); start = list.at) {
		if (chunk.type != CHUNK_DISTRIBUTIONS) {
			VEC_APPEND(&merged, start, list.at - start);
			continue;
		}
		needs.tags = MAX(needs.tags, chunk.needs.tags);
		needs.nodes = MAX(needs.nodes, chunk.needs.nodes);
		uint64_t time_ns = 0;
		for (struct distribution row;
		     chunk_read_distribution(&chunk.bytes, &time_ns, &row);)
			VEC_PUSH(&rows, row);
	}
	CLEANUP(vec_free) struct byte_vec sums = {0};
	write_sums(&rows, &sums);
	chunk_write(CHUNK_DISTRIBUTIONS, needs, &sums, &merged);
	VEC_FREE(chunks);
	*chunks = merged;
}
