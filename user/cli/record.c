#include "base/alloc.h"
#include "base/clock.h"
#include "base/escape.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/capture_options.h"
#include "cli/command.h"
#include "cli/launch.h"
#include "cli/output.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>

#define PROGRESS_NS (250 * NS_PER_MS)

struct timing {
	uint64_t duration_ns; // or 0
	uint64_t delay_ns;
	const char *user;
};

static struct error *set_timing(void *state, const char *name, const char *value)
{
	struct timing *timing = state;
	if (text_equals(name, "user")) {
		timing->user = value;
		return NULL;
	}
	bool is_delay = text_equals(name, "delay");
	struct error *err = duration_parse(value, NS_PER_S,
					   is_delay ? &timing->delay_ns : &timing->duration_ns);
	if (!err && !is_delay && !timing->duration_ns)
		err = error_hint(error_usage("it is zero"), "leave it out to record until Ctrl-C");
	return err ? error_wrap(err, "bad --%s", name) : NULL;
}

static const struct option_group timing_options = {
	"Timing",
	(const struct option_spec[]){
		{"duration", 'd', "DURATION",
		 "how long to record: 30, 500ms, 5m\n(default: until Ctrl-C or the target's exit)"},
		{"delay", 0, "DURATION", "wait this long first, to let a JVM warm up"},
		{"user", 0, "USER", "run COMMAND as this user (default: who called sudo)"},
		{0},
	},
	set_timing,
};

struct recording {
	struct capture_options options;
	struct timing timing;
	struct outputs outputs;
	struct view view;
	struct launch launch;
	char *title;
	struct capture *capture;
	int signal_fd;
	bool interrupted;
};

static void cleanup_recording_clear(struct recording *recording)
{
	capture_destroy(recording->capture);
	launch_clear(&recording->launch);
	cleanup_capture_options_clear(&recording->options);
	outputs_clear(&recording->outputs);
	view_clear(&recording->view);
	free(recording->title);
	cleanup_close(&recording->signal_fd);
}

static struct error *watch_signals(struct recording *recording)
{
	sigset_t signals;
	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	sigaddset(&signals, SIGCHLD);
	// Under nohup a hang-up is not meant for us.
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
		// What the terminal sends has reached the command already.
		if (launch->released && !launch->ended && info.ssi_code != SI_KERNEL)
			kill(launch->pid, (int)info.ssi_signo);
	}
	launch_reap(launch, false);
}

static bool is_over(const struct recording *recording)
{
	return recording->interrupted || recording->launch.ended ||
	       capture_status(recording->capture).ended;
}

static void show_progress(const struct recording *recording, const char *activity,
			  uint64_t since_ns, uint64_t deadline_ns)
{
	uint64_t now_ns = clock_monotonic_ns();
	fprintf(stderr, "\r\033[K%s: %s samples, ", activity,
		count_format(capture_status(recording->capture).samples).text);
	if (deadline_ns == UINT64_MAX)
		fprintf(stderr, "%llu s. Ctrl-C ends it.", (now_ns - since_ns) / NS_PER_S);
	else
		fprintf(stderr, "%llu s left. Ctrl-C ends it early.",
			(deadline_ns - MIN(now_ns, deadline_ns) + NS_PER_S - 1) / NS_PER_S);
}

// `length_ns` 0 is for ever.
static struct error *run_for(struct recording *recording, const char *activity, uint64_t length_ns)
{
	// A command's own output would run into the progress line.
	bool shows_progress = isatty(STDERR_FILENO) && !recording->launch.pid;
	uint64_t since_ns = clock_monotonic_ns();
	uint64_t deadline_ns = length_ns ? since_ns + length_ns : UINT64_MAX;
	struct error *err = NULL;
	for (uint64_t now_ns = since_ns; !err && now_ns < deadline_ns && !is_over(recording);
	     now_ns = clock_monotonic_ns()) {
		if (shows_progress)
			show_progress(recording, activity, since_ns, deadline_ns);
		err = capture_run(recording->capture,
				  shows_progress ? MIN(deadline_ns, now_ns + PROGRESS_NS)
						 : deadline_ns,
				  recording->signal_fd);
		take_signals(recording);
	}
	if (shows_progress)
		fputs("\r\033[K", stderr);
	return err;
}

static struct error *sample(struct recording *recording)
{
	const struct timing *timing = &recording->timing;
	struct error *err = timing->delay_ns ? NULL : capture_start(recording->capture);
	if (!err && recording->launch.pid)
		err = launch_release(&recording->launch);
	if (!err && timing->delay_ns) {
		err = run_for(recording, "Waiting", timing->delay_ns);
		if (!err && is_over(recording))
			err = error_hint(
				error_create("the recording ended before --delay was over"),
				"shorten --delay");
		err = err ?: capture_start(recording->capture);
	}
	if (err)
		return err;
	// Scripts can wait for this line.
	fprintf(stderr, "Recording %s of ", recording->options.events ?: "cpu");
	escape_terminal(stderr, recording->title);
	fputc('\n', stderr);
	return run_for(recording, "Recording", timing->duration_ns);
}

static struct error *explain_no_samples(const struct recording *recording,
					const struct profile *profile)
{
	const struct event *event = &profile->events.items[0];
	struct quantity_text window = duration_format(profile->end_ns - profile->start_ns);
	if (!text_equals(event->name, "cpu"))
		return error_hint(error_create("no samples: %s had no '%s' event in %s",
					       recording->title, event->name, window.text),
				  "record for longer, under load, or with a smaller -i");
	return error_hint(error_create("no samples: %s never ran in %s, or for less than %s",
				       recording->title, window.text,
				       duration_format(event->period).text),
			  "`-e wall` shows what it waits for; a smaller -i catches brief runs");
}

static struct error *write_profile(struct recording *recording)
{
	CLEANUP(profile_destroy) struct profile *profile = capture_finish(recording->capture);
	capture_destroy(TAKE(recording->capture));
	profile_set_property(profile, PROPERTY_PROCESS, recording->title);
	if (profile->samples.count)
		return outputs_write(&recording->outputs, profile, &recording->view);
	output_warnings(profile);
	struct error *err = explain_no_samples(recording, profile);
	if (!recording->launch.pid)
		return err;
	// The command's own status counts for more than its being too brief to sample.
	error_print(err, "warning", stderr);
	error_destroy(err);
	return NULL;
}

static struct error *prepare_command(struct recording *recording, char **argv)
{
	struct user user;
	bool switches = recording->timing.user || user_behind_sudo(&user);
	struct error *err =
		recording->timing.user ? user_find(recording->timing.user, &user) : NULL;
	err = err ?: launch_prepare(&recording->launch, argv, switches ? &user : NULL);
	// Beside another TARGET, a command only sets the duration.
	if (!err && target_is_empty(&recording->options.target)) {
		VEC_PUSH(&recording->options.target.pids, recording->launch.pid);
		recording->title =
			xasprintf("%s (pid %d)", text_basename(argv[0]), recording->launch.pid);
	}
	return err;
}

static struct error *prepare(struct recording *recording, const struct arguments *arguments)
{
	struct capture_options *options = &recording->options;
	struct target *target = &options->target;
	char **command = arguments->after_dashes && *arguments->after_dashes
				 ? arguments->after_dashes
				 : NULL;
	struct error *err = target_add_operands(target, &arguments->operands);
	if (!err && command)
		err = prepare_command(recording, command);
	if (err)
		return err;
	if (target_is_empty(target))
		return error_hint(
			error_usage("what should be profiled?"),
			"give a PID (`smolder ps` lists the JVMs), --name REGEX, --cgroup "
			"PATH, -a, or -- COMMAND");
	recording->title = recording->title ?: target_describe(target);
	err = outputs_prepare(&recording->outputs,
			      target->pids.count ? target->pids.items[0] : getpid());
	if (err)
		return err;
	options->lines = recording->view.lines;
	options->resolution_ns = outputs_resolution_ns(&recording->outputs, &recording->view);
	return watch_signals(recording) ?: capture_create(options, &recording->capture);
}

static void wait_for_command(struct recording *recording)
{
	for (take_signals(recording); !recording->launch.ended; take_signals(recording))
		poll(&(struct pollfd){recording->signal_fd, POLLIN}, 1, -1);
}

static struct error *run(int argc, char **argv, int *status)
{
	CLEANUP(recording_clear) struct recording recording = {.signal_fd = -1};
	CLEANUP(arguments_clear) struct arguments arguments = {0};
	void *states[] = {&recording.options, &recording.options, &recording.timing,
			  &recording.outputs, &recording.view};
	struct error *err = command_parse(&record_command, states, argc, argv, &arguments);
	err = err ?: prepare(&recording, &arguments);
	err = err ?: sample(&recording);

	err = err ?: write_profile(&recording);

	if (recording.launch.released) {
		capture_destroy(TAKE(recording.capture));
		fflush(stdout);
		wait_for_command(&recording);
	}
	if (recording.launch.pid && !(err && err->usage))
		*status = err && !recording.launch.failed ? EXIT_WRAPPER_FAILED
							  : recording.launch.status;
	return err;
}

const struct command record_command = {
	.name = "record",
	.summary = "profile once; the verb is optional",
	.usage = "[options] PID... | --name REGEX | --cgroup PATH | -a | -- COMMAND...",
	.description =
		"Samples the target, with the threads and children that it starts, and writes a\n"
		"profile. By default the target is not stopped, signalled or written to.\n"
		"A COMMAND beside another target only sets the duration.\n",
	.examples = "  sudo smolder -d 10 4711                        the hottest methods\n"
		    "  sudo smolder -d 30 -f cpu.html 4711            a flame graph\n"
		    "  sudo smolder -e wall -d 10 --name Shop         why is it slow?\n"
		    "  sudo smolder -e offcpu -f waits.svg -- java Shop\n"
		    "  sudo smolder -F 99 -a -f host.pb.gz -- sleep 30\n",
	.groups = {&target_option_group, &capture_option_group, &timing_options, &output_options,
		   &view_options},
	.run = run,
};
