#include "record/recording.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/text.h"
#include "base/units.h"
#include "record/target.h"
#include "runtime/hotspot/meter.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/signalfd.h>

#define PROGRESS_NS (250 * NS_PER_MS)

void recording_clear(struct recording *recording)
{
	recorder_destroy(recording->recorder);
	busy_children_clear(&recording->children);
	launch_clear(&recording->launch);
	VEC_FREE(&recording->options.target.pids);
	free(recording->title);
	cleanup_close(&recording->signal_fd);
}

static struct error *prepare_command(struct recording *recording, char **argv)
{
	struct user user;
	bool switches = recording->timing.user || user_behind_sudo(&user);
	struct error *err =
		recording->timing.user ? user_find(recording->timing.user, &user) : NULL;
	err = err ?: launch_prepare(&recording->launch, argv, switches ? &user : NULL);
	// If another target is given, the command only sets the duration.
	if (!err && target_is_empty(&recording->options.target)) {
		VEC_PUSH(&recording->options.target.pids, recording->launch.pid);
		recording->options.target.awaits_exec = true;
		recording->title =
			xasprintf("%s (pid %d)", text_basename(argv[0]), recording->launch.pid);
	}
	return err;
}

void recording_serve_view(struct recording *recording, const struct view *view)
{
	struct capture_options *options = &recording->options;
	options->requests |= view->slower_than != NULL;
	options->pauses = view->ttsp;
	options->policies = text_equals(view->by.label ?: "", LABEL_SCHED);
	VEC_FOREACH(condition, &view->where)
		options->policies |= text_starts_with(*condition, LABEL_SCHED);
}

struct error *recording_prepare(struct recording *recording, char **command)
{
	struct target *target = &recording->options.target;
	struct error *err = command && *command ? prepare_command(recording, command) : NULL;
	if (err)
		return err;
	if (target_is_empty(target))
		return error_hint(
			error_usage("what should be profiled?"),
			"give a PID (`smolder ps` lists the JVMs), --name REGEX, --cgroup "
			"PATH, --pod NAME, -a, or -- COMMAND");
	recording->title = recording->title ?: target_describe(target);
	return NULL;
}

const char *recording_events(const struct recording *recording)
{
	unsigned by_default = recording->options.requests ? TRAIT_ALL_TIME : TRAIT_DEFAULT;
	return recording->options.events ?: event_descriptor_with(by_default)->name;
}

struct error *recording_watch_signals(struct recording *recording)
{
	sigset_t signals;
	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	sigaddset(&signals, SIGCHLD);
	// Under nohup, a hang-up must not end the recording.
	struct sigaction hang_up;
	if (sigaction(SIGHUP, NULL, &hang_up) != 0 || hang_up.sa_handler != SIG_IGN)
		sigaddset(&signals, SIGHUP);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	recording->signal_fd = signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC);
	return recording->signal_fd < 0 ? error_errno(errno, "cannot watch for signals") : NULL;
}

static void take_signals(struct recording *recording)
{
	struct launch *launch = &recording->launch;
	struct signalfd_siginfo info;
	while (read(recording->signal_fd, &info, sizeof(info)) == sizeof(info)) {
		if (info.ssi_signo == SIGCHLD)
			continue;
		recording->interrupted = true;
		// A signal from the terminal has reached the command already.
		if (launch->released && !launch->ended && info.ssi_code != SI_KERNEL)
			kill(launch->pid, (int)info.ssi_signo);
	}
	launch_reap(launch, false);
}

void recording_await_signal(struct recording *recording, int timeout_ms)
{
	poll(&(struct pollfd){recording->signal_fd, POLLIN}, 1, timeout_ms);
	take_signals(recording);
}

bool recording_is_over(const struct recording *recording)
{
	const struct recorder *recorder = recording->recorder;
	return recording->interrupted || recording->launch.ended || !recorder ||
	       recorder->kind->status(recorder).ended;
}

struct error *recording_run(struct recording *recording, uint64_t deadline_ns)
{
	struct recorder *recorder = recording->recorder;
	struct error *err = recorder->kind->poll(recorder, deadline_ns, recording->signal_fd);
	take_signals(recording);
	return err;
}

// A `length_ns` of 0 is no limit.
static struct error *run_for(struct recording *recording, bool delaying, uint64_t length_ns)
{
	const struct recorder *recorder = recording->recorder;
	uint64_t since_ns = clock_monotonic_ns();
	uint64_t deadline_ns = length_ns ? since_ns + length_ns : UINT64_MAX;
	struct error *err = NULL;
	for (uint64_t now_ns = since_ns;
	     !err && now_ns < deadline_ns && !recording_is_over(recording);
	     now_ns = clock_monotonic_ns()) {
		uint64_t until_ns = deadline_ns;
		if (recording->show_progress) {
			recording->show_progress(&(struct recording_progress){
				.delaying = delaying,
				.counts_samples = recorder->kind->close_window != NULL,
				.samples = recorder->kind->status(recorder).samples,
				.elapsed_ns = now_ns - since_ns,
				.left_ns = length_ns ? deadline_ns - now_ns : UINT64_MAX,
			});
			until_ns = MIN(deadline_ns, now_ns + PROGRESS_NS);
		}
		err = recording_run(recording, until_ns);
	}
	if (recording->show_progress)
		recording->show_progress(NULL);
	return err;
}

static struct error *create_recorder(struct recording *recording)
{
	const struct recorder_kind *kind = NULL;
	struct error *err =
		recorder_choose(recording->options.events, recording->needs_windows, &kind);
	if (err)
		return err;
	recording->timing.duration_ns = recording->timing.duration_ns ?: kind->default_duration_ns;
	recording->options.duration_ns = recording->timing.duration_ns;
	recording->options.is_one_window = !recording->needs_windows;
	return kind->create(&recording->options, &recording->recorder);
}

static struct error *release_command(struct recording *recording)
{
	return recording->launch.pid ? launch_release(&recording->launch) : NULL;
}

static struct error *await_delay(struct recording *recording)
{
	if (!recording->timing.delay_ns)
		return NULL;
	struct error *err = run_for(recording, true, recording->timing.delay_ns);
	if (!err && recording_is_over(recording))
		return error_hint(error_create("the recording ended before --delay was over"),
				  "shorten --delay");
	return err;
}

// The count is known only if the target is one running JVM that shares its performance counters.
static struct collection_count count_collections(const struct target *target)
{
	struct collection_count result = {0};
	if (target->pids.count != 1 || target->awaits_exec)
		return result;
	struct meter *meter = meter_create(target->pids.items[0]);
	struct meter_counters counters;
	result.known = meter_read_counters(meter, &counters) && *counters.collectors[0].name;
	for (int i = 0; result.known && i < METER_COLLECTORS; i++)
		result.count += counters.collectors[i].count;
	meter_destroy(meter);
	return result;
}

static struct error *start_sampling(struct recording *recording)
{
	const char *events = recording_events(recording);
	CLEANUP(free) char *first = xstrndup(events, strcspn(events, "@,"));
	if (event_descriptor_parse(first)->traits & TRAIT_HELD)
		recording->collections = count_collections(&recording->options.target);
	busy_children_watch(&recording->children, &recording->options.target);
	return recording->recorder->kind->start(recording->recorder);
}

struct error *recording_start(struct recording *recording)
{
	struct error *err = recording_watch_signals(recording) ?: create_recorder(recording);
	if (err)
		return err;
	// Where it can, sampling starts first, so that it covers the command's first moment.
	if (!recording->timing.delay_ns && !recording->recorder->kind->needs_running_target)
		return start_sampling(recording) ?: release_command(recording);
	err = release_command(recording) ?: await_delay(recording);
	return err ?: start_sampling(recording);
}

struct error *recording_run_to_end(struct recording *recording)
{
	return run_for(recording, false, recording->timing.duration_ns);
}

struct profile *recording_close_window(struct recording *recording)
{
	return recording->recorder->kind->close_window(recording->recorder);
}

struct error *recording_stop(struct recording *recording, struct profile **ret)
{
	CLEANUP(recorder_destroy) struct recorder *recorder = TAKE(recording->recorder);
	return recorder->kind->stop(recorder, ret);
}

static bool saw_no_collection(const struct recording *recording)
{
	if (!recording->collections.known)
		return false;
	struct collection_count now = count_collections(&recording->options.target);
	return now.known && now.count == recording->collections.count;
}

static struct error *explain_no_samples(const struct recording *recording,
					const struct profile *profile)
{
	const struct event *event = &profile->events.items[0];
	struct quantity_text window = duration_format(profile->end_ns - profile->start_ns);
	if (saw_no_collection(recording))
		return error_hint(
			error_create("no samples: no garbage collection ran in %s during %s, and "
				     "only a collection shows which objects are alive",
				     recording->title, window.text),
			"run `jcmd %d GC.run` just before the recording ends, which pauses the "
			"JVM, or record until the JVM collects by itself",
			recording->options.target.pids.items[0]);
	if (event_is_held(profile, event))
		return error_hint(
			error_create("no samples: none of the allocations that were sampled in %s "
				     "during %s is known to be still in use",
				     recording->title, window.text),
			"to find a slow leak, record for longer%s",
			event_has(event, TRAIT_HELD)
				? "; an object counts only after it has survived a garbage "
				  "collection, so run `jcmd PID GC.run` just before the recording "
				  "ends"
				: "");
	if (!event_has(event, TRAIT_CPU_CLOCK))
		return error_hint(error_create("no samples: %s had no '%s' event in %s",
					       recording->title, event->name, window.text),
				  "record for longer, under load, or with a smaller -i");
	return error_hint(error_create("no samples: %s never ran in %s, or for less than %s",
				       recording->title, window.text,
				       duration_format(event->period).text),
			  "`-e wall` shows what it waits for; a smaller -i catches brief runs");
}

struct error *recording_explain_no_samples(const struct recording *recording,
					   const struct profile *profile)
{
	struct error *err = explain_no_samples(recording, profile);
	struct error *children = busy_children_check(&recording->children);
	if (!children)
		return err;
	children = error_wrap(children, "%s", err->message);
	error_destroy(err);
	return children;
}

void recording_await_command(struct recording *recording)
{
	if (!recording->launch.released)
		return;
	recorder_destroy(TAKE(recording->recorder));
	take_signals(recording);
	while (!recording->launch.ended)
		recording_await_signal(recording, -1);
}
