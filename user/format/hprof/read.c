// Reads a heap dump of HotSpot, in the HPROF format, as the events `heap` and `retained`. It takes
// one pass, so the dump can be gzipped or come from a pipe.
#include "base/clock.h"
#include "base/text.h"
#include "format/hprof/dump.h"
#include "heap/histogram.h"
#include "heap/retained.h"

#include <inttypes.h>

#define MAGIC "JAVA PROFILE 1.0."
#define MAGIC_SIZE (sizeof(MAGIC) + 1)
#define VIEW_SIZE (64 << 10)
#define MAX_SYMBOL_SIZE 65535
#define MIRROR_CLASS "java/lang/Class"

enum {
	TAG_STRING = 0x01,
	TAG_LOAD_CLASS = 0x02,
	TAG_HEAP_DUMP = 0x0c,
	TAG_SEGMENT = 0x1c,
	TAG_FIRST_OBJECT = 0x20,
	TAG_LAST_OBJECT = 0x23,
	TAG_END = 0x2c,
};

static void cleanup_dump(struct hprof_dump *dump)
{
	hprof_classes_clear(&dump->classes);
	VEC_FREE(&dump->sizes.sample);
	graph_destroy(dump->graph);
	VEC_FREE(&dump->origins);
}

static bool show_more(struct hprof_dump *dump, size_t size)
{
	struct import *import = dump->import;
	import->other_memory = hprof_classes_memory(&dump->classes);
	input_skip(import->input, reader_offset(&dump->view));
	struct span shown = input_peek(import->input, MAX(size, VIEW_SIZE));
	dump->view = reader_over(shown.at, shown.length);
	return shown.length >= size;
}

void hprof_refill(struct hprof_dump *dump, size_t size)
{
	dump->is_cut = dump->is_cut || !show_more(dump, size);
}

void hprof_skip(struct hprof_dump *dump, uint64_t size)
{
	while (size && !dump->is_cut) {
		size_t part = MIN(size, reader_left(&dump->view) ?: 1);
		hprof_take(dump, part);
		size -= part;
	}
}

static bool has_more(struct hprof_dump *dump)
{
	return !dump->is_cut && (reader_left(&dump->view) || show_more(dump, 1));
}

static void read_name(struct hprof_dump *dump, uint8_t tag, uint32_t size)
{
	struct hprof_classes *classes = &dump->classes;
	struct reader record = hprof_take(dump, size);
	reader_bytes(&record, tag == TAG_LOAD_CLASS ? 4 : 0); // its serial number
	uint64_t id = reader_be(&record, classes->id_size);
	if (tag == TAG_STRING) {
		hprof_classes_add_string(classes, id, record.at, reader_left(&record));
		return;
	}
	reader_bytes(&record, 4); // a stack trace
	const char *name = hprof_classes_string(classes, reader_be(&record, classes->id_size));
	struct hprof_class *class = hprof_classes_get(classes, id);
	if (!class->objects)
		class->name = name;
}

// Old JDKs fill in the size of a segment afterwards, so it stays 0 if the JVM is killed meanwhile.
static uint64_t find_segment_end(struct hprof_dump *dump, uint32_t size)
{
	bool is_open = !size && has_more(dump) && *dump->view.at >= TAG_FIRST_OBJECT &&
		       *dump->view.at <= TAG_LAST_OBJECT;
	return is_open ? UINT64_MAX : hprof_offset(dump) + size;
}

static struct error *read_records(struct hprof_dump *dump)
{
	bool is_ended = false;
	while (has_more(dump)) {
		struct reader header = hprof_take(dump, 9);
		uint8_t tag = reader_u8(&header);
		reader_bytes(&header, 4); // a time
		uint32_t size = reader_be(&header, 4);
		if (tag == TAG_HEAP_DUMP || tag == TAG_SEGMENT) {
			if (is_ended)
				return error_hint(error_create("it holds more than one heap"),
						  "convert the dumps one by one");
			struct error *err = hprof_read_objects(dump, find_segment_end(dump, size));
			if (err)
				return err;
		} else if ((tag == TAG_STRING || tag == TAG_LOAD_CLASS) &&
			   size <= MAX_SYMBOL_SIZE + dump->classes.id_size) {
			read_name(dump, tag, size);
		} else {
			hprof_skip(dump, size);
		}
		is_ended |= tag == TAG_HEAP_DUMP || tag == TAG_END;
	}
	dump->is_cut |= !is_ended;
	return NULL;
}

static struct hprof_class *find_mirror_class(const struct hprof_classes *classes)
{
	VEC_FOREACH(class, &classes->list)
		if (text_equals((*class)->name, MIRROR_CLASS) &&
		    hprof_classes_complete(classes, *class))
			return *class;
	return NULL;
}

// Returns the bytes of all objects.
static uint64_t write_histogram(const struct hprof_dump *dump, struct sample sample,
				struct profile *profile)
{
	const struct hprof_class *mirror_class = find_mirror_class(&dump->classes);
	struct sample mirrors = sample;
	uint64_t bytes = 0;
	VEC_FOREACH(class, &dump->classes.list) {
		sample.count = (*class)->objects;
		sample.weight = hprof_size_of_all(&dump->sizes, *class);
		bytes += sample.weight;
		histogram_add_class(profile, (*class)->name, sample);
		if (!(*class)->is_dumped)
			continue;
		mirrors.count++;
		mirrors.weight += hprof_size_of_mirror(&dump->sizes, mirror_class, *class);
	}
	histogram_add_class(profile, MIRROR_CLASS, mirrors);
	return bytes + mirrors.weight;
}

static bool write_retained(struct hprof_dump *dump, struct sample sample)
{
	CLEANUP(graph_destroy) struct graph *graph = TAKE(dump->graph);
	if (!graph || !graph_has_room(graph, 0, 0))
		return false;
	const struct hprof_class *mirror_class = find_mirror_class(&dump->classes);
	for (size_t i = 1; i < graph->nodes.count; i++) {
		struct node *node = &graph->nodes.items[i];
		struct hprof_origin origin = dump->origins.items[node->shape];
		node->words =
			(origin.is_mirror
				 ? hprof_size_of_mirror(&dump->sizes, mirror_class, origin.class)
				 : hprof_size_of_object(&dump->sizes, origin.class, node->words)) /
			8;
	}
	struct retained_totals totals;
	return retained_write(graph, sample, dump->import->profile, &totals);
}

static bool wants_retained(const struct import *import)
{
	const char *wanted = import->options->wanted_events;
	for (struct span rest = span_of(wanted ?: ""); rest.length;)
		if (span_equals(span_take_until(&rest, ','),
				event_descriptor(EVENT_RETAINED)->name))
			return true;
	return !wanted;
}

static struct error *write_events(struct hprof_dump *dump, const struct budget *budget,
				  uint64_t time_ns)
{
	struct import *import = dump->import;
	struct profile *profile = import->profile;
	if (!hprof_sizes_decide(&dump->sizes, dump->classes.id_size))
		profile_warn(profile,
			     "%s: the sizes of objects are approximate: a heap dump does not "
			     "record sizes, and the addresses in this dump do not show how large "
			     "headers and references are",
			     import->name);
	if (dump->is_cut)
		profile_warn(profile,
			     "%s is cut off at byte %" PRIu64
			     ": the objects after that are missing, "
			     "and `retained` also lacks the objects that only they refer to",
			     import->name, hprof_offset(dump));
	struct sample sample = {.time_ns = time_ns};
	dump->size.bytes = write_histogram(dump, sample, profile);
	import->sample_count++;
	// A dump is of one moment, so its window has no length.
	if (time_ns && (!profile->start_ns || time_ns < profile->start_ns))
		profile->start_ns = time_ns;
	profile->end_ns = MAX(profile->end_ns, time_ns);
	profile_merge_property(profile, PROPERTY_PROCESS, text_basename(import->name));
	if (!wants_retained(import) || write_retained(dump, sample))
		return NULL;
	struct error *refusal = budget_refuse(budget, dump->size);
	if (import->options->wanted_events)
		return refusal;
	profile_warn_of(profile, refusal);
	return NULL;
}

static struct error *read_dump(struct import *import)
{
	CLEANUP(dump) struct hprof_dump dump = {import, reader_over(NULL, 0)};
	struct reader header = hprof_take(&dump, MAGIC_SIZE + 12);
	reader_bytes(&header, MAGIC_SIZE);
	unsigned id_size = dump.classes.id_size = reader_be(&header, 4);
	uint64_t time_ms = reader_be(&header, 8);
	if (!header.failed && id_size != 4 && id_size != 8)
		return error_create("its ids have %u bytes, and those of a heap dump have 4 or 8",
				    id_size);
	struct budget budget;
	struct error *err = budget_find(0, &budget);
	if (err)
		return err;
	if (wants_retained(import))
		dump.graph = graph_create(&budget);
	// A heap can be mostly zeros, so a real dump can unpack to many times its size.
	input_allow_any_ratio(import->input);
	err = read_records(&dump);
	import->cut = dump.is_cut;
	if (err || !dump.sizes.objects)
		return err;
	return write_events(&dump, &budget,
			    time_ms < INT64_MAX / NS_PER_MS ? time_ms * NS_PER_MS : 0);
}

static bool starts(struct span head)
{
	return span_starts_with(head, MAGIC);
}

const struct importer hprof_importer = {"a heap dump", .starts = starts, .read = read_dump};
