#include "runtime/perfmap/jit.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "proc/process.h"
#include "runtime/hotspot/attach.h"
#include "symbolizer/perfmap.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#define REFRESH_PAUSE_NS (250 * NS_PER_MS)
#define ATTACH_TIMEOUT_NS (10 * NS_PER_S)

struct jit {
	size_t references;
	struct process_status process;
	uint64_t started_unix_ns;
	int root_fd; // -1 if the process had gone
	struct perfmap *map;
	uint64_t refreshed_ns;
	bool has_map;
	struct error *problem;
};

struct jit *jit_create(pid_t pid, int root_fd)
{
	struct jit *jit = xcalloc(1, sizeof(*jit));
	*jit = (struct jit){.references = 1, .root_fd = -1, .map = perfmap_create()};
	if (!error_discard(process_read(pid, &jit->process))) {
		jit->started_unix_ns = process_started_unix_ns(&jit->process);
		jit->root_fd = fcntl(root_fd, F_DUPFD_CLOEXEC, 0);
	}
	jit->process.pid = pid;
	return jit;
}

struct jit *jit_share(struct jit *jit)
{
	jit->references++;
	return jit;
}

void jit_release(struct jit *jit)
{
	if (!jit || --jit->references)
		return;
	cleanup_close(&jit->root_fd);
	perfmap_destroy(jit->map);
	error_destroy(jit->problem);
	free(jit);
}

void jit_refresh(struct jit *jit)
{
	jit->refreshed_ns = clock_monotonic_ns();
	if (jit->root_fd < 0)
		return;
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
}

const char *jit_find(struct jit *jit, uint64_t address)
{
	// Before the lookup, not only after a miss: a newer entry may have replaced an older one.
	if (!jit->refreshed_ns || clock_monotonic_ns() > jit->refreshed_ns + REFRESH_PAUSE_NS)
		jit_refresh(jit);
	return perfmap_find(jit->map, address);
}

const struct error *jit_problem(const struct jit *jit)
{
	return jit->problem;
}

bool jit_has_map(const struct jit *jit)
{
	return jit->has_map;
}

pid_t jit_pid(const struct jit *jit)
{
	return jit->process.pid;
}

struct error *jit_request_map(pid_t pid)
{
	CLEANUP(free) char *reply = NULL;
	struct error *err = attach_jcmd(pid, "Compiler.perfmap", ATTACH_TIMEOUT_NS, &reply);
	if (strstr(err ? err->message : reply, "Unknown diagnostic command")) {
		error_destroy(err);
		err = error_hint(error_create("that takes JDK 17 or later"),
				 "leave out `--java perfmap`: Smolder reads older JVMs by itself");
	}
	return err ? error_wrap(err, "cannot have pid %d write its perf map", pid) : NULL;
}
