#include "base/text.h"
#include "base/units.h"
#include "cli/command.h"
#include "cli/output.h"
#include "cli/push_options.h"
#include "format/inputs.h"
#include "push/upload.h"
#include "symbolizer/perfmap.h"

#include <errno.h>
#include <fcntl.h>

struct inputs {
	struct string_vec paths;
	VEC(char) events; // comma-separated, with a NUL
	struct string_vec perfmaps;
	bool leak;
	struct upload upload;
};

static void cleanup_inputs(struct inputs *inputs)
{
	VEC_FREE(&inputs->paths);
	VEC_FREE(&inputs->events);
	VEC_FREE(&inputs->perfmaps);
	upload_clear(&inputs->upload);
}

static struct error *add_events(void *state, const char *events)
{
	struct inputs *inputs = state;
	if (inputs->events.count)
		inputs->events.items[inputs->events.count - 1] = ',';
	VEC_APPEND(&inputs->events, events, strlen(events) + 1);
	return NULL;
}

static const struct option_group input_options = {
	.title = "Input",
	.options =
		(const struct option_spec[]){
			{"event", 'e', "EVENT[,EVENT]", "keep only these events, in this order",
			 .parse = add_events},
			{"cpu", 0, NULL, "the same as -e cpu", .parse = add_events,
			 .stands_for = "cpu"},
			{"wall", 0, NULL, "the same as -e wall", .parse = add_events,
			 .stands_for = "wall"},
			{"alloc", 0, NULL, "the same as -e alloc", .parse = add_events,
			 .stands_for = "alloc"},
			{"live", 0, NULL, "the same as -e live", .parse = add_events,
			 .stands_for = "live"},
			{"nativemem", 0, NULL, "the same as -e nativemem", .parse = add_events,
			 .stands_for = "nativemem"},
			{"leak", 0, NULL,
			 "of async-profiler's nativemem samples, keep only the memory\n"
			 "that was not freed",
			 FILLS_FLAG(struct inputs, leak)},
			{"lock", 0, NULL, "the same as -e lock", .parse = add_events,
			 .stands_for = "lock"},
			{"perfmap", 0, "FILE",
			 "use this perf map to name the JIT-compiled code that perf\n"
			 "left unknown",
			 FILLS_LIST(struct inputs, perfmaps)},
			{"label", 0, "KEY=VALUE",
			 "with --push, add this label to every sample; repeatable",
			 FILLS_LIST(struct inputs, upload.labels)},
			{0},
		},
};

static bool is_output_name(const char *path)
{
	return text_ends_with(path, ".svg") || text_ends_with(path, ".html") ||
	       (!text_equals(path, "-") && access(path, F_OK) != 0);
}

// Says whether the last path is the output although -o was given, as it is for jfrconv. The name
// must fit the format, and must not look like an input.
static bool fits_format(const struct string_vec *paths, const char *format_name)
{
	const char *last = paths->items[paths->count - 1];
	const struct format *wanted, *named;
	if (error_discard(format_by_name(format_name, &wanted) ?: format_by_path(last, &named)) ||
	    !text_equals(wanted->content_type, named->content_type))
		return false;
	if (is_output_name(last))
		return true;
	if (text_ends_with(paths->items[0], ".jfr") && !text_ends_with(last, ".jfr")) {
		CLEANUP(error_destroy)
		struct error *warning = error_hint(
			error_create("'%s' exists, so it is read as one more input", last),
			"to replace it, write `-f %s`", last);
		output_warning(warning);
	}
	return false;
}

// Without -f, the last of several names is the output.
static struct error *split_operands(const struct arguments *arguments, struct inputs *inputs,
				    struct outputs *outputs)
{
	struct string_vec *paths = &inputs->paths;
	VEC_APPEND(paths, arguments->operands.items, arguments->operands.count);
	for (char **path = arguments->after_dashes; path && *path; path++)
		VEC_PUSH(paths, *path);
	if (!paths->count)
		return error_hint(
			error_usage("no file to convert"),
			"name a file, or - for standard input: smolder convert in.jfr out.html");
	if (paths->count == 1 || outputs->paths.count || inputs->upload.targets.count ||
	    (outputs->format_name && !fits_format(paths, outputs->format_name)))
		return NULL;
	const char *last = paths->items[--paths->count];
	if (!is_output_name(last))
		return error_hint(
			error_usage("'%s' exists, so it could be an input or the output", last),
			"name the output with -f FILE, or a format for standard output with "
			"-o text");
	VEC_PUSH(&outputs->paths, last);
	return NULL;
}

static const char *name_address(void *map, uint64_t address)
{
	return perfmap_find(map, address);
}

static struct error *load_perfmap(struct perfmap *map, const char *path)
{
	CLEANUP(close) int fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return error_errno(errno, "cannot open %s", path);
	struct error *err = perfmap_update(map, fd);
	return err ? error_wrap(err, "cannot read %s", path) : NULL;
}

static struct error *read_inputs(const struct inputs *inputs, struct profile *profile)
{
	CLEANUP(perfmap_destroy) struct perfmap *map = perfmap_create();
	struct import_options options = {.name_address =
						 inputs->perfmaps.count ? name_address : NULL,
					 .context = map,
					 .wanted_events = inputs->events.items,
					 .leak = inputs->leak};
	if (inputs->leak && !options.wanted_events)
		options.wanted_events = event_descriptor_with(TRAIT_HELD_ON_REQUEST)->name;
	struct error *err = NULL;
	VEC_FOREACH(path, &inputs->perfmaps)
		err = err ? err : load_perfmap(map, *path);
	return err ?: inputs_merge(&inputs->paths, options, profile);
}

// If one receiver fails, the others still get the profile.
static struct error *push(struct upload *upload, const struct profile *profile,
			  const struct view *view)
{
	struct error *err = upload_set_profile(upload, profile, view);
	if (err)
		return err;
	VEC_FOREACH(receiver, &upload->receivers) {
		struct error *failure = upload_send(upload, *receiver);
		if (!failure) {
			fprintf(stderr, "Pushed %s sample%s to %s\n",
				count_format(upload->samples).text, upload->samples == 1 ? "" : "s",
				receiver_name(*receiver));
			continue;
		}
		if (err)
			error_print(err, "error", stderr);
		error_destroy(err);
		err = failure;
	}
	return err;
}

static struct error *run(int argc, char **argv, UNUSED int *status)
{
	CLEANUP(inputs) struct inputs inputs = {.upload.warn = output_warning};
	CLEANUP(outputs_clear) struct outputs outputs = {0};
	CLEANUP(view_clear) struct view view = {0};
	CLEANUP(arguments_clear) struct arguments arguments = {0};
	struct error *err = command_parse(
		&convert_command, (void *[]){&inputs, &outputs, &inputs.upload.targets, &view},
		argc, argv, &arguments);
	if (!err)
		err = split_operands(&arguments, &inputs, &outputs);
	if (!err)
		err = outputs_spare_inputs(&outputs, &inputs.paths);
	if (!err)
		err = upload_prepare(&inputs.upload) ?: outputs_prepare(&outputs, getpid());
	if (!err)
		err = outputs_check_view(&outputs, &view);
	if (err)
		return err;
	CLEANUP(profile_destroy)
	struct profile *profile = profile_create(outputs_resolution_ns(&outputs, &view));
	err = read_inputs(&inputs, profile);
	bool pushes = inputs.upload.targets.count;
	if (!err && (!pushes || outputs.paths.count || outputs.format_name))
		err = outputs_write(&outputs, profile, &view);
	return err || !pushes ? err : push(&inputs.upload, profile, &view);
}

const struct command convert_command = {
	.name = "convert",
	.summary = "read perf, JFR, pprof, folded stacks or Java dumps, and write any format",
	.usage = "[options] FILE... [OUTPUT]",
	.description =
		"Reads one or more profiles, merges them, and writes the result in any format.\n"
		"It reads perf script text, perf.data, folded stacks, bpftrace maps, JFR, pprof,\n"
		"thread dumps, SJK's .std files and heap dumps, plain or gzipped. The name - is\n"
		"standard input. Without -f, the last name is the output if it ends in .svg or\n"
		".html, or does not exist. This command needs no root.\n",
	.examples = "  smolder convert recording.jfr                  what is hot\n"
		    "  smolder convert recording.jfr --by time        which second was bad\n"
		    "  smolder convert --alloc recording.jfr out.html\n"
		    "  smolder convert dump.hprof -e retained         what keeps a heap alive\n"
		    "  perf script | smolder convert - out.svg\n"
		    "  smolder convert *.jfr -f merged.pb.gz\n"
		    "  smolder convert ci.jfr --push http://fleet:7117 --label service=shop-ci\n",
	.groups = {&input_options, &output_options, &push_options, &view_options},
	.run = run,
};
