// Defines the recorder that needs neither root nor BPF. Flight Recorder samples each JVM of the
// target, and its recordings become the profile.
#include "base/alloc.h"
#include "base/clock.h"
#include "base/units.h"
#include "capture/process/targets.h"
#include "format/import.h"
#include "profile/model/copy.h"
#include "record/recorder.h"
#include "runtime/hotspot/detect.h"
#include "runtime/hotspot/flight.h"

#include <poll.h>
#include <string.h>

#define POLL_NS (100 * NS_PER_MS)
// How long a launched command may take to load libjvm.
#define LAUNCH_TIMEOUT_NS (10 * NS_PER_S)
// The JVMs are started one by one. This slack lets Smolder end each recording before the JVM's own
// time limit does.
#define SLACK_PER_JVM_S 2

struct recorded_jvm {
	struct process_status process;
	struct flight *flight;
};

struct itimer {
	struct recorder recorder;
	const struct capture_options *options;
	struct targets targets;
	uint64_t interval_ms;
	VEC(struct recorded_jvm) jvms;
	struct profile *profile;
};

static struct error *parse_interval(const struct capture_options *options, uint64_t *ret_ms)
{
	const struct event_descriptor *event = event_descriptor(EVENT_ITIMER);
	const char *at = strchr(options->events, '@'), *text = at ? at + 1 : options->interval;
	uint64_t interval_ns =
		options->frequency ? NS_PER_S / options->frequency : event->default_interval;
	struct error *err = text ? duration_parse(text, 1, &interval_ns) : NULL;
	if (!err && text && interval_ns < 10 * NS_PER_US)
		err = error_hint(error_usage("'%s' is less than 10us", text),
				 "a bare number counts nanoseconds: add a unit, as in 10ms");
	if (err)
		return error_wrap(err, "bad interval for '%s'", event->name);
	*ret_ms = interval_ns / NS_PER_MS;
	if (*ret_ms)
		return NULL;
	return error_hint(error_usage("Flight Recorder samples at most once a millisecond"),
			  "give itimer an interval of 1ms or more");
}

static void destroy(struct recorder *recorder)
{
	struct itimer *itimer = (struct itimer *)recorder;
	VEC_FOREACH(jvm, &itimer->jvms)
		flight_destroy(jvm->flight);
	VEC_FREE(&itimer->jvms);
	targets_clear(&itimer->targets);
	profile_destroy(itimer->profile);
	free(itimer);
}

static struct error *create(const struct capture_options *options, struct recorder **ret)
{
	if (options->wakers)
		return error_hint(
			error_usage("itimer sees no waits, so --wakers has nothing to show"),
			"use `sudo smolder -e wall --wakers`");
	if (options->runtime.context_keys.count)
		return error_hint(
			error_usage("itimer cannot read the logging context for --context"),
			"use `sudo smolder -e cpu --context %s`",
			options->runtime.context_keys.items[0]);
	if (options->requests)
		return error_hint(
			error_usage("itimer sees no sockets, so it cannot find --requests"),
			"use `sudo smolder --requests`");
	if (options->pauses)
		return error_hint(
			error_usage("itimer sees no safepoints, so --ttsp has nothing to show"),
			"use `sudo smolder --ttsp`");
	struct itimer *itimer = xcalloc(1, sizeof(*itimer));
	itimer->recorder.kind = &flight_recorder;
	CLEANUP(recorder_destroy) struct recorder *recorder = &itimer->recorder;
	itimer->options = options;
	itimer->profile = profile_create(options->resolution_ns);
	struct error *err = parse_interval(options, &itimer->interval_ms);
	err = err ?: targets_prepare(&itimer->targets, &options->target);
	if (err)
		return err;
	*ret = TAKE(recorder);
	return NULL;
}

static void await_launcher(pid_t pid)
{
	uint64_t deadline_ns = clock_monotonic_ns() + LAUNCH_TIMEOUT_NS;
	struct process_status process;
	while (!process_is_jvm(pid) && !error_discard(process_read(pid, &process)) &&
	       process.parent == getpid() && process.state != 'Z' &&
	       clock_monotonic_ns() < deadline_ns)
		usleep(10000);
}

// Pids that were given come first. Of those that a search finds, only JVMs count.
static struct pid_vec select_pids(const struct itimer *itimer)
{
	CLEANUP(vec_free) struct pid_vec found = {0};
	CLEANUP(map_clear) struct map seen = {0};
	const struct pid_vec *given = &itimer->targets.leaders;
	VEC_APPEND(&found, given->items, given->count);
	targets_search(&itimer->targets, &seen, &found);
	struct pid_vec pids = {0};
	for (size_t i = 0; i < found.count; i++) {
		pid_t pid = found.items[i];
		if (!map_insert(&seen, pid)->number++ && (i < given->count || process_is_jvm(pid)))
			VEC_PUSH(&pids, pid);
	}
	return pids;
}

// The failure of one JVM among several is only a warning.
static void warn(struct itimer *itimer, struct error *err)
{
	if (err)
		profile_warn(itimer->profile, "%s%s%s", err->message, err->hint ? "; " : "",
			     err->hint ?: "");
	error_destroy(err);
}

// Each JVM ends its recording by itself shortly after the duration, even if Smolder is killed.
static struct error *start(struct recorder *recorder)
{
	struct itimer *itimer = (struct itimer *)recorder;
	CLEANUP(vec_free) struct pid_vec pids = select_pids(itimer);
	struct error *undecided = targets_check_name(&itimer->targets);
	if (undecided)
		return undecided;
	if (!pids.count)
		return error_hint(error_create("itimer needs a JVM, and the target has none"),
				  "`smolder ps` lists the JVMs that are running");
	struct flight_options options = {
		.interval_ms = itimer->interval_ms,
		.limit_s =
			itimer->options->duration_ns / NS_PER_S + 1 + SLACK_PER_JVM_S * pids.count,
		.max_depth = itimer->options->max_depth ?: DEFAULT_DEPTH,
	};
	for (size_t i = 0; i < pids.count; i++) {
		struct recorded_jvm jvm = {0};
		await_launcher(pids.items[i]);
		struct error *err = process_read(pids.items[i], &jvm.process)
					    ?: flight_start(pids.items[i], &options, &jvm.flight);
		if (!err)
			VEC_PUSH(&itimer->jvms, jvm);
		else if (i + 1 == pids.count && !itimer->jvms.count)
			return err;
		warn(itimer, err);
	}
	return NULL;
}

static struct error *await_deadline(UNUSED struct recorder *recorder, uint64_t deadline_ns,
				    int wake_fd)
{
	uint64_t left_ns = deadline_ns - MIN(clock_monotonic_ns(), deadline_ns);
	ppoll(&(struct pollfd){wake_fd, POLLIN}, 1,
	      &(struct timespec){0, (long)MIN(left_ns, POLL_NS)}, NULL);
	return NULL;
}

static struct recorder_status status(const struct recorder *recorder)
{
	const struct itimer *itimer = (const struct itimer *)recorder;
	bool ended = itimer->jvms.count;
	VEC_FOREACH(jvm, &itimer->jvms)
		ended = ended && flight_jvm_has_exited(jvm->flight);
	return (struct recorder_status){.ended = ended};
}

static struct error *add_recording(struct profile *profile, const struct recorded_jvm *jvm)
{
	CLEANUP(free) char *data = NULL, *pid = xasprintf("%d", jvm->process.pid);
	size_t size = 0;
	CLEANUP(profile_destroy) struct profile *one = profile_create(profile->resolution_ns);
	struct error *err = flight_finish(jvm->flight, &data, &size);
	if (err)
		return err;
	err = import_memory("its recording", data, size,
			    &(struct import_options){.is_own_recording = true}, one);
	if (err && !one->samples.count && one->end_ns) {
		error_destroy(err);
		return error_hint(
			error_create("no samples: JVM %s ran no Java code, or too little", pid),
			"record for longer or under load; `sudo smolder -e wall` shows what it "
			"waits for");
	}
	if (err)
		return error_wrap(err, "JVM %s", pid);
	VEC_FOREACH(sample, &one->samples) {
		sample->labels = profile_set_label(one, sample->labels, LABEL_PID, pid);
		sample->labels =
			profile_set_label(one, sample->labels, LABEL_PROCESS, jvm->process.comm);
	}
	profile_merge(profile, one);
	return NULL;
}

static struct error *stop(struct recorder *recorder, struct profile **ret)
{
	struct itimer *itimer = (struct itimer *)recorder;
	struct profile *profile = itimer->profile;
	for (size_t i = 0; i < itimer->jvms.count; i++) {
		struct error *err = add_recording(profile, &itimer->jvms.items[i]);
		if (err && i + 1 == itimer->jvms.count && !profile->samples.count)
			return err;
		warn(itimer, err);
	}
	profile_warn(profile,
		     "itimer sees only threads that run Java code, and at most five at a time: "
		     "no native or kernel code, no GC or JIT, and no waits");
	*ret = TAKE(itimer->profile);
	return NULL;
}

const struct recorder_kind flight_recorder = {
	.provides = NEEDS_FLIGHT_RECORDER,
	.single_event = true,
	.needs_running_target = true,
	.default_duration_ns = 600 * NS_PER_S,
	.create = create,
	.destroy = destroy,
	.start = start,
	.poll = await_deadline,
	.status = status,
	.stop = stop,
};
