#include "format/jfr/recording.h"

#include "base/alloc.h"
#include "format/jfr/events.h"
#include "format/jfr/handlers.h"
#include "format/jfr/whole_profile.h"

struct jfr_recording *jfr_recording_create(struct import *import)
{
	struct jfr_recording *recording = xcalloc(1, sizeof(*recording));
	recording->import = import;
	import_count_table(import, &recording->waits);
	import_count_table(import, &recording->allocating_threads);
	recording->earlier_event_count = import->profile->events.count;
	return recording;
}

void jfr_recording_destroy(struct jfr_recording *recording)
{
	if (!recording)
		return;
	jfr_constants_clear(&recording->constants);
	jfr_omissions_clear(&recording->omissions);
	map_clear(&recording->waits);
	map_clear(&recording->allocating_threads);
	VEC_FREE(&recording->first_allocations);
	jfr_peers_clear(&recording->peers);
	VEC_FREE(&recording->leaks.calls);
	VEC_FREE(&recording->old_objects);
	VEC_FREE(&recording->pending);
	free(recording);
}

static struct error *read_event(struct jfr_recording *recording, const struct jfr_handler *handler,
				const struct jfr_record *record, uint32_t stack)
{
	if (!stack && recording->import->cut && !(handler->traits & HANDLER_FREES))
		return NULL;
	struct jfr_constants *constants = &recording->constants;
	struct profile *profile = recording->import->profile;
	struct sample sample = {
		.time_ns = jfr_time_ns(recording->chunk, record),
		.count = MAX(record->of[SLOT_COUNT], 1),
		.stack = stack,
		.labels = jfr_constants_thread_labels(constants, record->of[SLOT_THREAD]),
	};
	if (!sample.stack) {
		uint32_t unknown = profile_add_marker(profile, MARKER_UNKNOWN);
		sample.stack = profile_add_stack(profile, &unknown, 1);
	}
	if (record->of[SLOT_CLASS])
		sample.stack =
			jfr_constants_add_class(constants, sample.stack, record->of[SLOT_CLASS]);
	return handler->read(recording, record, sample);
}

struct dispatch {
	struct jfr_recording *recording;
	struct jfr_source sources[JFR_HANDLER_COUNT];
	const struct jfr_handler *handlers[JFR_HANDLER_COUNT];
};

static void add_pending(struct jfr_recording *recording)
{
	import_add_samples(recording->import, recording->pending.items, recording->pending.count);
	recording->pending.count = 0;
}

static struct error *take_batch(void *context, const struct jfr_batch *batch)
{
	const struct dispatch *dispatch = context;
	struct jfr_recording *recording = dispatch->recording;
	uint64_t ids[JFR_BATCH_SIZE] = {0};
	uint32_t stacks[JFR_BATCH_SIZE];
	for (size_t i = 0; i < batch->count; i++)
		if (!dispatch->sources[batch->sources[i]].first_only)
			ids[i] = batch->records[i].of[SLOT_STACK];
	struct error *err = jfr_constants_stacks(&recording->constants, ids, batch->count, stacks);
	for (size_t i = 0; !err && i < batch->count; i++) {
		const struct jfr_handler *handler = dispatch->handlers[batch->sources[i]];
		if (dispatch->sources[batch->sources[i]].first_only) {
			// An unwanted event is still named among those that the input has.
			recording->import->sample_count++;
			err = jfr_role_find_event(recording, handler->only_role, &(uint32_t){0});
		} else {
			err = read_event(recording, handler, &batch->records[i], stacks[i]);
		}
	}
	add_pending(recording);
	uint64_t held = jfr_constants_memory(&recording->constants) +
			recording->leaks.calls.capacity * sizeof(struct native_call) +
			recording->old_objects.capacity * sizeof(struct sample);
	return err ?: import_check_memory(recording->import, held);
}

static struct error *read_events(struct jfr_recording *recording)
{
	struct dispatch dispatch = {recording};
	size_t count = 0;
	for (const struct jfr_handler *handler = jfr_handlers;
	     handler < jfr_handlers + JFR_HANDLER_COUNT; handler++) {
		if (handler->traits & HANDLER_FREES && !recording->import->options->leak)
			continue;
		dispatch.handlers[count] = handler;
		dispatch.sources[count] = (struct jfr_source){
			.type = jfr_chunk_type(recording->chunk, handler->type),
			.mergeable = handler->traits & HANDLER_MERGEABLE,
			.first_only = jfr_role_is_unwanted(recording, handler->only_role),
		};
		count += dispatch.sources[count].type != NULL;
	}
	return jfr_events_read(recording->chunk, dispatch.sources, count,
			       recording->import->profile->resolution_ns, take_batch, &dispatch);
}

struct error *jfr_recording_add(struct jfr_recording *recording, struct jfr_chunk *chunk)
{
	struct import *import = recording->import;
	struct profile *profile = import->profile;
	recording->chunk = chunk;
	recording->chunk_count++;
	jfr_constants_init(&recording->constants, import, chunk);
	bool from_profiler = recording->constants.from_profiler;
	jfr_settings_read(&recording->settings, chunk, from_profiler, profile);
	if (recording->settings.additions_version > JFR_ADDITIONS_VERSION)
		return error_hint(error_create("a newer Smolder wrote it"), "upgrade Smolder");
	bool whole = false;
	struct error *err = recording->settings.additions_version >= 2
				    ? jfr_whole_profile_read(import, chunk, &whole)
				    : NULL;
	if (whole)
		return err;

	if (!profile->start_ns || chunk->start_ns < profile->start_ns)
		profile->start_ns = chunk->start_ns;
	profile->end_ns = MAX(profile->end_ns, chunk->start_ns + chunk->duration_ns);
	err = read_events(recording);
	jfr_leaks_end_chunk(&recording->leaks);
	jfr_omissions_add_chunk(&recording->omissions, chunk);
	if (!from_profiler && !import->options->is_own_recording) {
		if (recording->constants.saw_truncated)
			profile_set_property(profile, PROPERTY_TRUNCATED_BY,
					     TRUNCATED_BY_FLIGHT_RECORDER);
		if (recording->events[ROLE_CPU] && !recording->settings.has_period)
			recording->omissions.assumed_period_ns =
				recording->settings.execution.period;
	}
	if (import->options->make_wall && !from_profiler)
		profile_warn(profile,
			     "a JDK samples only threads that run Java or native code, so wall "
			     "lacks the threads that sleep, park or wait for a monitor");
	return err;
}

// A format that holds one event takes the first, so the CPU's event must come first, whichever
// sample was read first.
static void order_events(const struct jfr_recording *recording)
{
	struct profile *profile = recording->import->profile;
	CLEANUP(vec_free) struct u32_vec order = {0};
	for (uint32_t i = 0; i < recording->earlier_event_count; i++)
		VEC_PUSH(&order, i);
	for (enum jfr_role role = 0; role < ROLE_COUNT; role++)
		if (recording->events[role])
			VEC_PUSH(&order, recording->events[role] - 1);
	for (uint32_t i = 0; i < profile->events.count; i++)
		VEC_PUSH(&order, i);
	import_keep_events(profile, &order);
}

struct error *jfr_recording_finish(struct jfr_recording *recording)
{
	struct error *err = jfr_handlers_finish(recording);
	add_pending(recording);
	jfr_omissions_warn(&recording->omissions, recording->import);
	if (!err)
		order_events(recording);
	return err;
}
