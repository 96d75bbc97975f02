#include "cli/recording_options.h"

#include "base/clock.h"
#include "base/units.h"
#include "cli/command.h"
#include "cli/output.h"

const struct option_group timing_option_group = {
	"Timing",
	(const struct option_spec[]){
		{"duration", 'd', "DURATION",
		 "how long to record, such as 30, 500ms or 5m (default: until\n"
		 "Ctrl-C, or until the target exits)",
		 FILLS_DURATION(struct timing, duration_ns), .bare_ns = NS_PER_S, .min = 1,
		 .out_of_range = "it is zero", .range_hint = "leave it out to record until Ctrl-C"},
		{"delay", 0, "DURATION", "wait this long before starting, to let a JVM warm up",
		 FILLS_DURATION(struct timing, delay_ns), .bare_ns = NS_PER_S},
		{"user", 0, "USER", "run COMMAND as this user (default: the user who called sudo)",
		 FILLS_STRING(struct timing, user)},
		{0},
	},
};

static void print_progress(const struct recording_progress *progress)
{
	fputs(progress->delaying ? "Waiting: " : "Recording: ", stderr);
	if (progress->counts_samples)
		fprintf(stderr, "%s samples, ", count_format(progress->samples).text);
	if (progress->left_ns == UINT64_MAX)
		fprintf(stderr, "%llu s. Ctrl-C ends it.", progress->elapsed_ns / NS_PER_S);
	else
		fprintf(stderr, "%llu s left. Ctrl-C ends it early.",
			(progress->left_ns + NS_PER_S - 1) / NS_PER_S);
}

static void show_progress(const struct recording_progress *progress)
{
	fputs("\r\033[K", stderr);
	if (progress)
		print_progress(progress);
	fflush(stderr);
}

// --user is easily mistaken for perf's --uid, which selects the processes of a user.
static void warn_of_unused_user(void)
{
	CLEANUP(error_destroy)
	struct error *warning = error_hint(
		error_create("--user does not select processes; it only says who runs a COMMAND"),
		"for one user's processes, write `-u USER`");
	output_warning(warning);
}

struct error *recording_take_arguments(struct recording *recording,
				       const struct arguments *arguments, const struct view *view)
{
	recording_serve_view(recording, view);
	struct error *err =
		target_complete(&recording->options.target, &arguments->operands, &view->where);
	err = err ?: recording_prepare(recording, arguments->after_dashes);
	if (!err && recording->timing.user && !recording->launch.pid)
		warn_of_unused_user();
	// A command's own output would run into the progress line.
	if (isatty(STDERR_FILENO) && !recording->launch.pid)
		recording->show_progress = show_progress;
	return err;
}

void recording_end(struct recording *recording, const struct error *err, int *status)
{
	const struct launch *launch = &recording->launch;
	if (launch->released)
		fflush(stdout);
	recording_await_command(recording);
	if (launch->pid && !(err && err->usage))
		*status = err && !launch->failed ? EXIT_WRAPPER_FAILED : launch->status;
}
