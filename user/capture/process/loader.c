#include "capture/process/loader.h"

#include "base/clock.h"

#include <errno.h>
#include <sys/epoll.h>

#define MAX_QUEUED_LOADS 256
#define WAIT_SLICE_NS (2 * NS_PER_MS)

struct error *loader_start(struct loader *loader, int epoll_fd)
{
	static const char *const names[LOAD_QUEUE_COUNT] = {"unwind tables", "symbol files",
							    "debuginfod"};
	for (enum load_queue queue = 0; queue < LOAD_QUEUE_COUNT; queue++) {
		struct error *err =
			worker_create(names[queue], MAX_QUEUED_LOADS, &loader->workers[queue]);
		if (err)
			return err;
		if (epoll_ctl(epoll_fd, EPOLL_CTL_ADD, worker_fd(loader->workers[queue]),
			      &(struct epoll_event){EPOLLIN}) != 0)
			return error_errno(errno, "cannot watch the %s thread", names[queue]);
	}
	return NULL;
}

static bool finish_next(struct loader *loader, enum load_queue queue, uint64_t deadline_ns)
{
	struct load *load = (struct load *)worker_take(loader->workers[queue], deadline_ns);
	if (!load)
		return false;
	loader->progress_ns[queue] = clock_monotonic_ns();
	*load->state = LOAD_DONE;
	load->finish(load);
	free(load);
	return true;
}

void loader_clear(struct loader *loader)
{
	__atomic_store_n(&loader->cancelled, true, __ATOMIC_RELAXED);
	for (enum load_queue queue = 0; queue < LOAD_QUEUE_COUNT; queue++) {
		while (loader->workers[queue] && finish_next(loader, queue, UINT64_MAX))
			;
		worker_destroy(TAKE(loader->workers[queue]));
	}
}

bool loader_has_room(const struct loader *loader, enum load_queue queue)
{
	return worker_count(loader->workers[queue]) < MAX_QUEUED_LOADS;
}

static void run_unless_cancelled(struct job *job)
{
	struct load *load = (struct load *)job;
	if (!__atomic_load_n(load->cancelled, __ATOMIC_RELAXED))
		load->run(load);
}

void loader_submit(struct loader *loader, enum load_queue queue, struct load *load)
{
	if (!worker_count(loader->workers[queue]))
		loader->progress_ns[queue] = clock_monotonic_ns();
	load->job.run = run_unless_cancelled;
	load->cancelled = &loader->cancelled;
	*load->state = LOAD_RUNNING;
	if (!worker_submit(loader->workers[queue], &load->job))
		abort();
}

void loader_collect(struct loader *loader)
{
	for (enum load_queue queue = 0; queue < LOAD_QUEUE_COUNT; queue++)
		while (finish_next(loader, queue, 0))
			;
}

static uint64_t wait_limit_ns(const struct loader *loader, enum load_queue queue)
{
	// libdebuginfod gives up on a silent server by itself.
	if (queue == LOAD_DOWNLOADS)
		return loader->waits_for_downloads ? UINT64_MAX : 0;
	if (queue == LOAD_TABLES)
		return MIN(loader->progress_ns[queue], loader->deadline_ns) + loader->patience_ns;
	return MIN(loader->progress_ns[queue] + loader->patience_ns, loader->deadline_ns);
}

bool loader_wait(struct loader *loader, enum load_queue queue, const enum load_state *state)
{
	while (state ? *state == LOAD_RUNNING : worker_count(loader->workers[queue]) > 0) {
		uint64_t now_ns = clock_monotonic_ns(), limit_ns = wait_limit_ns(loader, queue);
		if (!finish_next(loader, queue, MIN(now_ns + WAIT_SLICE_NS, limit_ns)) &&
		    now_ns >= limit_ns)
			return false;
		loader->while_waiting(loader->context);
	}
	return !state || *state == LOAD_DONE;
}
