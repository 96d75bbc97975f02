#include "cli/record.h"

#include "base/escape.h"
#include "profile/model/endpoint_table.h"

static void note_requests(struct profile *profile, bool about_requests)
{
	if (!profile_has_requests(profile))
		profile_warn(
			profile,
			"no requests were found: the target answered nothing on a TCP connection "
			"that it had accepted; record while it is under load");
	else if (about_requests)
		profile_set_property(profile, PROPERTY_ABOUT_REQUESTS, "true");
}

static struct error *write_profile(struct recording *recording, const struct outputs *outputs,
				   const struct view *view, bool about_requests)
{
	CLEANUP(profile_destroy) struct profile *profile = NULL;
	struct error *err = recording_stop(recording, &profile);
	if (err)
		return err;
	profile_set_property(profile, PROPERTY_PROCESS, recording->title);
	if (recording->options.requests)
		note_requests(profile, about_requests);
	if (profile->samples.count) {
		CLEANUP(error_destroy)
		struct error *children = busy_children_check(&recording->children);
		if (children)
			output_warning(children);
		return outputs_write(outputs, profile, view);
	}
	output_warnings(profile);
	err = recording_explain_no_samples(recording, profile);
	if (!recording->launch.pid)
		return err;
	// A COMMAND may be too brief to sample. That is only a warning, so that its exit status is
	// passed on.
	output_warning(err);
	error_destroy(err);
	return NULL;
}

static struct error *record(struct recording *recording, struct outputs *outputs,
			    const struct view *view, bool about_requests)
{
	struct capture_options *options = &recording->options;
	struct error *err = outputs_prepare(
		outputs, options->target.pids.count ? options->target.pids.items[0] : getpid());
	err = err ?: outputs_check_view(outputs, view);
	if (err)
		return err;
	options->lines = view->lines;
	// The viewer shows a method's hot lines, and a saved profile may be opened in it later.
	VEC_FOREACH(output, &outputs->prepared)
		options->runtime_lines |= output->format->has_viewer ||
					  (output->format->binary && output->format->extensions[0]);
	options->resolution_ns = outputs_resolution_ns(outputs, view);
	err = recording_start(recording);
	if (err)
		return err;
	// Scripts can wait for this line.
	fprintf(stderr, "Recording %s of ",
		about_requests ? "requests" : recording_events(recording));
	escape_terminal(stderr, recording->title);
	fputc('\n', stderr);
	return recording_run_to_end(recording)
		       ?: write_profile(recording, outputs, view, about_requests);
}

struct error *record_run(const struct command *command, bool about_requests, int argc, char **argv,
			 int *status)
{
	CLEANUP(recording_clear) struct recording recording = RECORDING_INIT;
	CLEANUP(outputs_clear) struct outputs outputs = {0};
	CLEANUP(view_clear) struct view view = {0};
	CLEANUP(arguments_clear) struct arguments arguments = {0};
	CLEANUP(memory_flags_clear) struct memory_flags memory = {0};
	void *states[] = {&recording.options, &recording.options, &memory,
			  &recording.timing,  &outputs,		  &view};
	struct error *err = command_parse(command, states, argc, argv, &arguments);
	recording.options.requests |= about_requests;
	err = err ?: memory_flags_apply(&memory, &arguments.operands, &recording.options);
	err = err ?: recording_take_arguments(&recording, &arguments, &view);
	err = err ?: record(&recording, &outputs, &view, about_requests);
	recording_end(&recording, err, status);
	return err;
}

static struct error *run(int argc, char **argv, int *status)
{
	return record_run(&record_command, false, argc, argv, status);
}

const struct command record_command = {
	.name = "record",
	.summary = "record a profile once; the word `record` is optional",
	.usage =
		"[options] PID... | --name REGEX | --cgroup PATH | --pod NAME | -a | -- COMMAND...",
	.description =
		"Samples the target, including the threads and child processes that it starts,\n"
		"and writes a profile. By default the target is not stopped, signalled or\n"
		"written to. If you give both a target and a COMMAND, Smolder records the target\n"
		"for as long as the COMMAND runs. Most options of async-profiler and perf work\n"
		"too, such as --alloc 2m and -t TID, and the others say what to type instead.\n"
		"The manual's page coming-from.md lists them.\n",
	.examples = "  sudo smolder -d 10 4711                        the hottest methods\n"
		    "  sudo smolder -d 30 -f cpu.html 4711            a flame graph\n"
		    "  sudo smolder -e wall -d 10 --name Shop         why is it slow?\n"
		    "  sudo smolder -e offcpu -f waits.svg -- java Shop\n"
		    "  sudo smolder -e cpu,wall,lock,alloc -d 30 4711\n"
		    "  smolder -e itimer -d 10 4711                   without root or BPF\n"
		    "  sudo smolder -F 99 -a -f host.pb.gz -- sleep 30\n",
	.groups = {RECORD_OPTION_GROUPS},
	.run = run,
};
