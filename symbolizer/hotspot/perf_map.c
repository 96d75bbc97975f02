#include "symbolizer/hotspot/perf_map.h"

#include "base/text.h"
#include "symbolizer/hotspot/names.h"
#include "symbolizer/hotspot/stubs.h"

#include <inttypes.h>

struct writer {
	const struct code_cache *cache;
	bool unfold;
	FILE *out;
	struct java_names *names;
	struct stubs stubs; // by address

	// Neighbours of the same name become one line, so the last is held back.
	struct byte_vec name, last_name;
	uint64_t last_start, last_end;
	size_t lines;
};

static void flush_line(struct writer *writer)
{
	if (writer->last_end <= writer->last_start)
		return;
	fprintf(writer->out, "%" PRIx64 " %" PRIx64 " %s\n", writer->last_start,
		writer->last_end - writer->last_start, (const char *)writer->last_name.items);
	writer->lines++;
}

static void add_text(struct writer *writer, const char *text)
{
	for (; *text; text++)
		VEC_PUSH(&writer->name, (uint8_t)*text < ' ' ? '?' : *text);
}

// Takes the name from what add_text has gathered.
static void add_range(struct writer *writer, uint64_t start, uint64_t end)
{
	VEC_PUSH(&writer->name, '\0');
	if (start != writer->last_end || !writer->last_name.count ||
	    !text_equals((char *)writer->name.items, (char *)writer->last_name.items)) {
		flush_line(writer);
		writer->last_start = start;
		writer->last_name.count = 0;
		VEC_APPEND(&writer->last_name, writer->name.items, writer->name.count);
	}
	writer->last_end = end;
	writer->name.count = 0;
}

// Names the range as the code at `pc`.
static void add_compiled(struct writer *writer, const struct nmethod *nmethod, uint64_t pc,
			 uint64_t start, uint64_t end)
{
	struct java_frame frames[MAX_SCOPES];
	size_t count = java_names_compiled(writer->names, nmethod->address, nmethod->compile_id, pc,
					   frames);
	for (size_t i = 0; i < count; i++) {
		add_text(writer, i ? "->L" : "L");
		add_text(writer, frames[i].method->class_name);
		add_text(writer, ";::");
		add_text(writer, frames[i].method->name);
	}
	if (count)
		add_range(writer, start, end);
}

static void add_nmethod(struct writer *writer, const struct blob *blob)
{
	CLEANUP(nmethod_destroy) struct nmethod *nmethod = nmethod_read(writer->cache, blob);
	if (!nmethod)
		return;
	uint64_t start = blob->code_start;
	for (size_t i = 0; writer->unfold && i < nmethod->records.count; i++) {
		uint64_t last = blob->code_start + nmethod->records.items[i].offset;
		if (last < start || last >= blob->code_end)
			continue;
		uint64_t body = MIN(blob->code_start + nmethod->body_start, last);
		if (start < body)
			add_compiled(writer, nmethod, start, start, body);
		add_compiled(writer, nmethod, last, MAX(start, body), last + 1);
		start = last + 1;
	}
	if (start < blob->code_end)
		add_compiled(writer, nmethod, blob->code_start - 1, start, blob->code_end);
}

static void add_named(struct writer *writer, const char *name, uint64_t start, uint64_t end)
{
	if (start >= end)
		return;
	add_text(writer, name);
	add_range(writer, start, end);
}

static void add_stubs(struct writer *writer, const struct blob *blob)
{
	uint64_t start = blob->code_start;
	VEC_FOREACH(stub, &writer->stubs.list) {
		if (stub->start < start || stub->end > blob->code_end)
			continue;
		add_named(writer, blob->name, start, stub->start);
		add_named(writer, stub->name, stub->start, stub->end);
		start = stub->end;
	}
	add_named(writer, blob->name, start, blob->code_end);
}

static bool add_blob(void *writer, const struct blob *blob)
{
	(blob->is_nmethod ? add_nmethod : add_stubs)(writer, blob);
	return true;
}

static int compare_stubs(const void *a, const void *b)
{
	return COMPARE(((const struct stub *)a)->start, ((const struct stub *)b)->start);
}

size_t perf_map_write(const struct code_cache *cache, bool unfold, FILE *out)
{
	struct writer writer = {cache, unfold, out, java_names_create(cache)};
	stubs_update(&writer.stubs, cache->jvm);
	VEC_SORT(&writer.stubs.list, compare_stubs);
	code_cache_each(cache, add_blob, &writer);
	flush_line(&writer);
	java_names_destroy(writer.names);
	stubs_clear(&writer.stubs);
	VEC_FREE(&writer.name);
	VEC_FREE(&writer.last_name);
	return writer.lines;
}
