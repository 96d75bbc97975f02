// Defines the recorder for levels, which it reads once, at the end. It hands any other events to a
// recorder of their own kind, which then decides when the recording is over.
#include "base/alloc.h"
#include "base/clock.h"
#include "capture/process/targets.h"
#include "record/levels.h"
#include "record/recorder.h"
#include "runtime/hotspot/detect.h"

#include <poll.h>

#define POLL_NS (100 * NS_PER_MS)

struct level_state {
	struct recorder recorder;
	struct capture_options options; // with the other events only
	char *other_events;
	struct recorder *others; // or NULL
	struct level_plan plan;
	struct targets targets;
	bool started;
};

static void destroy(struct recorder *recorder)
{
	struct level_state *state = (struct level_state *)recorder;
	recorder_destroy(state->others);
	targets_clear(&state->targets);
	free(state->other_events);
	free(state);
}

// These options are about samples, so they would do nothing.
static struct error *check_levels_alone(const struct capture_options *options)
{
	const char *option = options->interval			   ? "-i"
			     : options->frequency		   ? "-F"
			     : options->wakers			   ? "--wakers"
			     : options->pauses			   ? "--ttsp"
			     : options->runtime.context_keys.count ? "--context"
								   : NULL;
	if (!option)
		return NULL;
	return error_hint(error_usage("%s is read once and takes no samples, so %s does not apply",
				      options->events, option),
			  "leave it out, or add an event that is sampled: -e wall,%s",
			  options->events);
}

static struct error *create_others(struct level_state *state)
{
	const struct recorder_kind *kind = NULL;
	state->options.events = state->other_events;
	return recorder_choose(state->other_events, false, &kind)
		       ?: kind->create(&state->options, &state->others);
}

static struct error *create(const struct capture_options *options, struct recorder **ret)
{
	struct level_state *state = xcalloc(1, sizeof(*state));
	*state = (struct level_state){{&level_recorder}, *options};
	CLEANUP(recorder_destroy) struct recorder *recorder = &state->recorder;
	struct error *err =
		levels_split_events(options->events, false, &state->plan, &state->other_events);
	if (!err && options->target.awaits_exec && !options->duration_ns)
		err = error_hint(error_usage("memory can be read only while the command runs"),
				 "say when to read it, as in `-d 30`");
	err = err ?: targets_prepare(&state->targets, &options->target);
	if (!err)
		err = state->other_events || options->requests ? create_others(state)
							       : check_levels_alone(options);
	if (err)
		return err;
	*ret = TAKE(recorder);
	return NULL;
}

static struct error *start(struct recorder *recorder)
{
	struct level_state *state = (struct level_state *)recorder;
	state->started = true;
	return state->others ? state->others->kind->start(state->others) : NULL;
}

static struct error *await_deadline(struct recorder *recorder, uint64_t deadline_ns, int wake_fd)
{
	struct recorder *others = ((struct level_state *)recorder)->others;
	if (others)
		return others->kind->poll(others, deadline_ns, wake_fd);
	uint64_t left_ns = deadline_ns - MIN(clock_monotonic_ns(), deadline_ns);
	ppoll(&(struct pollfd){wake_fd, POLLIN}, 1,
	      &(struct timespec){0, (long)MIN(left_ns, POLL_NS)}, NULL);
	return NULL;
}

static bool targets_have_gone(const struct targets *targets)
{
	struct process_status process;
	VEC_FOREACH(pid, &targets->leaders)
		if (!error_discard(process_read(*pid, &process)))
			return false;
	return !targets_can_grow(targets);
}

static struct recorder_status status(const struct recorder *recorder)
{
	const struct level_state *state = (const struct level_state *)recorder;
	if (state->others)
		return state->others->kind->status(state->others);
	bool at_once = state->started && !state->options.duration_ns;
	return (struct recorder_status){.ended = at_once || targets_have_gone(&state->targets)};
}

// A pid that was given must have every level. Among the processes that a search finds, only JVMs
// must.
static struct error *read_process(const struct level_state *state, pid_t pid, bool given,
				  struct profile *profile)
{
	struct level_request request = {pid, state->plan.levels, .time_ns = profile->end_ns};
	struct process_status process;
	struct error *err = process_read(pid, &process);
	if (given && err)
		return error_hint(error_wrap(err, "memory is read at the end of the recording"),
				  "end the recording before the process does, with a shorter -d");
	if (error_discard(err) || (!given && (process.kernel_thread || process.state == 'Z')))
		return NULL;
	if (!given && !process_is_jvm(pid))
		request.events = levels_of_any_process(request.events);
	CLEANUP(free) char *number = xasprintf("%d", pid);
	request.labels = profile_set_label(profile, 0, LABEL_PID, number);
	request.labels = profile_set_label(profile, request.labels, LABEL_PROCESS, process.comm);
	return levels_read(&request, NULL, profile);
}

// The failure of one process among several is only a warning.
static struct error *read_targets(const struct level_state *state, struct profile *profile)
{
	CLEANUP(vec_free) struct pid_vec pids = {0};
	CLEANUP(map_clear) struct map seen = {0};
	const struct pid_vec *given = &state->targets.leaders;
	VEC_APPEND(&pids, given->items, given->count);
	targets_search(&state->targets, &seen, &pids);
	if (!pids.count)
		return targets_explain_none(&state->targets);
	size_t before = profile->samples.count;
	struct error *last = NULL;
	for (size_t i = 0; i < pids.count; i++) {
		if (map_insert(&seen, pids.items[i])->number++)
			continue;
		struct error *err = read_process(state, pids.items[i], i < given->count, profile);
		if (err) {
			profile_warn_of(profile, last);
			last = err;
		}
	}
	if (profile->samples.count > before) {
		profile_warn_of(profile, last);
		return NULL;
	}
	return last
		       ?: error_hint(error_create("the target has no JVM whose heap could be read"),
				     "`smolder ps` lists the JVMs that are running");
}

static struct error *stop(struct recorder *recorder, struct profile **ret)
{
	struct level_state *state = (struct level_state *)recorder;
	CLEANUP(profile_destroy) struct profile *profile = NULL;
	struct error *err = NULL;
	if (state->others) {
		// The other recorder stops first, so that its memory is freed and its probes do not
		// outlast the duration.
		CLEANUP(recorder_destroy) struct recorder *others = TAKE(state->others);
		err = others->kind->stop(others, &profile);
	} else {
		profile = profile_create(state->options.resolution_ns);
		profile->start_ns = profile->end_ns = clock_unix_ns();
	}
	if (err)
		return err;
	err = read_targets(state, profile);
	if (err && !profile->samples.count)
		return err;
	profile_warn_of(profile, err);
	*ret = TAKE(profile);
	return NULL;
}

const struct recorder_kind level_recorder = {
	.provides = NEEDS_READER,
	.takes_others = true,
	.create = create,
	.destroy = destroy,
	.start = start,
	.poll = await_deadline,
	.status = status,
	.stop = stop,
};
