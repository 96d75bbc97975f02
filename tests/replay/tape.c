#include "replay/tape.h"

#include "base/alloc.h"
#include "base/file.h"
#include "base/gzip.h"
#include "base/reader.h"
#include "runtime/hotspot/frames.h"
#include "runtime/hotspot/walk_config.h"
#include "unwind/host_walk.h"

#define MAX_TAPE_BYTES (16 << 20)
#define LINE_BYTES 64

// A record is its type in a byte, a number, and the size of the bytes that follow.
enum record_type {
	RECORD_VERSION,
	RECORD_LIBJVM,
	RECORD_MAPPING, // its start; its size follows
	RECORD_MEMORY,	// an address; the bytes there follow
	RECORD_SAMPLE,	// the size of the registers; they follow, then the stack
};

struct line {
	uint64_t known; // a bit for each byte
	uint8_t bytes[LINE_BYTES];
};

static void add_record(struct tape *tape, enum record_type type, uint64_t number, const void *data,
		       uint32_t size)
{
	VEC_PUSH(&tape->records, type);
	VEC_APPEND(&tape->records, &number, sizeof(number));
	VEC_APPEND(&tape->records, &size, sizeof(size));
	VEC_APPEND(&tape->records, data, size);
}

static void store_byte(struct tape *tape, uint64_t address, uint8_t byte)
{
	union map_value *entry = map_insert(&tape->lines, address / LINE_BYTES);
	struct line *line = entry->pointer = entry->pointer ?: xcalloc(1, sizeof(*line));
	size_t at = address % LINE_BYTES;
	if (tape->source.read && (!(line->known >> at & 1) || line->bytes[at] != byte))
		VEC_PUSH(&tape->news, address);
	line->known |= 1ULL << at;
	line->bytes[at] = byte;
}

static bool read_recording(void *context, void *to, size_t size, uint64_t address)
{
	struct tape *tape = context;
	if (!memory_read(&tape->source, to, size, address))
		return false;
	for (size_t i = 0; i < size; i++)
		store_byte(tape, address + i, ((const uint8_t *)to)[i]);
	return true;
}

// A read fails if it overlaps nothing that was recorded. If it overlaps in part, the rest is zeros,
// so that tapes survive small changes in how much is read.
static bool read_replaying(void *context, void *to, size_t size, uint64_t address)
{
	const struct tape *tape = context;
	bool is_known = false;
	for (size_t done = 0, part; done < size; done += part) {
		size_t at = (address + done) % LINE_BYTES;
		part = MIN(size - done, LINE_BYTES - at);
		const struct line *line =
			map_get(&tape->lines, (address + done) / LINE_BYTES) ?: &(struct line){0};
		is_known |= line->known >> at << (LINE_BYTES - part) != 0;
		memcpy((uint8_t *)to + done, line->bytes + at, part);
	}
	return is_known;
}

struct memory tape_memory(struct tape *tape)
{
	return (struct memory){tape->source.read ? read_recording : read_replaying, tape, true};
}

void tape_begin(struct tape *tape, struct memory source, uint64_t libjvm)
{
	tape->source = source;
	tape->libjvm = libjvm;
	add_record(tape, RECORD_VERSION, TAPE_VERSION, "", 0);
	add_record(tape, RECORD_LIBJVM, libjvm, "", 0);
}

void tape_add_mapping(struct tape *tape, struct address_range range)
{
	VEC_PUSH(&tape->mappings, range);
	add_record(tape, RECORD_MAPPING, range.start, &range.size, sizeof(range.size));
}

static int compare_addresses(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

// A small gap takes less room than the next record's header.
static void add_news(struct tape *tape)
{
	const uint64_t *news = tape->news.items;
	VEC_SORT(&tape->news, compare_addresses);
	for (size_t first = 0, last = 0; first < tape->news.count; first = ++last) {
		while (last + 1 < tape->news.count && news[last + 1] - news[last] < LINE_BYTES)
			last++;
		size_t size = news[last] + 1 - news[first];
		CLEANUP(free) uint8_t *bytes = xmalloc(size);
		read_replaying(tape, bytes, size, news[first]);
		add_record(tape, RECORD_MEMORY, news[first], bytes, size);
	}
	tape->news.count = 0;
}

void tape_add_sample(struct tape *tape, const struct walk_start *start, const char *stack)
{
	add_news(tape);
	CLEANUP(vec_free) struct byte_vec data = {0};
	VEC_APPEND(&data, &start->registers, sizeof(start->registers));
	VEC_APPEND(&data, &start->thread_pointer, sizeof(start->thread_pointer));
	VEC_APPEND(&data, &start->inner_tid, sizeof(start->inner_tid));
	VEC_APPEND(&data, stack, strlen(stack) + 1);
	add_record(tape, RECORD_SAMPLE, sizeof(start->registers), data.items, data.count);
}

struct error *tape_load(struct tape *tape, const char *path)
{
	CLEANUP(free) char *packed = NULL;
	size_t size = 0;
	struct error *err = file_read(path, MAX_TAPE_BYTES, &packed, &size);
	err = err ?: gzip_decompress(packed, size, MAX_TAPE_BYTES, &tape->records);
	struct reader reader = reader_over(tape->records.items, tape->records.count);
	if (!err && (reader_u8(&reader) != RECORD_VERSION || reader_le(&reader, 8) != TAPE_VERSION))
		return error_create("%s is no tape of version %d", path, TAPE_VERSION);
	return err;
}

bool tape_next(struct tape *tape, struct walk_start *start, const char **stack)
{
	struct reader reader = reader_over(tape->records.items, tape->records.count);
	for (reader_seek(&reader, tape->position); reader_left(&reader);) {
		enum record_type type = reader_u8(&reader);
		uint64_t number = reader_le(&reader, 8);
		struct reader data = reader_slice(&reader, reader_le(&reader, 4));
		if (type == RECORD_LIBJVM)
			tape->libjvm = number;
		if (type == RECORD_MAPPING)
			VEC_PUSH(&tape->mappings, {number, reader_le(&data, 8)});
		while (type == RECORD_MEMORY && reader_left(&data))
			store_byte(tape, number++, reader_u8(&data));
		if (type != RECORD_SAMPLE || number > reader_left(&data))
			continue;
		*start = (struct walk_start){0};
		memcpy(&start->registers, reader_bytes(&data, number),
		       MIN(number, sizeof(start->registers)));
		start->thread_pointer = reader_le(&data, 8);
		start->inner_tid = reader_le(&data, 4);
		*stack = reader_string(&data);
		tape->position = reader_offset(&reader);
		return true;
	}
	return false;
}

void tape_clear(struct tape *tape)
{
	MAP_FOREACH(entry, &tape->lines)
		free(entry->value.pointer);
	map_clear(&tape->lines);
	VEC_FREE(&tape->records);
	VEC_FREE(&tape->mappings);
	VEC_FREE(&tape->news);
}

static char *describe(const struct code_cache *cache, const struct raw_stack *stack)
{
	CLEANUP(java_names_destroy) struct java_names *names = java_names_create(cache);
	CLEANUP(profile_destroy) struct profile *profile = profile_create(RESOLUTION_NONE);
	CLEANUP(map_clear) struct map known = {0};
	CLEANUP(vec_free) struct u32_vec frames = {0};
	for (size_t i = stack->depth; i--;)
		if (RAW_KIND(stack->frames[i].tag) != RAW_NATIVE)
			java_frames_add(names, &stack->frames[i], true, profile, &known, &frames);
	char *text = NULL;
	size_t size = 0;
	FILE *out = open_memstream(&text, &size);
	fputs(stack->status == WALK_COMPLETE ? "whole\n" : "broken\n", out);
	VEC_FOREACH(id, &frames) {
		struct frame_text frame = profile_frame_text(profile, *id);
		fprintf(out, "%s%s:%u %s\n", frame.name, frame.signature, frame.line,
			frame_kind_name(frame.kind));
	}
	fclose(out);
	return text;
}

// Native frames have no tables here, so frame pointers and the JVM's anchors cross them.
struct error *tape_walk(const struct tape *tape, struct memory memory, struct walk_start start,
			char **ret)
{
	CLEANUP(hotspot_destroy) struct hotspot *jvm = NULL;
	struct code_cache cache;
	struct error *err = hotspot_open(memory, tape->libjvm, &jvm);
	err = err ?: code_cache_read(jvm, &cache);
	if (err)
		return err;
	struct process_tables tables;
	process_tables_reset(&tables, 1);
	walk_config_read(&cache, &tables.runtime.hotspot);
	for (size_t i = 0; i < MIN(tape->mappings.count, MAX_MAPPINGS); i++)
		tables.mappings[i] = (struct mapping_entry){.start = tape->mappings.items[i].start,
							    .size = tape->mappings.items[i].size,
							    .table = TABLE_MISSING};
	struct host_source source = {&tables, memory.read, .context = memory.context};
	CLEANUP(host_walker_destroy) struct host_walker *walker = host_walker_create(256);
	host_walker_read_thread(walker, &source, &start);
	*ret = describe(&cache, host_walker_walk(walker, &source, &start));
	return NULL;
}
