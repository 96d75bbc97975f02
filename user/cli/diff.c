#include "base/escape.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/output.h"
#include "format/inputs.h"

struct settings {
	struct diff_options options;
	bool gated;
	double gate_points;
};

static struct error *parse_gate(void *state, const char *value)
{
	struct settings *settings = state;
	char *end;
	double points = strtod(value, &end);
	if (end == value || (*end && !text_equals(end, "%")) || !(points >= 0 && points < 100))
		return error_usage(
			"--fail-above takes percentage points, from 0 to below 100, not '%s'",
			value);
	settings->gated = true;
	settings->gate_points = points;
	return NULL;
}

static const struct option_spec options[] = {
	{"event", 'e', "EVENT",
	 "the event to compare (default: the first event that both\n"
	 "profiles hold)",
	 FILLS_STRING(struct settings, options.event)},
	{"absolute", 0, NULL,
	 "compare values instead of shares; rss, heap and retained are\n"
	 "always compared by value",
	 FILLS_FLAG(struct settings, options.absolute)},
	{"fail-above", 0, "POINTS",
	 "exit with status 3 if a method's total share grew by more\n"
	 "than this many percentage points, and by more than sampling\n"
	 "noise explains. With --absolute, do so if a method's value\n"
	 "or the profile's total grew by more than this percentage of\n"
	 "the total of BEFORE",
	 .parse = parse_gate},
	{0},
};

static const struct option_group diff_options = {"Comparison", options};

struct job {
	const struct format *format;
	const struct diff *diff;
	const struct view *view;
};

static struct error *write_job(const void *context, FILE *out)
{
	const struct job *job = context;
	return job->format->write_diff(job->diff, job->view, out);
}

static void print_regression(const struct diff *diff, const char *name, uint64_t before,
			     uint64_t after, double points)
{
	double from = diff_percent(diff, &diff->before, before);
	double to = diff_percent(diff, &diff->after, after);
	fputs("regression: ", stderr);
	escape_terminal(stderr, name);
	if (diff->absolute)
		fprintf(stderr, " grew from %s to %s, by %.1f%% of the total before",
			measure_format(&diff->before.measure, before).text,
			measure_format(&diff->after.measure, after).text, to - from);
	else
		fprintf(stderr, " grew by %.1f points, from %.1f%% to %.1f%%", to - from, from, to);
	fprintf(stderr, " (--fail-above %g)\n", points);
}

static bool trips_gate(const struct diff *diff, double points)
{
	bool in_total = diff_total_regressed(diff, points);
	if (in_total)
		print_regression(diff, "the total", diff->before.measure.total,
				 diff->after.measure.total, points);
	CLEANUP(vec_free) struct u32_vec methods = {0};
	diff_find_regressions(diff, points, &methods);
	VEC_FOREACH(method, &methods) {
		const struct method_total *after = &diff->after.totals->methods.items[*method];
		print_regression(diff, profile_frame_name(diff->profile, after->frame),
				 diff->before.totals->methods.items[*method].total, after->total,
				 points);
	}
	return in_total || methods.count;
}

// Warns if there are too few samples for --fail-above to fail, so that a pass does not mislead.
static void warn_if_blunt(struct diff *diff, double points)
{
	double noise = diff_noise_points(diff, points);
	if (noise > 2 * points && points > 0)
		profile_warn(diff->profile,
			     "with so few samples, noise can hide a change of %.0f points; record "
			     "for longer or with a higher -F",
			     MIN(noise, 100));
}

static struct error *check_usage(const struct arguments *arguments, struct outputs *outputs)
{
	const struct string_vec *files = &arguments->operands;
	if (files->count != 2 || arguments->after_dashes)
		return error_hint(error_usage("diff takes two profiles"),
				  "write `smolder diff BEFORE AFTER`, and -f FILE for a graph");
	if (text_equals(files->items[0], "-") && text_equals(files->items[1], "-"))
		return error_usage("only one of the two profiles can be standard input");
	struct error *err =
		outputs_spare_inputs(outputs, files) ?: outputs_prepare(outputs, getpid());
	for (size_t i = 0; !err && i < outputs->prepared.count; i++)
		err = format_check_diff(outputs->prepared.items[i].format);
	return err;
}

static struct error *run(int argc, char **argv, int *status)
{
	struct settings settings = {0};
	CLEANUP(outputs_clear) struct outputs outputs = {0};
	CLEANUP(view_clear) struct view view = {0};
	CLEANUP(arguments_clear) struct arguments arguments = {0};
	struct error *err = command_parse(&diff_command, (void *[]){&settings, &outputs, &view},
					  argc, argv, &arguments);
	if (!err)
		err = check_usage(&arguments, &outputs);
	if (!err && view.by.time)
		err = error_hint(error_usage("diff has no --by time"),
				 "`smolder convert FILE --by time` shows it for one profile");
	if (err)
		return err;

	settings.options.before_name = arguments.operands.items[0];
	settings.options.after_name = arguments.operands.items[1];
	CLEANUP(diff_destroy) struct diff *diff = NULL;
	err = inputs_compare(&settings.options, &view, &diff);
	if (err)
		return err;
	if (settings.gated && diff->absolute && !diff_has_one_unit(diff))
		return error_hint(
			error_create(
				"--fail-above cannot compare values in different units: %s and %s",
				measure_format(&diff->before.measure, diff->before.measure.total)
					.text,
				measure_format(&diff->after.measure, diff->after.measure.total)
					.text),
			"save both profiles as pprof, which keeps the unit, or leave out "
			"--absolute");
	if (settings.gated)
		warn_if_blunt(diff, settings.gate_points);
	output_warnings(diff->profile);
	for (size_t i = 0; !err && i < outputs.prepared.count; i++) {
		const struct output *output = &outputs.prepared.items[i];
		err = output_write(output, write_job, &(struct job){output->format, diff, &view});
	}
	if (!err && settings.gated && trips_gate(diff, settings.gate_points))
		*status = EXIT_GATE_TRIPPED;
	return err;
}

const struct command diff_command = {
	.name = "diff",
	.summary = "show what grew and what shrank between two profiles",
	.usage = "[options] BEFORE AFTER",
	.description =
		"Compares each method's share in two profiles, which can be in any format that\n"
		"`convert` reads. It writes a table (text) or a differential flame graph (svg,\n"
		"html).\n",
	.examples = "  smolder diff before.pb.gz after.pb.gz\n"
		    "  smolder diff --java-only old.jfr new.pb.gz -f diff.html\n"
		    "  smolder diff --fail-above 5 release.pb.gz head.pb.gz -f - -f diff.html\n",
	.groups = {&diff_options, &output_options, &view_options},
	.run = run,
};
