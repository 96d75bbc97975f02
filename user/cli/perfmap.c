#include "base/alloc.h"
#include "base/atomic_file.h"
#include "base/clock.h"
#include "base/text.h"
#include "cli/capture_options.h"
#include "cli/command.h"
#include "proc/process.h"
#include "runtime/hotspot/open.h"
#include "symbolizer/hotspot/perf_map.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>

struct request {
	const char *path; // or NULL
	bool unfold;
};

static const struct option_group perfmap_options = {
	"Options",
	(const struct option_spec[]){
		{"file", 'f', "FILE", "write there instead; - is standard output",
		 FILLS_STRING(struct request, path)},
		{"unfold", 0, NULL, "name inlined methods too, as outer->inner",
		 FILLS_FLAG(struct request, unfold)},
		{0},
	},
};

static struct error *write_to_path(const struct code_cache *cache, const struct request *request)
{
	const char *path = text_equals(request->path, "-") ? "/dev/stdout" : request->path;
	CLEANUP(atomic_file_destroy) struct atomic_file *file = NULL;
	struct error *err = atomic_file_create(path, &file);
	if (err)
		return err;
	perf_map_write(cache, request->unfold, atomic_file_stream(file));
	return atomic_file_commit(file);
}

// The JVM's user controls that folder, so no name in it is ever followed. The file stays ours,
// because perf accepts only its own user's and root's.
static struct error *write_for_perf(const struct code_cache *cache, bool unfold,
				    const struct process_status *process)
{
	CLEANUP(free) char *name = xasprintf("perf-%d.map", process->inner_pid);
	CLEANUP(free) char *temporary = xasprintf(".%s.%" PRIx64, name, clock_unix_ns());
	CLEANUP(close) int tmp_fd = process_open_tmp(process->pid);
	int fd = tmp_fd < 0
			 ? -1
			 : openat(tmp_fd, temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
	CLEANUP(fclose) FILE *out = fd < 0 ? NULL : fdopen(fd, "w");
	size_t lines = out ? perf_map_write(cache, unfold, out) : 0;
	if (!out || fflush(out) != 0 || ferror(out) || renameat(tmp_fd, temporary, tmp_fd, name)) {
		struct error *err = error_errno(errno, "cannot write /tmp/%s", name);
		if (fd >= 0)
			unlinkat(tmp_fd, temporary, 0);
		return error_hint(err, "name another place with -f");
	}
	fprintf(stderr, "Wrote %zu entries to /tmp/%s%s\n", lines, name,
		process->inner_pid != process->pid ? " in the JVM's container" : "");
	return NULL;
}

static struct error *run(int argc, char **argv, UNUSED int *status)
{
	CLEANUP(arguments_clear) struct arguments arguments = {0};
	struct request request = {0};
	pid_t pid = 0;
	struct error *err =
		command_parse(&perfmap_command, (void *[]){&request}, argc, argv, &arguments);
	err = err ?: optional_pid_operand(&arguments, &pid);
	if (!err && !pid)
		err = error_hint(error_usage("perfmap needs the pid of a JVM"),
				 "`smolder ps` lists the JVMs");

	struct process_status process;
	CLEANUP(hotspot_destroy) struct hotspot *jvm = NULL;
	struct code_cache cache;
	err = err ?: process_read(pid, &process);
	err = err ?: jvm_open(process.pid, &jvm);
	err = err ?: code_cache_read(jvm, &cache);
	if (err)
		return err;
	return request.path ? write_to_path(&cache, &request)
			    : write_for_perf(&cache, request.unfold, &process);
}

const struct command perfmap_command = {
	.name = "perfmap",
	.summary = "write a JVM's perf map, for use with perf",
	.usage = "[options] PID",
	.description =
		"Reads the names of a JVM's compiled code from outside, and writes them to\n"
		"perf-PID.map in the JVM's own /tmp, where perf looks for them. Run it right "
		"after\n"
		"`perf record`, as the JVM keeps replacing its code. Smolder needs no such map.\n",
	.examples = "  sudo perf record -g -p 4711 -- sleep 30 && sudo smolder perfmap 4711\n"
		    "  smolder perfmap --unfold -f - 4711 | grep Cart\n",
	.groups = {&perfmap_options},
	.run = run,
};
