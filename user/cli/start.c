// The commands `start` and `resume`, which differ only in what becomes of an earlier profile.
#include "background/service.h"
#include "base/clock.h"
#include "base/escape.h"
#include "base/text.h"
#include "cli/capture_options.h"
#include "cli/command.h"
#include "cli/memory_flags.h"
#include "cli/output.h"

#define MIN_LIMIT_BYTES (1 << 20)

struct start {
	struct background_plan plan;
	struct recording recording;
	struct memory_flags memory;
	struct outputs outputs;
	struct view view;
};

static void cleanup_start_clear(struct start *start)
{
	VEC_FREE(&start->plan.view);
	recording_clear(&start->recording);
	VEC_FREE(&start->recording.options.runtime.context_keys);
	cleanup_memory_flags_clear(&start->memory);
	outputs_clear(&start->outputs);
	view_clear(&start->view);
}

static struct error *parse_timeout(void *state, const char *value)
{
	struct error *err = schedule_parse(value, &((struct background_plan *)state)->timeout);
	return err ? error_wrap(err, "bad --timeout") : NULL;
}

static struct error *parse_loop(void *state, const char *value)
{
	struct error *err = schedule_parse(value, &((struct background_plan *)state)->loop);
	return err ? error_wrap(err, "bad --loop") : NULL;
}

static const struct option_group background_options = {
	"Background",
	(const struct option_spec[]){
		{"timeout", 'd', "TIME", "stop after this long (30, 5m, 2h), or at HH:MM[:SS]",
		 .parse = parse_timeout},
		{"loop", 0, "TIME",
		 "write the files of -f and start a new profile, this often or\n"
		 "each day at HH:MM[:SS]. In a file's name, %n is a counter,\n"
		 "%n{MAX} is a counter that wraps around at MAX, and %{NAME}\n"
		 "is an environment variable",
		 .parse = parse_loop},
		{"memlimit", 0, "SIZE",
		 "the most memory that the profile may use (default 128m). At\n"
		 "the limit, Smolder rounds and then drops the times of\n"
		 "samples, and finally merges the rarest stacks",
		 FILLS_SIZE(struct background_plan, limit_bytes), .min = MIN_LIMIT_BYTES,
		 .out_of_range = "it must be at least 1m"},
		{"keep", 0, "DURATION",
		 "how long to keep the profile in memory after the recording\n"
		 "has ended (default 1h)",
		 FILLS_DURATION(struct background_plan, keep_ns), .bare_ns = NS_PER_S},
		{0},
	},
};

static void remember_view_option(void *context, const struct option_spec *option, const char *value)
{
	struct byte_vec *view = context;
	const struct option_spec *known = view_options.options;
	while (known->name && known != option)
		known++;
	if (!known->name)
		return;
	VEC_APPEND(view, option->name, strlen(option->name));
	if (value) {
		VEC_PUSH(view, '=');
		VEC_APPEND(view, value, strlen(value));
	}
	VEC_PUSH(view, '\0');
}

static struct error *write_files(void *context, const struct profile *profile, uint32_t sequence,
				 char **ret_paths)
{
	struct start *start = context;
	struct outputs *outputs = &start->outputs;
	outputs->names.sequence = sequence;
	outputs->names.unix_ns = profile->start_ns;
	struct error *err = outputs_prepare(outputs, start->recording.options.target.pids.items[0]);
	err = err ?: outputs_write(outputs, profile, &start->view);
	CLEANUP(vec_free) struct string_vec paths = {0};
	VEC_FOREACH(output, &outputs->prepared)
		VEC_PUSH(&paths, output->path);
	*ret_paths = err ? NULL : text_join(paths.items, paths.count, ", ");
	return err;
}

static struct error *prepare_files(struct start *start, pid_t pid)
{
	struct outputs *outputs = &start->outputs;
	if (!outputs->paths.count && !outputs->format_name)
		return NULL;
	outputs->names.has_all_patterns = true;
	struct error *err = outputs->paths.count ? outputs_prepare(outputs, pid) : NULL;
	bool are_files = outputs->paths.count;
	VEC_FOREACH(output, &outputs->prepared)
		are_files &= output->path && !text_starts_with(output->path, "/dev/");
	if (!err && !are_files)
		return error_hint(error_usage("a background recording can write only to files"),
				  "name one with -f, or give -o to `smolder stop`");
	start->plan.files = (struct file_writer){write_files, start};
	return err ?: outputs_check_view(outputs, &start->view);
}

static void announce(const struct recording *recording, bool resumed)
{
	fprintf(stderr, "Profiling %s: %s of ", resumed ? "resumed" : "started",
		recording_events(recording));
	escape_terminal(stderr, recording->title);
	fprintf(stderr, ". `smolder stop %d` ends it.\n", recording->options.target.pids.items[0]);
}

static struct error *run(const struct command *command, int argc, char **argv, int *status)
{
	CLEANUP(start_clear)
	struct start start = {.plan = {.limit_bytes = 128 << 20,
				       .keep_ns = 3600 * NS_PER_S,
				       .resumes = command == &resume_command,
				       .announce = announce},
			      .recording = RECORDING_INIT};
	struct capture_options *options = &start.recording.options;
	CLEANUP(arguments_clear) struct arguments arguments = {0};
	CLEANUP(arguments_clear) struct arguments again = {0};
	void *states[] = {&start.plan, options, &start.memory, &start.outputs, &start.view};
	pid_t pid = 0;
	struct error *err = command_parse(command, states, argc, argv, &arguments);
	err = err ?: memory_flags_apply(&start.memory, &arguments.operands, options);
	if (!err && (arguments.operands.count != 1 || arguments.after_dashes))
		err = error_hint(error_usage("a background recording needs one pid"),
				 "`smolder ps` lists the JVMs; `smolder agent` records many "
				 "processes all the time");
	err = err ?: optional_pid_operand(&arguments, &pid) ?: prepare_files(&start, pid);
	err = err
		      ?: options_scan(command->groups, argc, argv, remember_view_option,
				      &start.plan.view, &again);
	if (err)
		return err;
	VEC_PUSH(&options->target.pids, pid);
	options->lines = start.view.lines;
	options->runtime_lines = true; // a dump may be for the viewer
	recording_serve_view(&start.recording, &start.view);
	return recording_prepare(&start.recording, NULL)
		       ?: background_start(&start.recording, &start.plan, status);
}

static struct error *run_start(int argc, char **argv, int *status)
{
	return run(&start_command, argc, argv, status);
}

static struct error *run_resume(int argc, char **argv, int *status)
{
	return run(&resume_command, argc, argv, status);
}

#define START_OPTION_GROUPS \
	&background_options, &capture_option_group, &memory_option_group, &output_options, \
		&view_options

const struct command start_command = {
	.name = "start",
	.summary = "record in the background, until `stop`",
	.usage = "[options] PID",
	.description =
		"Starts a recording in the background, and returns. `dump` and `stop` write its\n"
		"profile, even after the target has exited. The files that you name with -f are\n"
		"written when the recording ends. The view options that you give here also apply\n"
		"to `dump` and `stop`.\n",
	.examples = "  sudo smolder start -e wall 4711\n"
		    "  sudo smolder start --timeout 10m -f cpu.html 4711\n"
		    "  sudo smolder start --loop 1h -f /var/log/shop-%t.jfr 4711\n",
	.groups = {START_OPTION_GROUPS},
	.run = run_start,
};

const struct command resume_command = {
	.name = "resume",
	.summary = "continue a background recording that was stopped",
	.usage = "[options] PID",
	.description =
		"Does what `start` does, but adds to the samples of the stopped recording. The\n"
		"options of that recording are not kept, so give them again.\n",
	.examples = "  sudo smolder resume -e wall 4711\n",
	.groups = {START_OPTION_GROUPS},
	.run = run_resume,
};
