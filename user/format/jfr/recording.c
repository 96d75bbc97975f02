#include "format/jfr/recording.h"

#include "base/alloc.h"
#include "base/hash.h"
#include "base/text.h"
#include "base/units.h"
#include "format/jfr/constants.h"
#include "format/jfr/events.h"
#include "format/jfr/omissions.h"
#include "format/jfr/settings.h"
#include "format/jfr/whole_profile.h"
#include "format/pprof.h"

// In the order of the profile's events.
enum role {
	ROLE_CPU,
	ROLE_CPU_TIME,
	ROLE_WALL,
	ROLE_ALLOC,
	ROLE_LOCK,
	ROLE_NATIVE,
	ROLE_COUNT
};

struct jfr_recording {
	struct import *import;
	struct jfr_settings settings;
	size_t earlier_event_count;
	uint32_t events[ROLE_COUNT]; // the index + 1
	VEC(struct sample) pending;  // for import_add_samples
	struct map waits;	     // from the hash of labels, stack and state to labels
	// The first jdk.ObjectAllocationSample of each thread, and the largest of the others.
	struct map allocating_threads;
	VEC(struct sample) first_allocations;
	uint64_t largest_allocation;
	struct jfr_omissions omissions;

	// Of the current chunk.
	struct jfr_chunk *chunk;
	struct jfr_constants constants;
};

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
	VEC_FREE(&recording->pending);
	free(recording);
}

static struct event describe_role(const struct jfr_recording *recording, enum role role)
{
	const struct jfr_settings *settings = &recording->settings;
	static const enum event_id ids[ROLE_COUNT] = {
		[ROLE_CPU_TIME] = EVENT_CPU_TIME,
		[ROLE_ALLOC] = EVENT_ALLOC,
		[ROLE_LOCK] = EVENT_LOCK,
		[ROLE_NATIVE] = EVENT_NATIVE,
	};
	if (role == ROLE_CPU)
		return settings->execution;
	if (role == ROLE_WALL)
		return (struct event){settings->wall_name, UNIT_NANOSECONDS, settings->wall_ns,
				      true};
	struct event event = event_from_descriptor(event_descriptor(ids[role]));
	event.period = role == ROLE_NATIVE ? settings->native_ns : 0;
	return event;
}

static struct error *find_event(struct jfr_recording *recording, enum role role, uint32_t *ret)
{
	if (recording->events[role]) {
		*ret = recording->events[role] - 1;
		return NULL;
	}
	struct event event = describe_role(recording, role);
	struct error *err = import_add_event(recording->import, &event, ret);
	recording->events[role] = *ret + 1;
	return err;
}

static struct error *add(struct jfr_recording *recording, enum role role, struct sample sample,
			 uint64_t weight)
{
	struct error *err = find_event(recording, role, &sample.event);
	sample.weight = weight;
	if (!err)
		VEC_PUSH(&recording->pending, sample);
	return err;
}

// STATE_OTHER is refined by the stack.
static struct sample with_state(struct jfr_recording *recording, struct sample sample,
				enum thread_state state)
{
	uint32_t identity[] = {sample.labels, sample.stack, state};
	union map_value *known =
		map_insert(&recording->waits, hash_bytes(identity, sizeof(identity)));
	if (!known->number) {
		if (state == STATE_OTHER)
			state = state_of_wait(recording->import->profile, sample.stack);
		known->number =
			import_label_state(recording->import, sample.labels, sample.stack, state);
	}
	sample.labels = known->number;
	return sample;
}

static struct error *read_wall(struct jfr_recording *recording, const struct jfr_record *record,
			       struct sample sample)
{
	bool running = record->of[SLOT_STATE] == recording->constants.runnable_state;
	// async-profiler's time span runs from the first sample of a batch to the last.
	uint64_t weight = recording->settings.additions_version
				  ? jfr_to_ns(recording->chunk, record->of[SLOT_DURATION])
				  : sample.count * recording->settings.wall_ns;
	return add(recording, ROLE_WALL,
		   with_state(recording, sample, running ? STATE_RUNNING : STATE_OTHER), weight);
}

static struct error *read_execution(struct jfr_recording *recording,
				    const struct jfr_record *record, struct sample sample)
{
	// Since 3.0, async-profiler gives a state only to its wall-clock samples.
	if (recording->constants.default_state == UINT64_MAX
		    ? recording->settings.interval_is_wall
		    : record->of[SLOT_STATE] != recording->constants.default_state)
		return read_wall(recording, record, sample);
	uint64_t weight = sample.count * MAX(recording->settings.execution.period, 1);
	struct error *err = add(recording, ROLE_CPU, sample, weight);
	if (!err && recording->import->options->make_wall && !recording->constants.from_profiler)
		err = add(recording, ROLE_WALL, with_state(recording, sample, STATE_RUNNING),
			  weight);
	return err;
}

// A thread in native code may be running, or blocked in a socket read: this is not CPU time.
static struct error *read_native(struct jfr_recording *recording,
				 UNUSED const struct jfr_record *record, struct sample sample)
{
	return add(recording, recording->import->options->make_wall ? ROLE_WALL : ROLE_NATIVE,
		   with_state(recording, sample, STATE_OTHER),
		   sample.count * recording->settings.native_ns);
}

static struct error *read_cpu_time(struct jfr_recording *recording, const struct jfr_record *record,
				   struct sample sample)
{
	return add(recording, ROLE_CPU_TIME, sample,
		   jfr_to_ns(recording->chunk, record->of[SLOT_DURATION]));
}

static struct error *read_tlab(struct jfr_recording *recording, const struct jfr_record *record,
			       struct sample sample)
{
	uint64_t tlab_size = record->of[SLOT_TLAB_SIZE];
	return add(recording, ROLE_ALLOC, sample, tlab_size ? tlab_size : record->of[SLOT_SIZE]);
}

static struct error *read_allocation(struct jfr_recording *recording,
				     const struct jfr_record *record, struct sample sample)
{
	// Both kinds of event describe the same bytes.
	if (recording->settings.has_tlab_events) {
		recording->omissions.allocation_samples++;
		return NULL;
	}
	sample.weight = record->of[SLOT_SIZE];
	if (recording->constants.from_profiler ||
	    map_insert(&recording->allocating_threads, record->of[SLOT_THREAD])->number++) {
		recording->largest_allocation = MAX(recording->largest_allocation, sample.weight);
		return add(recording, ROLE_ALLOC, sample, sample.weight);
	}
	VEC_PUSH(&recording->first_allocations, sample);
	return NULL;
}

// A thread's first sample also weighs all that it allocated before the recording.
static struct error *add_first_allocations(struct jfr_recording *recording)
{
	uint64_t largest = recording->largest_allocation, removed = 0;
	VEC_FOREACH(sample, &recording->first_allocations) {
		uint64_t weight =
			largest && sample->weight / 4 > largest ? largest : sample->weight;
		removed += sample->weight - weight;
		struct error *err = add(recording, ROLE_ALLOC, *sample, weight);
		if (err)
			return err;
	}
	if (removed)
		profile_warn(recording->import->profile,
			     "%s: alloc leaves out %s that the first samples of threads carry over "
			     "from before the recording",
			     recording->import->name, size_format(removed).text);
	return NULL;
}

static struct error *read_monitor(struct jfr_recording *recording, const struct jfr_record *record,
				  struct sample sample)
{
	return add(recording, ROLE_LOCK, with_state(recording, sample, STATE_MONITOR),
		   jfr_to_ns(recording->chunk, record->of[SLOT_DURATION]));
}

static struct error *read_park(struct jfr_recording *recording, const struct jfr_record *record,
			       struct sample sample)
{
	return add(recording, ROLE_LOCK, with_state(recording, sample, STATE_PARK),
		   jfr_to_ns(recording->chunk, record->of[SLOT_DURATION]));
}

static struct error *read_own(struct jfr_recording *recording, const struct jfr_record *record,
			      struct sample sample)
{
	struct event event = {.weighted = record->of[SLOT_WEIGHTED]};
	const char *unit = jfr_string_at(recording->chunk, record->of[SLOT_UNIT]);
	while (event.unit < UNIT_BYTES && !text_equals(pprof_unit_name(event.unit), unit))
		event.unit++;
	event.name = jfr_string_at(recording->chunk, record->of[SLOT_NAME]);
	sample.weight = record->of[SLOT_SIZE];
	struct error *err = import_add_event(recording->import, &event, &sample.event);
	if (!err)
		VEC_PUSH(&recording->pending, sample);
	return err;
}

static struct error *read_lost(struct jfr_recording *recording, const struct jfr_record *record,
			       UNUSED struct sample sample)
{
	profile_add_loss(recording->import->profile, "Flight Recorder's queue was full",
			 record->of[SLOT_COUNT]);
	return NULL;
}

static struct error *read_data_loss(struct jfr_recording *recording,
				    const struct jfr_record *record, UNUSED struct sample sample)
{
	recording->omissions.lost_bytes += record->of[SLOT_SIZE];
	return NULL;
}

static const struct handler {
	const char *type;
	// The sample has its time, count, stack and thread.
	struct error *(*read)(struct jfr_recording *, const struct jfr_record *, struct sample);
	enum role only_role; // unless it is ROLE_CPU, the one event that this type adds to
} handlers[] = {
	{"jdk.ExecutionSample", read_execution},
	{"jdk.NativeMethodSample", read_native, ROLE_NATIVE},
	{"jdk.CPUTimeSample", read_cpu_time},
	{"jdk.CPUTimeSamplesLost", read_lost},
	{"jdk.DataLoss", read_data_loss},
	{"profiler.WallClockSample", read_wall},
	{"jdk.ObjectAllocationInNewTLAB", read_tlab, ROLE_ALLOC},
	{"jdk.ObjectAllocationOutsideTLAB", read_tlab, ROLE_ALLOC},
	{"jdk.ObjectAllocationSample", read_allocation, ROLE_ALLOC},
	{"jdk.JavaMonitorEnter", read_monitor, ROLE_LOCK},
	{"jdk.ThreadPark", read_park, ROLE_LOCK},
	{"smolder.Sample", read_own},
};

static struct error *read_event(struct jfr_recording *recording, const struct handler *handler,
				const struct jfr_record *record, uint32_t stack)
{
	if (!stack && recording->import->cut)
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

static bool is_unwanted(const struct jfr_recording *recording, enum role role)
{
	const struct import_options *options = recording->import->options;
	return role != ROLE_CPU && options->wanted_events &&
	       !(role == ROLE_NATIVE && options->make_wall) &&
	       !strstr(options->wanted_events, describe_role(recording, role).name);
}

struct dispatch {
	struct jfr_recording *recording;
	struct jfr_source sources[ARRAY_SIZE(handlers)];
	const struct handler *handlers[ARRAY_SIZE(handlers)];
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
		const struct handler *handler = dispatch->handlers[batch->sources[i]];
		if (dispatch->sources[batch->sources[i]].first_only) {
			// An unwanted event is still named among those that the input has.
			recording->import->sample_count++;
			err = find_event(recording, handler->only_role, &(uint32_t){0});
		} else {
			err = read_event(recording, handler, &batch->records[i], stacks[i]);
		}
	}
	add_pending(recording);
	return err
		       ?: import_check_memory(recording->import,
					      jfr_constants_memory(&recording->constants));
}

static struct error *read_events(struct jfr_recording *recording)
{
	struct dispatch dispatch = {recording};
	size_t count = 0;
	for (const struct handler *handler = handlers; handler < handlers + ARRAY_SIZE(handlers);
	     handler++) {
		dispatch.handlers[count] = handler;
		dispatch.sources[count] = (struct jfr_source){
			.type = jfr_chunk_type(recording->chunk, handler->type),
			.mergeable =
				handler->read == read_execution || handler->read == read_native,
			.first_only = is_unwanted(recording, handler->only_role),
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
			     "lacks those that sleep, park or wait for a monitor");
	return err;
}

// Whichever sample came first, a format that holds one event should get the CPU's.
static void order_events(const struct jfr_recording *recording)
{
	struct profile *profile = recording->import->profile;
	CLEANUP(vec_free) struct u32_vec order = {0};
	for (uint32_t i = 0; i < recording->earlier_event_count; i++)
		VEC_PUSH(&order, i);
	for (enum role role = 0; role < ROLE_COUNT; role++)
		if (recording->events[role])
			VEC_PUSH(&order, recording->events[role] - 1);
	for (uint32_t i = 0; i < profile->events.count; i++)
		VEC_PUSH(&order, i);
	import_keep_events(profile, &order);
}

struct error *jfr_recording_finish(struct jfr_recording *recording)
{
	struct error *err = add_first_allocations(recording);
	add_pending(recording);
	jfr_omissions_warn(&recording->omissions, recording->import);
	if (!err)
		order_events(recording);
	return err;
}
