#include "base/worker.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/units.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/eventfd.h>

struct worker {
	pthread_t thread;
	bool has_thread;
	size_t capacity, count;
	int finished_fd; // a semaphore that counts the jobs before `waiting`

	pthread_mutex_t lock;
	pthread_cond_t changed;
	struct job *oldest, *newest;
	struct job *waiting; // the first job that has not run
	bool stopping;
};

static void *run_jobs(void *context)
{
	struct worker *worker = context;
	pthread_mutex_lock(&worker->lock);
	while (!worker->stopping) {
		struct job *job = worker->waiting;
		if (!job) {
			pthread_cond_wait(&worker->changed, &worker->lock);
			continue;
		}
		pthread_mutex_unlock(&worker->lock);
		job->run(job);
		pthread_mutex_lock(&worker->lock);
		worker->waiting = job->next;
		eventfd_write(worker->finished_fd, 1);
	}
	pthread_mutex_unlock(&worker->lock);
	return NULL;
}

struct error *thread_start(const char *name, void *(*run)(void *), void *context, pthread_t *ret)
{
	sigset_t all, before;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	int errnum = pthread_create(ret, NULL, run, context);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (errnum)
		return error_errno(errnum, "cannot start the %s thread", name);
	pthread_setname_np(*ret, name);
	return NULL;
}

struct error *worker_create(const char *name, size_t capacity, struct worker **ret)
{
	CLEANUP(worker_destroy) struct worker *worker = xcalloc(1, sizeof(*worker));
	*worker = (struct worker){
		.capacity = capacity,
		.finished_fd = eventfd(0, EFD_SEMAPHORE | EFD_NONBLOCK | EFD_CLOEXEC),
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.changed = PTHREAD_COND_INITIALIZER,
	};
	if (worker->finished_fd < 0)
		return error_errno(errno, "cannot start the %s thread", name);

	struct error *err = thread_start(name, run_jobs, worker, &worker->thread);
	if (err)
		return err;
	worker->has_thread = true;
	*ret = TAKE(worker);
	return NULL;
}

void worker_destroy(struct worker *worker)
{
	if (!worker)
		return;
	pthread_mutex_lock(&worker->lock);
	worker->stopping = true;
	pthread_cond_signal(&worker->changed);
	pthread_mutex_unlock(&worker->lock);
	if (worker->has_thread)
		pthread_join(worker->thread, NULL);
	cleanup_close(&worker->finished_fd);
	free(worker);
}

bool worker_submit(struct worker *worker, struct job *job)
{
	if (worker->count == worker->capacity)
		return false;
	job->next = NULL;
	pthread_mutex_lock(&worker->lock);
	*(worker->count++ ? &worker->newest->next : &worker->oldest) = job;
	worker->newest = job;
	worker->waiting = worker->waiting ?: job;
	pthread_cond_signal(&worker->changed);
	pthread_mutex_unlock(&worker->lock);
	return true;
}

struct job *worker_take(struct worker *worker, uint64_t deadline_ns)
{
	if (!worker->count)
		return NULL;
	for (eventfd_t one; eventfd_read(worker->finished_fd, &one) != 0;) {
		uint64_t now_ns = clock_monotonic_ns();
		if (now_ns >= deadline_ns)
			return NULL;
		struct timespec wait = {0, (long)MIN(deadline_ns - now_ns, NS_PER_S - 1)};
		ppoll(&(struct pollfd){worker->finished_fd, POLLIN}, 1, &wait, NULL);
	}
	pthread_mutex_lock(&worker->lock);
	struct job *job = worker->oldest;
	worker->oldest = job->next;
	worker->count--;
	pthread_mutex_unlock(&worker->lock);
	return job;
}

size_t worker_count(const struct worker *worker)
{
	return worker->count;
}

int worker_fd(const struct worker *worker)
{
	return worker->finished_fd;
}
