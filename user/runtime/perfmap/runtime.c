// Defines the fallback runtime, which names generated code from the process's perf map. A runtime
// may write a name long after the code ran, or as it exits, so this keeps working after the process
// has gone.

#include "runtime/runtime.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "proc/process.h"
#include "profile/model/spelling.h"
#include "symbolizer/perfmap.h"

#include <errno.h>
#include <fcntl.h>

// The pause between two reads of the map is PAUSE_FACTOR times as long as the last read took,
// within these limits. That bounds the cost of a large map that keeps growing.
#define MIN_PAUSE_NS (10 * NS_PER_MS)
#define PAUSE_FACTOR 50
#define MAX_PAUSE_NS NS_PER_S

struct perfmap_runtime {
	struct runtime base;
	struct process_status process;
	uint64_t started_unix_ns;
	int root_fd; // -1 if the process had gone
	struct perfmap *map;
	uint64_t next_read_ns;
	bool has_map;
	struct error *problem; // why a map that exists could not be used, or NULL
};

static struct perfmap_runtime *jit_of(struct runtime *runtime)
{
	return (struct perfmap_runtime *)runtime;
}

static void read_map(struct perfmap_runtime *jit)
{
	if (jit->root_fd < 0)
		return;
	uint64_t began_ns = clock_monotonic_ns();
	CLEANUP(close) int fd = -1;
	struct error *err = perfmap_open(jit->root_fd, jit->process.inner_pid,
					 jit->process.user.uid, jit->started_unix_ns, &fd)
				    ?: perfmap_update(jit->map, fd);
	jit->has_map |= fd >= 0;
	error_destroy(TAKE(jit->problem));
	if (err && err->errnum != ENOENT)
		jit->problem = err;
	else
		error_destroy(err);
	uint64_t pause_ns = PAUSE_FACTOR * (clock_monotonic_ns() - began_ns);
	jit->next_read_ns = began_ns + MIN(MAX(pause_ns, MIN_PAUSE_NS), MAX_PAUSE_NS);
}

static struct runtime *create(const struct runtime_process *process)
{
	struct perfmap_runtime *jit = xmalloc(sizeof(*jit));
	*jit = (struct perfmap_runtime){.root_fd = -1, .map = perfmap_create()};
	if (!error_discard(process_read(process->pid, &jit->process))) {
		jit->started_unix_ns = process_started_unix_ns(&jit->process);
		jit->root_fd = fcntl(process->root_fd, F_DUPFD_CLOEXEC, 0);
	}
	jit->process.pid = process->pid;
	read_map(jit);
	return &jit->base;
}

static void destroy(struct runtime *runtime)
{
	struct perfmap_runtime *jit = jit_of(runtime);
	cleanup_close(&jit->root_fd);
	perfmap_destroy(jit->map);
	error_destroy(jit->problem);
	free(jit);
}

static uint64_t code_generation(struct runtime *runtime, uint64_t time_ns)
{
	struct perfmap_runtime *jit = jit_of(runtime);
	if (time_ns >= jit->next_read_ns)
		read_map(jit);
	return perfmap_replacements(jit->map);
}

static bool name_frame(struct runtime *runtime, const struct raw_frame *raw, struct profile *names,
		       struct u32_vec *frames)
{
	const char *name = perfmap_find(jit_of(runtime)->map, raw->address);
	if (name)
		spelling_add_jit_frames(names, name, frames);
	return name;
}

static void explain_missing_names(struct runtime *runtime, const char *advice,
				  struct profile *notes)
{
	const struct perfmap_runtime *jit = jit_of(runtime);
	if (jit->problem)
		profile_warn(notes, "generated code of pid %d has no names: %s", jit->process.pid,
			     jit->problem->message);
	else if (advice && !jit->has_map)
		profile_warn(notes, "%s", advice);
}

const struct runtime_type perfmap_runtime = {
	.create = create,
	.destroy = destroy,
	.name_frame = name_frame,
	.code_generation = code_generation,
	.explain_missing_names = explain_missing_names,
};
