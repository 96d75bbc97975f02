#include "cli/output.h"

#include "base/alloc.h"
#include "base/atomic_file.h"
#include "base/text.h"
#include "profile/view/regex_habit.h"
#include "profile/view/unknown_label.h"

#include <errno.h>
#include <sys/stat.h>

static struct error *parse_format(void *state, const char *value)
{
	const struct format *format;
	((struct outputs *)state)->format_name = value;
	return format_by_name(value, &format);
}

static const struct option_spec options[] = {
	{"file", 'f', "FILE",
	 "write to this file, in the format of its extension; - is\n"
	 "standard output, %p is the pid and %t the time; repeatable",
	 FILLS_LIST(struct outputs, paths)},
	{"output", 'o', "FORMAT",
	 "the format: text, collapsed, svg, html, tree, heatmap,\n"
	 "pprof, jfr, speedscope or otlp; or summary, flat, traces or\n"
	 "script, which are the text formats of other tools",
	 .parse = parse_format},
	{0},
};

const struct option_group output_options = {"Output", options};

// With one file, -o decides the format. With several, it applies to those without a known
// extension.
static struct error *pick_format(const struct outputs *outputs, struct output *output)
{
	const char *name = outputs->format_name, *path = output->path;
	if (path && (!name || outputs->paths.count > 1)) {
		struct error *err = format_by_path(path, &output->format);
		if (!err || (!name && !text_starts_with(path, "/dev/")))
			return err;
		error_destroy(err);
	}
	return format_by_name(name ? name : "text", &output->format);
}

static struct error *refuse_binary_on_terminal(const struct format *format, FILE *out)
{
	if (!format->binary || !isatty(fileno(out)))
		return NULL;
	return error_hint(
		error_usage("%s is a binary format, and the output is a terminal", format->name),
		"write it to a file, as in -f profile%s", format->extensions[0]);
}

static struct error *prepare(struct outputs *outputs, const char *pattern, pid_t pid)
{
	bool to_stdout = text_equals(pattern, "-") || text_equals(pattern, "/dev/stdout");
	VEC_PUSH(&outputs->prepared,
		 {.path = to_stdout ? NULL : file_name_expand(pattern, pid, &outputs->names)});
	struct output *output = &outputs->prepared.items[outputs->prepared.count - 1];
	struct error *err = pick_format(outputs, output);
	if (err)
		return err;
	return to_stdout ? refuse_binary_on_terminal(output->format, stdout)
			 : atomic_file_check(output->path);
}

static void forget_prepared(struct outputs *outputs)
{
	VEC_FOREACH(output, &outputs->prepared)
		free(output->path);
	VEC_FREE(&outputs->prepared);
}

struct error *outputs_prepare(struct outputs *outputs, pid_t pid)
{
	forget_prepared(outputs);
	struct error *err = outputs->paths.count ? NULL : prepare(outputs, "-", pid);
	for (size_t i = 0; !err && i < outputs->paths.count; i++)
		err = prepare(outputs, outputs->paths.items[i], pid);
	return err;
}

static bool is_same_file(const char *input, const char *output)
{
	struct stat a, b;
	return (text_equals(input, "-") ? fstat(STDIN_FILENO, &a) : stat(input, &a)) == 0 &&
	       stat(output, &b) == 0 && S_ISREG(a.st_mode) && a.st_dev == b.st_dev &&
	       a.st_ino == b.st_ino;
}

struct error *outputs_spare_inputs(const struct outputs *outputs, const struct string_vec *inputs)
{
	VEC_FOREACH(output, &outputs->paths)
		VEC_FOREACH(input, inputs)
			if (is_same_file(*input, *output))
				return error_hint(
					error_usage("the output '%s' is also an input", *output),
					"give the output another name");
	return NULL;
}

struct error *outputs_check_view(const struct outputs *outputs, const struct view *view)
{
	bool shown = !view->by.time;
	VEC_FOREACH(output, &outputs->prepared)
		shown |= output->format->has_time_rows;
	return shown ? NULL
		     : error_hint(
			       error_usage("--by time is a table of text, and no output is text"),
			       "add `-f -`; html has a timeline of its own");
}

uint64_t outputs_resolution_ns(const struct outputs *outputs, const struct view *view)
{
	bool needs_times = view->from || view->to || view->ttsp || view->by.time;
	uint64_t finest_ns = needs_times ? RESOLUTION_EXACT : RESOLUTION_NONE;
	VEC_FOREACH(output, &outputs->prepared) {
		uint64_t needed_ns = output->format->resolution_ns;
		if (needed_ns && (!finest_ns || needed_ns < finest_ns))
			finest_ns = needed_ns;
	}
	return finest_ns;
}

struct error *output_write(const struct output *output,
			   struct error *(*write)(const void *context, FILE *out),
			   const void *context)
{
	if (!output->path) {
		struct error *err = write(context, stdout);
		if (!err && (fflush(stdout) != 0 || ferror(stdout)))
			return error_errno(errno, "cannot write to standard output");
		return err;
	}
	CLEANUP(atomic_file_destroy) struct atomic_file *file = NULL;
	struct error *err = atomic_file_create(output->path, &file);
	if (!err)
		err = refuse_binary_on_terminal(output->format, atomic_file_stream(file));
	if (!err)
		err = write(context, atomic_file_stream(file));
	return err ? err : atomic_file_commit(file);
}

void output_warning(const struct error *warning)
{
	error_print(warning, "warning", stderr);
}

static void warn(struct error *warning)
{
	output_warning(warning);
	error_destroy(warning);
}

void output_warnings(const struct profile *profile)
{
	VEC_FOREACH(warning, &profile->warnings)
		warn(error_create("%s", *warning));
}

struct job {
	const struct format *format;
	const struct profile *viewed;
	const struct view *view;
};

static struct error *write_job(const void *context, FILE *out)
{
	const struct job *job = context;
	return job->format->write(job->viewed, job->view, out);
}

static struct error *write_profile(const struct output *output, const struct profile *profile,
				   const struct view *view, bool *selected_nothing)
{
	CLEANUP(profile_destroy) struct profile *viewed = NULL;
	struct error *err = format_apply_view(output->format, profile, view, &viewed);
	if (err)
		return err;
	if (output->format->one_event && profile->events.count > 1)
		warn(error_hint(error_create("%s holds one event, so it has only '%s'",
					     output->format->name, profile->events.items[0].name),
				"put the event that you want first in -e, or write html or pprof, "
				"which hold all events"));
	*selected_nothing |= viewed && !viewed->samples.count;
	return output_write(output, write_job,
			    &(struct job){output->format, viewed ? viewed : profile, view});
}

static bool has_threads(const struct profile *profile)
{
	for (uint32_t labels = 0; labels < intern_count(&profile->label_sets); labels++)
		if (profile_label(profile, labels, LABEL_THREAD) ||
		    profile_label(profile, labels, LABEL_TID) ||
		    profile_label(profile, labels, LABEL_POOL))
			return true;
	return false;
}

static struct error *explain_empty_selection(const struct view *view)
{
	struct view others = *view;
	others.slower_than = NULL;
	if (view->slower_than && !view_selects(&others))
		return error_hint(
			error_create("no request with samples was slower than %s",
				     view->slower_than),
			"without --slower-than, the text report gives each endpoint's percentiles");
	return error_hint(error_create("no sample is left after -I, -X, --where, --state, "
				       "--from, --to, --ttsp and --slower-than"),
			  "a pattern matches a whole frame name, as in -I '*Cart.total'; "
			  "-t shows the threads");
}

struct error *outputs_write(const struct outputs *outputs, const struct profile *profile,
			    const struct view *view)
{
	output_warnings(profile);
	struct error *last_failure = NULL;
	bool selected_nothing = false;
	VEC_FOREACH(output, &outputs->prepared) {
		struct error *err = write_profile(output, profile, view, &selected_nothing);
		if (!err)
			continue;
		if (last_failure && !text_equals(last_failure->message, err->message))
			error_print(last_failure, "error", stderr);
		error_destroy(last_failure);
		last_failure = err;
	}

	struct error *unknown_label = unknown_label_explain(profile, &view->where, view->by.label);
	if (unknown_label)
		warn(unknown_label);
	struct error *habit = regex_habit_explain(profile, view);
	if (habit)
		warn(habit);
	if (!profile->samples.count && !profile->warnings.count)
		warn(error_create("the profile holds no samples"));
	else if (profile->samples.count && selected_nothing)
		warn(explain_empty_selection(view));
	else if (profile->samples.count && (view->threads || view->pools) && !has_threads(profile))
		warn(error_create("these samples do not say which thread they are from"));
	return last_failure;
}

void outputs_clear(struct outputs *outputs)
{
	forget_prepared(outputs);
	VEC_FREE(&outputs->paths);
}
