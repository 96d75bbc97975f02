// The commands `dump` and `stop`, which both write the profile of a background recording.
#include "background/client.h"
#include "base/alloc.h"
#include "base/escape.h"
#include "cli/capture_options.h"
#include "cli/command.h"
#include "cli/output.h"

struct dump {
	struct outputs outputs;
	struct view view;
	bool forget;
	struct background_client client;
	char *start_view;
};

static void cleanup_dump_clear(struct dump *dump)
{
	outputs_clear(&dump->outputs);
	view_clear(&dump->view);
	background_client_clear(&dump->client);
	free(dump->start_view);
}

static const struct option_group stop_options = {
	"Stopping",
	(const struct option_spec[]){
		{"forget", 0, NULL,
		 "discard the profile afterwards, so that no later `dump` or\n"
		 "`resume` has it",
		 FILLS_FLAG(struct dump, forget)},
		{0},
	},
};

static struct error *parse(const struct command *command, struct dump *dump, int argc, char **argv,
			   pid_t *ret)
{
	CLEANUP(arguments_clear) struct arguments arguments = {0};
	struct error *err = command_parse(command, (void *[]){&dump->outputs, &dump->view, dump},
					  argc, argv, &arguments);
	err = err ?: optional_past_pid_operand(&arguments, ret);
	if (!err && !*ret)
		return error_hint(error_usage("the pid of the recording's target is missing"),
				  "`smolder status` lists the recordings");
	return err;
}

// The command line is parsed twice, so that its view options override those given to `start`.
static struct error *connect_and_prepare(const struct command *command, struct dump *dump, int argc,
					 char **argv)
{
	pid_t pid = 0;
	struct error *err = parse(command, dump, argc, argv, &pid);
	err = err ?: background_find(pid, &dump->client);
	if (err)
		return err;
	outputs_clear(&dump->outputs);
	view_clear(&dump->view);
	dump->outputs.names.has_all_patterns = true;
	dump->start_view = xmemdup(dump->client.report.view, sizeof(dump->client.report.view));
	err = background_apply_view(dump->start_view, &dump->view);
	err = err ?: parse(command, dump, argc, argv, &pid);
	return err
		       ?: outputs_prepare(&dump->outputs, pid)
		       ?: outputs_check_view(&dump->outputs, &dump->view);
}

static struct error *run(const struct command *command, int argc, char **argv)
{
	CLEANUP(dump_clear) struct dump dump = {.client = BACKGROUND_CLIENT_INIT};
	const struct channel_report *report = &dump.client.report;
	bool stops = command == &stop_command;
	struct error *err = connect_and_prepare(command, &dump, argc, argv);
	err = err
		      ?: background_fetch(&dump.client, stops ? REQUEST_STOP : REQUEST_DUMP,
					  outputs_resolution_ns(&dump.outputs, &dump.view));
	if (err)
		return err;
	// If `start` named files, a `stop PID` without options writes only those files.
	bool is_plain_stop = stops && argc == 1 + dump.forget;
	if (is_plain_stop && report->flags & REPORT_UNWRITTEN)
		return error_hint(error_create("%s", report->problem),
				  "the profile is still there: `smolder dump -f FILE %d`",
				  dump.client.channel.target);
	if (*report->problem)
		profile_warn(dump.client.profile, "%s", report->problem);
	if (stops && *report->files) {
		fputs("Wrote ", stderr);
		escape_terminal(stderr, report->files);
		fputc('\n', stderr);
	}
	if (is_plain_stop && *report->files)
		output_warnings(dump.client.profile);
	else
		err = outputs_write(&dump.outputs, dump.client.profile, &dump.view);
	if (err || report->flags & REPORT_RUNNING)
		return err;
	if (report->flags & REPORT_TARGET_GONE)
		fputs("The target has exited, so Smolder has discarded its profile.\n", stderr);
	background_release(&dump.client, dump.forget ? REQUEST_FORGET : REQUEST_DELIVERED);
	return NULL;
}

static struct error *run_dump(int argc, char **argv, UNUSED int *status)
{
	return run(&dump_command, argc, argv);
}

static struct error *run_stop(int argc, char **argv, UNUSED int *status)
{
	return run(&stop_command, argc, argv);
}

const struct command dump_command = {
	.name = "dump",
	.summary = "write what a background recording has collected so far",
	.usage = "[options] PID",
	.description =
		"Writes what `smolder start` has recorded of this process so far. The recording\n"
		"goes on. After the target has exited, the profile can be fetched one more time.\n",
	.examples = "  sudo smolder dump 4711\n"
		    "  sudo smolder dump --from -1m -f last-minute.html 4711\n",
	.groups = {&output_options, &view_options},
	.run = run_dump,
};

const struct command stop_command = {
	.name = "stop",
	.summary = "end a background recording, and write its profile",
	.usage = "[options] PID",
	.description =
		"Ends the recording that `smolder start` began, and writes its profile. The\n"
		"profile stays in memory for a later `dump` or `resume`: for an hour, or as long\n"
		"as the --keep of `start` says, or until the target exits.\n",
	.examples = "  sudo smolder stop 4711\n"
		    "  sudo smolder stop --forget -f cpu.html -f cpu.pb.gz 4711\n",
	.groups = {&output_options, &view_options, &stop_options},
	.run = run_stop,
};
