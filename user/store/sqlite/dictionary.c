#include "store/sqlite/dictionary.h"

#include "base/alloc.h"
#include "base/protobuf.h"

struct dictionary *dictionary_create(void)
{
	struct dictionary *dictionary = xcalloc(1, sizeof(*dictionary));
	VEC_PUSH(&dictionary->nodes, {0});
	return dictionary;
}

void dictionary_destroy(struct dictionary *dictionary)
{
	if (!dictionary)
		return;
	intern_clear(&dictionary->tags);
	intern_clear(&dictionary->frames);
	VEC_FREE(&dictionary->nodes);
	VEC_FREE(&dictionary->slots);
	free(dictionary);
}

// Nodes are most of a dictionary. This hash table takes 16 bytes for each node, and a `struct map`
// would take twice as much.
static uint32_t *find_slot(const struct dictionary *dictionary, struct node node)
{
	uint64_t key = (uint64_t)node.parent << 32 | node.frame;
	for (size_t i = (key ^ key >> 29) * 0x9e3779b97f4a7c15 >> 32;; i++) {
		uint32_t *slot = &dictionary->slots.items[i & (dictionary->slots.count - 1)];
		const struct node *found = &dictionary->nodes.items[*slot];
		if (!*slot || (found->parent == node.parent && found->frame == node.frame))
			return slot;
	}
}

static void rebuild_slots(struct dictionary *dictionary)
{
	size_t count = 1024;
	while (count <= 2 * dictionary->nodes.count)
		count *= 2;
	VEC_FREE(&dictionary->slots);
	VEC_EXTEND(&dictionary->slots, count);
	for (size_t id = 1; id < dictionary->nodes.count; id++)
		*find_slot(dictionary, dictionary->nodes.items[id]) = id;
}

uint32_t dictionary_add_node(struct dictionary *dictionary, uint32_t parent, uint32_t frame)
{
	if (4 * dictionary->nodes.count >= 3 * dictionary->slots.count)
		rebuild_slots(dictionary);
	struct node node = {parent, frame};
	uint32_t *slot = find_slot(dictionary, node);
	if (!*slot) {
		*slot = dictionary->nodes.count;
		VEC_PUSH(&dictionary->nodes, node);
	}
	return *slot;
}

struct dictionary_mark dictionary_mark(const struct dictionary *dictionary)
{
	return (struct dictionary_mark){intern_count(&dictionary->tags),
					intern_count(&dictionary->frames), dictionary->nodes.count};
}

size_t dictionary_memory(const struct dictionary *dictionary)
{
	return intern_memory(&dictionary->tags) + intern_memory(&dictionary->frames) +
	       dictionary->nodes.count * sizeof(struct node) +
	       dictionary->slots.count * sizeof(uint32_t);
}

static void write_records(const struct intern *records, size_t first, struct byte_vec *out)
{
	protobuf_varint(out, intern_count(records) - first);
	for (size_t id = first; id < intern_count(records); id++) {
		protobuf_varint(out, intern_size(records, id));
		VEC_APPEND(out, intern_data(records, id), intern_size(records, id));
	}
}

static void read_records(struct intern *records, struct reader *part)
{
	for (uint64_t left = reader_uleb(part); left && !part->failed; left--) {
		struct reader record = reader_slice(part, reader_uleb(part));
		size_t expected_id = intern_count(records);
		if (intern_add(records, record.at, reader_left(&record)) != expected_id)
			reader_fail(part);
	}
}

void dictionary_write_tags(const struct dictionary *dictionary, struct dictionary_mark since,
			   struct byte_vec *out)
{
	if (since.tags < intern_count(&dictionary->tags))
		write_records(&dictionary->tags, since.tags, out);
}

bool dictionary_read_tags(struct dictionary *dictionary, struct reader part)
{
	if (reader_left(&part))
		read_records(&dictionary->tags, &part);
	return !part.failed;
}

// Parents and frames are written as separate columns, which compress well: most parents are the
// previous node, and runs of frames recur.
void dictionary_write_stacks(const struct dictionary *dictionary, struct dictionary_mark since,
			     struct byte_vec *out)
{
	size_t count = dictionary->nodes.count;
	if (since.nodes == count)
		return;
	write_records(&dictionary->frames, since.frames, out);
	protobuf_varint(out, count - since.nodes);
	for (size_t id = since.nodes; id < count; id++)
		protobuf_varint(out, id - dictionary->nodes.items[id].parent);
	for (size_t id = since.nodes; id < count; id++)
		protobuf_varint(out, dictionary->nodes.items[id].frame);
}

bool dictionary_read_stacks(struct dictionary *dictionary, struct reader part)
{
	if (!reader_left(&part))
		return !part.failed;
	read_records(&dictionary->frames, &part);
	size_t first = dictionary->nodes.count;
	for (uint64_t left = reader_uleb(&part); left; left--) {
		uint64_t distance = reader_uleb(&part), id = dictionary->nodes.count;
		if (!distance || distance > id)
			return false;
		VEC_PUSH(&dictionary->nodes, {.parent = id - distance});
	}
	for (size_t id = first; id < dictionary->nodes.count; id++) {
		uint64_t frame = reader_uleb(&part);
		if (frame >= intern_count(&dictionary->frames))
			return false;
		dictionary->nodes.items[id].frame = frame;
	}
	return !part.failed;
}

void dictionary_measure_tags(struct dictionary_mark *size, struct reader part)
{
	size->tags += reader_uleb(&part);
}

void dictionary_measure_stacks(struct dictionary_mark *size, struct reader part)
{
	for (uint64_t left = reader_uleb(&part); left && !part.failed; left--, size->frames++)
		reader_slice(&part, reader_uleb(&part));
	size->nodes += reader_uleb(&part);
}
