#include "format/import/importer.h"

#include "base/units.h"

#include <errno.h>
#include <inttypes.h>

static void count_sample(struct import *import, uint64_t time_ns)
{
	struct profile *profile = import->profile;
	if (time_ns) {
		if (!profile->start_ns || time_ns < profile->start_ns)
			profile->start_ns = time_ns;
		profile->end_ns = MAX(profile->end_ns, time_ns + 1);
	}
	import->sample_count++;
}

void import_add_sample(struct import *import, struct sample sample)
{
	count_sample(import, sample.time_ns);
	profile_add_sample(import->profile, sample);
}

void import_add_samples(struct import *import, struct sample *samples, size_t count)
{
	for (size_t i = 0; i < count; i++)
		count_sample(import, samples[i].time_ns);
	profile_add_samples(import->profile, samples, count);
}

struct error *import_check_depth(const struct import *import, size_t depth)
{
	if (depth <= IMPORT_MAX_DEPTH)
		return NULL;
	struct error *err = error_create("a stack is deeper than the limit of %s frames",
					 count_format(IMPORT_MAX_DEPTH).text);
	uint64_t line = input_line_number(import->input);
	return line ? error_wrap(err, "line %" PRIu64, line) : err;
}

uint64_t import_memory_limit(uint64_t stored_size)
{
	return MIN(IMPORT_FREE_MEMORY + IMPORT_MEMORY_PER_BYTE * stored_size, IMPORT_MAX_MEMORY);
}

void import_count_table(struct import *import, const struct map *table)
{
	size_t count = 0;
	while (import->tables[count])
		if (++count == ARRAY_SIZE(import->tables))
			abort();
	import->tables[count] = table;
}

struct error *import_check_memory(const struct import *import, uint64_t wanted)
{
	uint64_t held = profile_memory(import->profile) + import->other_memory + wanted;
	for (size_t i = 0; i < ARRAY_SIZE(import->tables) && import->tables[i]; i++)
		held += import->tables[i]->capacity * IMPORT_SLOT_MEMORY;
	uint64_t limit =
		import->max_memory ?: import_memory_limit(input_source_size(import->input));
	if (held <= import->earlier_memory + limit)
		return NULL;
	struct error *err = error_errno(EFBIG, "it needs more than the limit of %s of memory",
					size_format(limit).text);
	if (import->max_memory)
		return err;
	return error_hint(err, limit < IMPORT_MAX_MEMORY
				       ? "the limit grows with the size of the file; if you trust "
					 "the file and it is gzipped, pipe it in through zcat"
				       : "split it, or record for a shorter time");
}

static struct error *check_memory(void *import)
{
	return import_check_memory(import, 0);
}

void import_watch_memory(struct import *import)
{
	input_set_check(import->input, check_memory, import);
}

struct error *import_add_stack(struct import *import, const struct u32_vec *frames, uint32_t *ret)
{
	struct error *err = import_check_depth(import, frames->count);
	if (!err)
		*ret = profile_add_stack(import->profile, frames->items, frames->count);
	return err;
}

struct error *import_add_event(struct import *import, const struct event *event, uint32_t *ret)
{
	*ret = profile_add_event(import->profile, event);
	if (*ret >= IMPORT_MAX_EVENTS)
		return error_create("it has more than the limit of %d events", IMPORT_MAX_EVENTS);
	if (import->profile->events.items[*ret].unit != event->unit)
		return error_hint(error_create("its event '%s' has another unit than an earlier "
					       "event of that name",
					       event->name),
				  "convert the inputs one by one");
	return NULL;
}

void import_reverse_frames(struct u32_vec *frames)
{
	for (size_t low = 0, high = frames->count; low + 1 < high; low++, high--) {
		uint32_t frame = frames->items[low];
		frames->items[low] = frames->items[high - 1];
		frames->items[high - 1] = frame;
	}
}

uint32_t import_set_label(struct import *import, uint32_t labels, const char *key,
			  struct span value)
{
	struct profile *profile = import->profile;
	uint32_t text = profile_add_bytes(profile, value.at, value.length);
	return profile_set_label(profile, labels, key, profile_string(profile, text));
}

uint32_t import_set_number_label(struct import *import, uint32_t labels, const char *key,
				 uint64_t value)
{
	char digits[24];
	snprintf(digits, sizeof(digits), "%" PRIu64, value);
	return profile_set_label(import->profile, labels, key, digits);
}

uint32_t import_label_state(struct import *import, uint32_t labels, uint32_t stack,
			    enum thread_state state)
{
	struct profile *profile = import->profile;
	if (state != STATE_RUNNING &&
	    state_is_idle(profile, stack, profile_label(profile, labels, LABEL_THREAD)))
		labels = profile_set_label(profile, labels, LABEL_IDLE, "true");
	return profile_set_label(profile, labels, LABEL_STATE, state_name(state));
}

void import_skip_line(struct import *import, uint64_t line)
{
	if (!import->skipped_lines++ || line < import->first_skipped_line)
		import->first_skipped_line = line;
}

void import_warn_cut(struct import *import, const char *unit, uint64_t position)
{
	import->cut = true;
	profile_warn(import->profile,
		     "%s is cut off at %s %" PRIu64 "; only the data before that was read",
		     import->name, unit, position);
}

void import_keep_events(struct profile *profile, const struct u32_vec *indexes)
{
	CLEANUP(vec_free) struct u32_vec places = {0}; // by old index: the new one + 1
	VEC_EXTEND(&places, profile->events.count);
	CLEANUP(free) struct event *events = TAKE(profile->events.items);
	VEC_FREE(&profile->events);
	VEC_FOREACH(index, indexes)
		places.items[*index] = profile_add_event(profile, &events[*index]) + 1;

	bool moved = false;
	for (size_t i = 0; i < places.count; i++)
		moved |= places.items[i] != i + 1;
	if (!moved)
		return;

	// This can work in place, because a sample is added at or before the position that it is
	// read from.
	size_t count = profile->samples.count;
	profile->samples.count = 0;
	sample_index_clear(&profile->sample_index);
	for (size_t i = 0; i < count; i++) {
		struct sample sample = profile->samples.items[i];
		if (places.items[sample.event]) {
			sample.event = places.items[sample.event] - 1;
			profile_add_sample(profile, sample);
		}
	}
}
