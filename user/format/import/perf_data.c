// Reads perf.data by piping it through `perf script`, because only perf can name its addresses.
#include "base/alloc.h"
#include "format/import/importer.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>

static bool starts(struct span head)
{
	return span_starts_with(head, "PERFILE2") || span_starts_with(head, "2ELIFREP");
}

static struct error *with_command(struct error *err, const char *path)
{
	return error_hint(
		err, "where it was recorded, run: perf script -i %s | smolder convert - out.html",
		path);
}

static int start_perf(const char *path, int out, int messages, pid_t *ret)
{
	const char *argv[] = {"perf", "script", "-F", "+pid", "--show-lost-events",
			      "-i",   path,	NULL};
	posix_spawn_file_actions_t actions;
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, out, STDOUT_FILENO);
	posix_spawn_file_actions_adddup2(&actions, messages, STDERR_FILENO);
	int errnum = posix_spawnp(ret, argv[0], &actions, NULL, (char **)argv, environ);
	posix_spawn_file_actions_destroy(&actions);
	return errnum;
}

static struct error *read_output(struct import *import, int fd)
{
	CLEANUP(input_destroy) struct input *text = input_create_from_fd(fd, UINT64_MAX);
	struct input *file = import->input;
	import->input = text;
	import_watch_memory(import);
	struct error *err = perf_script_importer.read(import);
	import->input = file;
	return err ?: input_take_error(text);
}

// Returns perf's messages as one line. The caller frees it.
static char *read_messages(int fd)
{
	char text[400] = "";
	ssize_t size = pread(fd, text, sizeof(text) - 1, 0);
	for (ssize_t i = 0; i < size; i++)
		text[i] = text[i] == '\n' ? ' ' : text[i];
	struct span trimmed = span_trim(span_of(text));
	return xstrndup(trimmed.at, trimmed.length);
}

static struct error *read_perf_data(struct import *import)
{
	if (!import->path)
		return with_command(error_create("perf.data can be read only from a file"), "FILE");
	int ends[2];
	CLEANUP(close) int messages = memfd_create("perf messages", MFD_CLOEXEC);
	if (messages < 0 || pipe2(ends, O_CLOEXEC) != 0)
		return error_errno(errno, "cannot make a pipe");
	pid_t pid = 0;
	int errnum = start_perf(import->path, ends[1], messages, &pid);
	close(ends[1]);
	struct error *err = errnum ? NULL : read_output(import, ends[0]);
	close(ends[0]);
	if (errnum)
		return with_command(
			errnum == ENOENT
				? error_create("it is perf.data, and perf is not installed")
				: error_errno(errnum, "cannot run perf"),
			import->path);
	if (err)
		kill(pid, SIGKILL);
	int status = 0;
	TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
	CLEANUP(free) char *said = read_messages(messages);
	if (!err && (status || *said) && !import->sample_count)
		return with_command(error_create("`perf script` failed: %s", said), import->path);
	if (status || *said)
		profile_warn(import->profile, "%s: `perf script` %s: %s", import->name,
			     status ? "stopped early" : "said", said);
	return err;
}

const struct importer perf_data_importer = {
	.description = "perf.data",
	.starts = starts,
	.read = read_perf_data,
};
