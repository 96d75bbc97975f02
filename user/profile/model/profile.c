#include "profile/model/profile.h"

#include "base/alloc.h"
#include "base/escape.h"
#include "base/text.h"
#include "base/unicode.h"
#include "profile/model/distribution.h"
#include "profile/model/pause.h"
#include "profile/model/request.h"

enum {
	BATCH_SIZE = 64
};

struct profile *profile_create(uint64_t resolution_ns)
{
	struct profile *profile = xcalloc(1, sizeof(*profile));
	profile->resolution_ns = resolution_ns;
	intern_add(&profile->strings, "", 0);
	profile_add_frame(profile, &(struct frame){0});
	intern_add(&profile->stacks, "", 0);
	intern_add(&profile->label_sets, "", 0);
	return profile;
}

void profile_destroy(struct profile *profile)
{
	if (!profile)
		return;
	profile_restart(profile);
	VEC_FREE(&profile->events);
	VEC_FREE(&profile->properties);
	VEC_FREE(&profile->conflicting_properties);
	intern_clear(&profile->strings);
	intern_clear(&profile->frames);
	intern_clear(&profile->stacks);
	intern_clear(&profile->label_sets);
	free(profile);
}

// Appends a valid character in place of bytes that are not UTF-8, and returns how many bytes it
// replaces. A JVM writes surrogate pairs into its perf map, its thread dumps and the kernel's names
// of its threads, so such a pair is decoded.
static size_t append_mended(struct byte_vec *valid, const char *text, size_t length)
{
	struct reader reader = reader_over(text, length);
	char character[UNICODE_MAX_UTF8_SIZE];
	size_t size = unicode_put(unicode_read(&reader, UNICODE_MODIFIED_UTF8), character);
	bool is_pair = size == UNICODE_MAX_UTF8_SIZE;
	VEC_APPEND(valid, is_pair ? character : UTF8_REPLACEMENT,
		   is_pair ? size : strlen(UTF8_REPLACEMENT));
	return is_pair ? reader_offset(&reader) : 1;
}

static bool is_plain_ascii(const char *text, size_t length)
{
	const uint64_t ones = 0x0101010101010101;
	uint64_t found = 0;
	size_t at = 0;
	// A NUL sets its high bit when one is subtracted.
	for (uint64_t word; at + sizeof(word) <= length; at += sizeof(word)) {
		memcpy(&word, text + at, sizeof(word));
		found |= word | (word - ones);
	}
	for (; at < length; at++)
		found |= (uint8_t)(text[at] | (text[at] - 1));
	return !(found & ones << 7);
}

static uint32_t add_valid_text(struct intern *texts, const char *text, size_t length)
{
	if (is_plain_ascii(text, length))
		return intern_add(texts, text, length);
	uint32_t id;
	if (intern_find(texts, text, length, &id))
		return id;
	CLEANUP(vec_free) struct byte_vec valid = {0};
	VEC_RESERVE(&valid, length);
	for (size_t at = 0; at < length;) {
		size_t size = text[at] ? utf8_char_length(text + at, length - at) : 0;
		if (size)
			VEC_APPEND(&valid, text + at, size);
		at += size ?: append_mended(&valid, text + at, length - at);
	}
	return intern_add(texts, valid.items, valid.count);
}

uint32_t profile_add_bytes(struct profile *profile, const char *text, size_t length)
{
	return add_valid_text(&profile->strings, text, length);
}

uint32_t profile_add_string(struct profile *profile, const char *text)
{
	return text && *text ? profile_add_bytes(profile, text, strlen(text)) : 0;
}

const char *profile_keep_string(struct profile *profile, const char *text)
{
	return profile_string(profile, profile_add_string(profile, text));
}

uint32_t profile_add_frame(struct profile *profile, const struct frame *frame)
{
	return intern_add(&profile->frames, frame, sizeof(*frame));
}

uint32_t profile_add_frame_text(struct profile *profile, const struct frame_text *text)
{
	struct frame frame = {.line = text->line, .kind = text->kind};
	frame.name = profile_add_string(profile, text->name);
	frame.signature = profile_add_string(profile, text->signature);
	frame.file = profile_add_string(profile, text->file);
	frame.library = profile_add_string(profile, text->library);
	return profile_add_frame(profile, &frame);
}

uint32_t profile_add_marker(struct profile *profile, const char *name)
{
	return profile_add_frame_text(profile,
				      &(struct frame_text){.name = name, .kind = FRAME_MARKER});
}

uint32_t profile_add_stack(struct profile *profile, const uint32_t *frames, size_t depth)
{
	return intern_add(&profile->stacks, frames, depth * sizeof(*frames));
}

void profile_add_stacks(struct profile *profile, struct intern_item *stacks, size_t count,
			uint32_t *ret_ids)
{
	intern_add_batch(&profile->stacks, stacks, count, ret_ids);
}

static int compare_labels(const void *a, const void *b)
{
	return COMPARE(((const struct label *)a)->key, ((const struct label *)b)->key);
}

uint32_t profile_add_labels(struct profile *profile, struct label *labels, size_t count)
{
	if (!count)
		return 0;
	qsort(labels, count, sizeof(*labels), compare_labels);
	return intern_add(&profile->label_sets, labels, count * sizeof(*labels));
}

uint32_t profile_set_label(struct profile *profile, uint32_t labels, const char *key,
			   const char *value)
{
	struct label changed = {.key = profile_add_string(profile, key)};
	changed.value = profile_add_string(profile, value);
	struct labels old = profile_labels(profile, labels);
	CLEANUP(vec_free) VEC(struct label) set = {0};
	for (size_t i = 0; i < old.count; i++)
		if (old.items[i].key != changed.key)
			VEC_PUSH(&set, old.items[i]);
	if (changed.value)
		VEC_PUSH(&set, changed);
	return profile_add_labels(profile, set.items, set.count);
}

uint32_t profile_add_event(struct profile *profile, const struct event *event)
{
	struct event added = *event;
	added.name = profile_keep_string(profile, event->name);
	const struct event *known = profile_find_event(profile, added.name);
	if (known)
		return known - profile->events.items;
	VEC_PUSH(&profile->events, added);
	return profile->events.count - 1;
}

static void round_time(const struct profile *profile, struct sample *sample)
{
	uint64_t resolution_ns = profile->resolution_ns;
	sample->time_ns = resolution_ns ? sample->time_ns / resolution_ns * resolution_ns : 0;
}

static void merge_sample(struct profile *profile, const struct sample *sample, uint32_t hash)
{
	size_t index = sample_index_add(&profile->sample_index, profile->samples.items,
					profile->samples.count, sample, hash);
	if (index < profile->samples.count) {
		profile->samples.items[index].count += sample->count;
		profile->samples.items[index].weight += sample->weight;
	} else {
		VEC_PUSH(&profile->samples, *sample);
	}
}

void profile_add_sample(struct profile *profile, struct sample sample)
{
	if (profile->resolution_ns == RESOLUTION_EXACT) {
		VEC_PUSH(&profile->samples, sample);
		return;
	}
	round_time(profile, &sample);
	merge_sample(profile, &sample, sample_index_hash(&sample));
}

void profile_add_samples(struct profile *profile, struct sample *samples, size_t count)
{
	if (profile->resolution_ns == RESOLUTION_EXACT) {
		VEC_APPEND(&profile->samples, samples, count);
		return;
	}
	uint32_t hashes[BATCH_SIZE];
	for (size_t size; (size = MIN(count, BATCH_SIZE)); samples += size, count -= size) {
		for (size_t i = 0; i < size; i++) {
			round_time(profile, &samples[i]);
			hashes[i] = sample_index_hash(&samples[i]);
		}
		sample_index_prefetch(&profile->sample_index, profile->samples.items, hashes, size);
		for (size_t i = 0; i < size; i++)
			merge_sample(profile, &samples[i], hashes[i]);
	}
}

void profile_restart(struct profile *profile)
{
	VEC_FREE(&profile->samples);
	VEC_FREE(&profile->losses);
	VEC_FREE(&profile->warnings);
	intern_clear(&profile->warning_texts);
	sample_index_clear(&profile->sample_index);
	VEC_FREE(&profile->requests);
	VEC_FREE(&profile->pauses);
	VEC_FOREACH(distribution, &profile->distributions)
		histogram_clear(&distribution->histogram);
	VEC_FREE(&profile->distributions);
	VEC_FREE(&profile->distributions_by_kind);
	intern_clear(&profile->distribution_keys);
}

void profile_add_loss(struct profile *profile, const char *cause, uint64_t count)
{
	if (!count)
		return;
	cause = profile_keep_string(profile, cause);
	VEC_FOREACH(loss, &profile->losses) {
		if (loss->cause == cause) {
			loss->count += count;
			return;
		}
	}
	VEC_PUSH(&profile->losses, {cause, count});
}

void profile_drop_loss(struct profile *profile, const char *cause)
{
	size_t kept = 0;
	VEC_FOREACH(loss, &profile->losses)
		if (!text_equals(loss->cause, cause))
			profile->losses.items[kept++] = *loss;
	profile->losses.count = kept;
}

void profile_warn(struct profile *profile, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	CLEANUP(free) char *text = xvasprintf(format, arguments);
	va_end(arguments);
	struct intern *texts = &profile->warning_texts;
	const char *warning = intern_data(texts, add_valid_text(texts, text, strlen(text)));
	VEC_FOREACH(known, &profile->warnings)
		if (*known == warning)
			return;
	VEC_PUSH(&profile->warnings, warning);
}

void profile_warn_of(struct profile *profile, struct error *err)
{
	if (err)
		profile_warn(profile, "%s%s%s", err->message, err->hint ? "; " : "",
			     err->hint ?: "");
	error_destroy(err);
}

void profile_set_property(struct profile *profile, const char *key, const char *value)
{
	key = profile_keep_string(profile, key);
	value = profile_keep_string(profile, value);
	VEC_FOREACH(property, &profile->properties) {
		if (property->key == key) {
			property->value = value;
			return;
		}
	}
	VEC_PUSH(&profile->properties, {key, value});
}

struct frame_text profile_frame_text(const struct profile *profile, uint32_t id)
{
	const struct frame *frame = profile_frame(profile, id);
	return (struct frame_text){
		.name = profile_string(profile, frame->name),
		.signature = profile_string(profile, frame->signature),
		.file = profile_string(profile, frame->file),
		.library = profile_string(profile, frame->library),
		.line = frame->line,
		.kind = frame->kind,
	};
}

const char *profile_label(const struct profile *profile, uint32_t labels, const char *key)
{
	struct labels set = profile_labels(profile, labels);
	for (size_t i = 0; i < set.count; i++)
		if (text_equals(profile_string(profile, set.items[i].key), key))
			return profile_string(profile, set.items[i].value);
	return NULL;
}

const char *profile_sample_label(const struct profile *profile, const struct sample *sample,
				 const char *key)
{
	return profile_label(profile, sample->labels, key)
		       ?: profile_label(profile, sample->context, key);
}

const char *profile_property(const struct profile *profile, const char *key)
{
	VEC_FOREACH(property, &profile->properties)
		if (text_equals(property->key, key))
			return property->value;
	return NULL;
}

const struct event *profile_find_event_or_stand_in(const struct profile *profile, enum event_id id)
{
	for (; id != EVENT_GENERIC; id = event_descriptor(id)->stand_in)
		VEC_FOREACH(event, &profile->events)
			if (event_describe(event)->id == id)
				return event;
	return NULL;
}

const struct event *profile_find_event_with(const struct profile *profile, unsigned traits)
{
	VEC_FOREACH(event, &profile->events)
		if (event_has(event, traits))
			return event;
	return NULL;
}

const struct event *profile_find_event(const struct profile *profile, const char *name)
{
	VEC_FOREACH(event, &profile->events)
		if (text_equals(event->name, name))
			return event;
	return NULL;
}

size_t profile_memory(const struct profile *profile)
{
	size_t tables = profile->requests.capacity * sizeof(struct request) +
			profile->pauses.capacity * sizeof(struct pause) +
			profile->distributions.capacity * sizeof(struct distribution) +
			intern_memory(&profile->distribution_keys);
	VEC_FOREACH(distribution, &profile->distributions)
		tables +=
			distribution->histogram.buckets.capacity * sizeof(struct histogram_bucket);
	return tables + intern_memory(&profile->strings) + intern_memory(&profile->frames) +
	       intern_memory(&profile->stacks) + intern_memory(&profile->label_sets) +
	       profile->sample_index.capacity * sizeof(struct sample_slot) +
	       intern_memory(&profile->warning_texts) +
	       profile->samples.capacity * sizeof(struct sample);
}

static const char *const kind_names[FRAME_KIND_COUNT] = {
	[FRAME_NATIVE] = "native",   [FRAME_CPP] = "cpp",
	[FRAME_KERNEL] = "kernel",   [FRAME_INTERPRETED] = "interpreted",
	[FRAME_C1] = "c1",	     [FRAME_C2] = "c2",
	[FRAME_INLINED] = "inlined", [FRAME_JAVA] = "java",
	[FRAME_STUB] = "stub",	     [FRAME_CLASS] = "class",
	[FRAME_MARKER] = "marker",   [FRAME_PYTHON] = "python",
};

const char *frame_kind_name(enum frame_kind kind)
{
	return kind_names[kind];
}

enum frame_kind frame_kind_from_name(const char *name)
{
	for (enum frame_kind kind = 0; kind < FRAME_KIND_COUNT; kind++)
		if (text_equals(kind_names[kind], name))
			return kind;
	return FRAME_NATIVE;
}
