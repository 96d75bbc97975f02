#include "format/import.h"

#include "base/text.h"
#include "base/units.h"
#include "format/import/importer.h"
#include "format/import/lookalike.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>

// The first importer that recognises the input reads it. Folded stacks come last, because any line
// that ends in a number could be one.
static const struct importer *const importers[] = {
	&jfr_importer,
	&hprof_importer,
	&perf_data_importer,
	&sjk_importer,
	&pprof_importer,
	&thread_dump_importer,
	&thread_dump_json_importer,
	&perf_script_importer,
	&bpftrace_importer,
	&folded_importer,
};

enum {
	HEAD_SIZE = 256 * 1024
};

static bool has_typical_line(const struct importer *importer, struct span text)
{
	span_take_prefix(&text, "\xef\xbb\xbf");
	for (struct span line = {"", 0}; line.length || text.length;) {
		struct span next = {"", 0};
		while (text.length && !next.length)
			next = span_trim(span_take_until(&text, '\n'));
		if (line.length && importer->has_line(line, next))
			return true;
		line = next;
	}
	return false;
}

static const struct importer *find_importer(struct span head)
{
	bool binary = lookalike_is_binary(head);
	for (size_t i = 0; i < ARRAY_SIZE(importers); i++) {
		const struct importer *importer = importers[i];
		if ((importer->starts && importer->starts(head)) ||
		    (importer->has_line && !binary && has_typical_line(importer, head)))
			return importer;
	}
	return NULL;
}

static struct error *choose_importer(struct input *input, const struct importer **ret)
{
	struct span head = input_peek(input, HEAD_SIZE);
	if (!head.length)
		return error_create("it is empty");
	struct error *err = lookalike_by_magic(head);
	if (err)
		return err;
	*ret = find_importer(head);
	if ((!*ret || (*ret)->has_line) && !lookalike_is_binary(head) && !span_find(head, "\n") &&
	    span_find(span_trim(head), "\r"))
		return error_hint(error_create("its lines end in a bare carriage return"),
				  "pipe it in through `tr '\\r' '\\n'`");
	if (!*ret && head.length == HEAD_SIZE && !lookalike_is_binary(head)) {
		// A server's log may run long before its first thread dump.
		head = input_peek(input, INPUT_MAX_LINE_SIZE + 1);
		*ret = find_importer(head);
		struct span line;
		if (!*ret && !span_find(head, "\n") && head.length > INPUT_MAX_LINE_SIZE &&
		    !input_line(input, &line))
			return input_take_error(input);
	}
	return *ret ? NULL : lookalike_describe(head);
}

static struct error *read_input(struct import *import)
{
	const struct importer *importer = NULL;
	CLEANUP(error_destroy) struct error *err = choose_importer(import->input, &importer);
	if (!err)
		err = importer->read(import);
	// To a reader, a failure of the input looks like an early end.
	struct error *cause = input_take_error(import->input);
	const char *damage = input_damage(import->input);
	if (cause)
		return cause;
	if (damage && !import->sample_count)
		return error_create("%s, before the first whole sample", damage);
	if (err)
		return TAKE(err);
	if (!import->sample_count) {
		struct error *empty =
			error_create("it looks like %s, but %s", importer->description,
				     import->cut ? "is cut off before the first whole sample"
						 : "holds no samples");
		// No warnings are shown after an error, so the warning about unread events becomes
		// the hint.
		return import->unread ? error_hint(empty, "%s", import->unread) : empty;
	}
	if (import->options->leak && !import->found_leaks)
		return error_hint(error_create("it has no calls of malloc and free to pair"),
				  "--leak needs a JFR file from async-profiler's --nativemem; a "
				  "file from `smolder --nativemem --leak` already holds only "
				  "leaks, so convert it without --leak");
	if (damage)
		profile_warn(import->profile, "%s: %s; only the data before that was read",
			     import->name, damage);
	if (import->skipped_lines)
		profile_warn(import->profile,
			     "%s: skipped what is not part of %s: %s line%s, from line %" PRIu64,
			     import->name, importer->description,
			     count_format(import->skipped_lines).text,
			     import->skipped_lines == 1 ? "" : "s", import->first_skipped_line);
	return NULL;
}

static uint64_t max_size(const struct import_options *options)
{
	return options && options->max_size ? options->max_size : UINT64_MAX;
}

// Destroys the input.
static struct error *import_input(const char *name, const char *path, struct input *input,
				  const struct import_options *options, struct profile *profile)
{
	static const struct import_options defaults;
	struct import import = {name, path, input, options ? options : &defaults, profile};
	import.earlier_memory = profile_memory(profile);
	import_watch_memory(&import);
	struct error *err = read_input(&import);
	input_destroy(input);
	return err ? error_wrap(err, "cannot read %s", name) : NULL;
}

struct error *import_file(const char *path, const struct import_options *options,
			  struct profile *profile)
{
	bool standard = text_equals(path, "-");
	CLEANUP(close) int fd = standard ? -1 : open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0 && !standard)
		return error_errno(errno, "cannot open %s", path);
	struct input *input = input_create_from_fd(standard ? STDIN_FILENO : fd, max_size(options));
	return import_input(standard ? "standard input" : path, standard ? NULL : path, input,
			    options, profile);
}

struct error *import_memory(const char *name, const void *data, size_t size,
			    const struct import_options *options, struct profile *profile)
{
	return import_input(name, NULL, input_create_from_memory(data, size, max_size(options)),
			    options, profile);
}
