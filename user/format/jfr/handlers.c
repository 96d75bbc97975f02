#include "format/jfr/handlers.h"

#include "base/hash.h"
#include "base/text.h"
#include "base/units.h"
#include "format/jfr/events.h"
#include "format/pprof.h"

struct event jfr_role_event(const struct jfr_recording *recording, enum jfr_role role)
{
	const struct jfr_settings *settings = &recording->settings;
	static const enum event_id ids[ROLE_COUNT] = {
		[ROLE_CPU_TIME] = EVENT_CPU_TIME,   [ROLE_ALLOC] = EVENT_ALLOC,
		[ROLE_LOCK] = EVENT_LOCK,	    [ROLE_NATIVE] = EVENT_NATIVE,
		[ROLE_NATIVEMEM] = EVENT_NATIVEMEM, [ROLE_LIVE] = EVENT_LIVE,
	};
	if (role == ROLE_CPU)
		return settings->execution;
	if (role == ROLE_WALL)
		return (struct event){settings->wall_name, UNIT_NANOSECONDS, settings->wall_ns,
				      true};
	if (role == ROLE_IO)
		return (struct event){"io", UNIT_NANOSECONDS, .weighted = true};
	// Most JDKs give no sizes for old objects, and the sizes of a few hundred samples would
	// have no meaningful sum. So this event only counts them.
	if (role == ROLE_OLD_OBJECTS)
		return (struct event){recording->events[ROLE_LIVE]
					      ? "live:old"
					      : event_descriptor(EVENT_LIVE)->name};
	struct event event = event_from_descriptor(event_descriptor(ids[role]));
	event.period = role == ROLE_NATIVE ? settings->native_ns : 0;
	return event;
}

bool jfr_role_is_unwanted(const struct jfr_recording *recording, enum jfr_role role)
{
	const struct import_options *options = recording->import->options;
	return role != ROLE_CPU && options->wanted_events &&
	       !(role == ROLE_NATIVE && options->make_wall) &&
	       !strstr(options->wanted_events, jfr_role_event(recording, role).name);
}

struct error *jfr_role_find_event(struct jfr_recording *recording, enum jfr_role role,
				  uint32_t *ret)
{
	if (recording->events[role]) {
		*ret = recording->events[role] - 1;
		return NULL;
	}
	struct event event = jfr_role_event(recording, role);
	struct error *err = import_add_event(recording->import, &event, ret);
	recording->events[role] = *ret + 1;
	return err;
}

static struct error *add(struct jfr_recording *recording, enum jfr_role role, struct sample sample,
			 uint64_t weight)
{
	struct error *err = jfr_role_find_event(recording, role, &sample.event);
	sample.weight = weight;
	if (!err)
		VEC_PUSH(&recording->pending, sample);
	return err;
}

// If `state` is STATE_OTHER, the stack decides the state.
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

// The weight of a thread's first sample includes all that the thread allocated before the
// recording.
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
			     "%s: alloc leaves out %s that threads allocated before the recording, "
			     "which the JDK adds to each thread's first sample",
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

static struct error *read_socket(struct jfr_recording *recording, const struct jfr_record *record,
				 struct sample sample)
{
	sample.labels = jfr_peers_label_socket(&recording->peers, recording->import,
					       recording->chunk, record, sample.labels);
	return add(recording, ROLE_IO, with_state(recording, sample, STATE_NET),
		   jfr_to_ns(recording->chunk, record->of[SLOT_DURATION]));
}

static struct error *read_file(struct jfr_recording *recording, const struct jfr_record *record,
			       struct sample sample)
{
	sample.labels = jfr_peers_label_file(&recording->peers, recording->import, recording->chunk,
					     record, sample.labels);
	return add(recording, ROLE_IO, with_state(recording, sample, STATE_DISK),
		   jfr_to_ns(recording->chunk, record->of[SLOT_DURATION]));
}

static struct error *read_malloc(struct jfr_recording *recording, const struct jfr_record *record,
				 struct sample sample)
{
	sample.weight = record->of[SLOT_SIZE];
	if (!recording->import->options->leak)
		return add(recording, ROLE_NATIVEMEM, sample, sample.weight);
	VEC_PUSH(&recording->leaks.calls, {record->of[SLOT_ADDRESS], sample});
	// An input in which nothing leaked must not be refused for having no samples.
	recording->import->sample_count++;
	return jfr_role_find_event(recording, ROLE_NATIVEMEM, &(uint32_t){0});
}

static struct error *read_free(struct jfr_recording *recording, const struct jfr_record *record,
			       struct sample sample)
{
	VEC_PUSH(&recording->leaks.calls, {record->of[SLOT_ADDRESS], {.time_ns = sample.time_ns}});
	return NULL;
}

static struct error *add_leaks(struct jfr_recording *recording)
{
	struct import *import = recording->import;
	struct jfr_leaks *leaks = &recording->leaks;
	if (!import->options->leak || !recording->events[ROLE_NATIVEMEM])
		return NULL;
	jfr_leaks_drop_freed(leaks);
	if (!leaks->saw_free)
		return error_hint(
			error_create(
				"it has no calls of free, so every allocation would look leaked"),
			"record without async-profiler's --nofree, or leave out --leak");
	import->found_leaks = true;
	profile_set_property(import->profile, PROPERTY_LEAK, "true");
	struct error *err = NULL;
	VEC_FOREACH(call, &leaks->calls)
		err = err ?: add(recording, ROLE_NATIVEMEM, call->sample, call->sample.weight);
	return err;
}

static struct error *read_live(struct jfr_recording *recording, const struct jfr_record *record,
			       struct sample sample)
{
	return add(recording, ROLE_LIVE, sample, record->of[SLOT_SIZE]);
}

static struct error *read_old_object(struct jfr_recording *recording,
				     const struct jfr_record *record, struct sample sample)
{
	if (recording->old_objects_chunk != recording->chunk_count) {
		recording->old_objects_chunk = recording->chunk_count;
		recording->old_objects.count = 0;
	}
	struct jfr_record object;
	if (jfr_find_constant(recording->chunk, recording->constants.old_object_type,
			      record->of[SLOT_OBJECT], &object))
		sample.stack = jfr_constants_add_class(&recording->constants, sample.stack,
						       object.of[SLOT_TYPE]);
	VEC_PUSH(&recording->old_objects, sample);
	return NULL;
}

static void warn_of_sampled_sizes(const struct jfr_recording *recording)
{
	struct import *import = recording->import;
	if (recording->events[ROLE_NATIVEMEM] && recording->settings.nativemem_interval > 1 &&
	    !jfr_role_is_unwanted(recording, ROLE_NATIVEMEM))
		profile_warn(import->profile,
			     "%s: nativemem adds up only the calls that were sampled, one in each "
			     "%s, so it is less than all that was allocated",
			     import->name,
			     size_format(recording->settings.nativemem_interval).text);
	if (recording->events[ROLE_LIVE] && !jfr_role_is_unwanted(recording, ROLE_LIVE))
		profile_warn(import->profile,
			     "%s: live adds up only the objects that were sampled, so it is less "
			     "than all that is alive",
			     import->name);
}

struct error *jfr_handlers_finish(struct jfr_recording *recording)
{
	struct error *err = add_first_allocations(recording) ?: add_leaks(recording);
	VEC_FOREACH(sample, &recording->old_objects)
		err = err ?: add(recording, ROLE_OLD_OBJECTS, *sample, sample->count);
	warn_of_sampled_sizes(recording);
	return err;
}

const struct jfr_handler jfr_handlers[] = {
	{"jdk.ExecutionSample", read_execution, .traits = HANDLER_MERGEABLE},
	{"jdk.NativeMethodSample", read_native, ROLE_NATIVE, HANDLER_MERGEABLE},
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
	{"profiler.Malloc", read_malloc, ROLE_NATIVEMEM},
	{"profiler.Free", read_free, .traits = HANDLER_FREES},
	{"profiler.LiveObject", read_live, ROLE_LIVE},
	{"jdk.OldObjectSample", read_old_object},
	{"jdk.SocketRead", read_socket, ROLE_IO},
	{"jdk.SocketWrite", read_socket, ROLE_IO},
	{"jdk.FileRead", read_file, ROLE_IO},
	{"jdk.FileWrite", read_file, ROLE_IO},
	{"jdk.FileForce", read_file, ROLE_IO},
};
