#include "runtime/hotspot/detect.h"

#include "base/alloc.h"
#include "base/file.h"
#include "base/procfs.h"
#include "base/text.h"
#include "runtime/hotspot/launcher.h"
#include "symbolizer/root.h"

#define MAX_ARGUMENT_BYTES (16 << 20)

bool process_is_jvm(pid_t pid)
{
	CLEANUP(process_maps_clear) struct process_maps maps;
	if (!error_discard(process_read_maps(pid, &maps)))
		return process_maps_find(&maps, LIBJVM_PATTERN);
	return process_thread_is_called(pid, pid, "java");
}

// Reads a file by the path that the process would use.
static char *read_argument_file(void *context, const char *path)
{
	pid_t pid = *(pid_t *)context;
	char folder[4096] = "";
	CLEANUP(free) char *link = xasprintf("/proc/%d/cwd", procfs_living_id(pid));
	if (path[0] != '/' && readlink(link, folder, sizeof(folder) - 1) < 0)
		return NULL;
	CLEANUP(free) char *whole_path = xasprintf("%s/%s", folder, path);
	CLEANUP(close) int root_fd = -1, fd = -1;
	char *text = NULL;
	if (!error_discard(root_open(pid, &root_fd) ?: root_open_file(root_fd, whole_path, &fd)))
		error_discard(file_read_fd(fd, MAX_ARGUMENT_BYTES, &text, NULL));
	return text;
}

// Gives the text that `ret_arguments` points into, which the caller frees, or NULL if the process
// is not `java`.
static char *read_arguments(pid_t pid, struct string_vec *ret_arguments)
{
	CLEANUP(free) char *path = xasprintf("/proc/%d/cmdline", procfs_living_id(pid));
	CLEANUP(free) char *line = NULL;
	size_t size = 0;
	if (error_discard(file_read(path, MAX_ARGUMENT_BYTES, &line, &size)))
		return NULL;
	if (!text_equals(text_basename(line), "java") &&
	    !process_thread_is_called(pid, pid, "java"))
		return NULL;
	for (size_t at = strlen(line) + 1; at < size; at += strlen(line + at) + 1)
		VEC_PUSH(ret_arguments, line + at);
	return TAKE(line);
}

char *process_main_name(pid_t pid)
{
	CLEANUP(vec_free) struct string_vec arguments = {0};
	CLEANUP(free) char *line = read_arguments(pid, &arguments);
	return line ? launcher_main_name(&arguments, read_argument_file, &pid) : NULL;
}

char *process_property(pid_t pid, const char *name)
{
	CLEANUP(vec_free) struct string_vec arguments = {0};
	CLEANUP(free) char *line = read_arguments(pid, &arguments);
	if (!line)
		return NULL;
	CLEANUP(environment_clear) struct environment environment = environment_read(pid);
	return launcher_property(&arguments, &environment, name, read_argument_file, &pid);
}
