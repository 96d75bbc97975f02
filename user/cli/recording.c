#include "cli/recording.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/command.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>

#define PROGRESS_NS (250 * NS_PER_MS)

const struct option_group timing_option_group = {
	"Timing",
	(const struct option_spec[]){
		{"duration", 'd', "DURATION",
		 "how long to record: 30, 500ms, 5m\n(default: until Ctrl-C or the target's exit)",
		 FILLS_DURATION(struct timing, duration_ns), .bare_ns = NS_PER_S, .min = 1,
		 .out_of_range = "it is zero", .range_hint = "leave it out to record until Ctrl-C"},
		{"delay", 0, "DURATION", "wait this long first, to let a JVM warm up",
		 FILLS_DURATION(struct timing, delay_ns), .bare_ns = NS_PER_S},
		{"user", 0, "USER", "run COMMAND as this user (default: who called sudo)",
		 FILLS_STRING(struct timing, user)},
		{0},
	},
};

void recording_clear(struct recording *recording)
{
	capture_destroy(recording->capture);
	itimer_destroy(recording->itimer);
	launch_clear(&recording->launch);
	cleanup_capture_options_clear(&recording->options);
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
	// Beside another TARGET, a command only sets the duration.
	if (!err && target_is_empty(&recording->options.target)) {
		VEC_PUSH(&recording->options.target.pids, recording->launch.pid);
		recording->options.target.awaits_exec = true;
		recording->title =
			xasprintf("%s (pid %d)", text_basename(argv[0]), recording->launch.pid);
	}
	return err;
}

struct error *recording_aim(struct recording *recording, const struct arguments *arguments)
{
	struct target *target = &recording->options.target;
	struct error *err = target_add_operands(target, &arguments->operands);
	if (!err && arguments->after_dashes && *arguments->after_dashes)
		err = prepare_command(recording, arguments->after_dashes);
	if (err)
		return err;
	if (target_is_empty(target))
		return error_hint(
			error_usage("what should be profiled?"),
			"give a PID (`smolder ps` lists the JVMs), --name REGEX, --cgroup "
			"PATH, -a, or -- COMMAND");
	recording->title = recording->title ?: target_describe(target);
	return NULL;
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

void recording_take_signals(struct recording *recording)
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

bool recording_is_over(const struct recording *recording)
{
	return recording->interrupted || recording->launch.ended ||
	       (recording->itimer ? itimer_has_ended(recording->itimer)
				  : capture_status(recording->capture).ended);
}

struct error *recording_run(struct recording *recording, uint64_t deadline_ns)
{
	struct error *err = NULL;
	if (recording->itimer)
		itimer_wait(deadline_ns, recording->signal_fd);
	else
		err = capture_run(recording->capture, deadline_ns, recording->signal_fd);
	recording_take_signals(recording);
	return err;
}

static void show_progress(const struct recording *recording, const char *activity,
			  uint64_t since_ns, uint64_t deadline_ns)
{
	uint64_t now_ns = clock_monotonic_ns();
	fprintf(stderr, "\r\033[K%s: ", activity);
	if (recording->capture)
		fprintf(stderr, "%s samples, ",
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
	for (uint64_t now_ns = since_ns;
	     !err && now_ns < deadline_ns && !recording_is_over(recording);
	     now_ns = clock_monotonic_ns()) {
		if (shows_progress)
			show_progress(recording, activity, since_ns, deadline_ns);
		err = recording_run(recording, shows_progress
						       ? MIN(deadline_ns, now_ns + PROGRESS_NS)
						       : deadline_ns);
	}
	if (shows_progress)
		fputs("\r\033[K", stderr);
	return err;
}

// Flight Recorder can start only once the COMMAND runs, and always has a limit.
static struct error *start_itimer(struct recording *recording)
{
	struct timing *timing = &recording->timing;
	timing->duration_ns = timing->duration_ns ?: ITIMER_DEFAULT_LIMIT_NS;
	return itimer_start(recording->itimer, timing->duration_ns);
}

struct error *recording_start(struct recording *recording)
{
	uint64_t delay_ns = recording->timing.delay_ns;
	recording->options.duration_ns = recording->timing.duration_ns;
	struct error *err = watch_signals(recording);
	if (recording->allows_itimer && itimer_is_wanted(&recording->options))
		err = err ?: itimer_create(&recording->options, &recording->itimer);
	else
		err = err ?: capture_create(&recording->options, &recording->capture);
	if (!err && !delay_ns && recording->capture)
		err = capture_start(recording->capture);
	if (!err && recording->launch.pid)
		err = launch_release(&recording->launch);
	if (err || (!delay_ns && recording->capture))
		return err;
	err = delay_ns ? run_for(recording, "Waiting", delay_ns) : NULL;
	if (!err && delay_ns && recording_is_over(recording))
		return error_hint(error_create("the recording ended before --delay was over"),
				  "shorten --delay");
	return err
		       ?: recording->itimer ? start_itimer(recording)
					    : capture_start(recording->capture);
}

struct error *recording_run_to_end(struct recording *recording)
{
	return run_for(recording, "Recording", recording->timing.duration_ns);
}

struct error *recording_finish(struct recording *recording, struct profile **ret)
{
	CLEANUP(capture_destroy) struct capture *capture = TAKE(recording->capture);
	CLEANUP(itimer_destroy) struct itimer *itimer = TAKE(recording->itimer);
	if (itimer)
		return itimer_finish(itimer, ret);
	*ret = capture_finish(capture);
	return NULL;
}

void recording_end(struct recording *recording, const struct error *err, int *status)
{
	struct launch *launch = &recording->launch;
	if (launch->released) {
		capture_destroy(TAKE(recording->capture));
		itimer_destroy(TAKE(recording->itimer));
		fflush(stdout);
		for (recording_take_signals(recording); !launch->ended;
		     recording_take_signals(recording))
			poll(&(struct pollfd){recording->signal_fd, POLLIN}, 1, -1);
	}
	if (launch->pid && !(err && err->usage))
		*status = err && !launch->failed ? EXIT_WRAPPER_FAILED : launch->status;
}
