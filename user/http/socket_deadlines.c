#include "http/socket_deadlines.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/map.h"

#include <pthread.h>
#include <sys/socket.h>

struct socket_deadlines {
	uint64_t timeout_ns;
	pthread_t thread;
	pthread_mutex_t mutex;
	pthread_cond_t changed;
	struct map by_fd;
	bool stopping;
};

static void *shut_down_late_sockets(void *context)
{
	struct socket_deadlines *deadlines = context;
	pthread_mutex_lock(&deadlines->mutex);
	while (!deadlines->stopping) {
		uint64_t now_ns = clock_monotonic_ns();
		MAP_FOREACH(entry, &deadlines->by_fd)
			if (entry->value.number < now_ns)
				shutdown((int)entry->key, SHUT_RDWR);
		uint64_t next_ns = now_ns + deadlines->timeout_ns / 8;
		struct timespec next = {next_ns / NS_PER_S, next_ns % NS_PER_S};
		if (deadlines->by_fd.count)
			pthread_cond_clockwait(&deadlines->changed, &deadlines->mutex,
					       CLOCK_MONOTONIC, &next);
		else
			pthread_cond_wait(&deadlines->changed, &deadlines->mutex);
	}
	pthread_mutex_unlock(&deadlines->mutex);
	return NULL;
}

struct error *socket_deadlines_create(uint64_t timeout_ns, struct socket_deadlines **ret)
{
	CLEANUP(free) struct socket_deadlines *deadlines = xmalloc(sizeof(*deadlines));
	*deadlines = (struct socket_deadlines){.timeout_ns = timeout_ns,
					       .mutex = PTHREAD_MUTEX_INITIALIZER,
					       .changed = PTHREAD_COND_INITIALIZER};
	int errnum = pthread_create(&deadlines->thread, NULL, shut_down_late_sockets, deadlines);
	if (errnum)
		return error_errno(errnum, "cannot start a thread");
	*ret = TAKE(deadlines);
	return NULL;
}

void socket_deadlines_destroy(struct socket_deadlines *deadlines)
{
	if (!deadlines)
		return;
	pthread_mutex_lock(&deadlines->mutex);
	deadlines->stopping = true;
	pthread_cond_signal(&deadlines->changed);
	pthread_mutex_unlock(&deadlines->mutex);
	pthread_join(deadlines->thread, NULL);
	map_clear(&deadlines->by_fd);
	free(deadlines);
}

void socket_deadlines_set(struct socket_deadlines *deadlines, int fd)
{
	pthread_mutex_lock(&deadlines->mutex);
	if (!deadlines->by_fd.count)
		pthread_cond_signal(&deadlines->changed);
	map_insert(&deadlines->by_fd, fd)->number = clock_monotonic_ns() + deadlines->timeout_ns;
	pthread_mutex_unlock(&deadlines->mutex);
}

void socket_deadlines_cancel(struct socket_deadlines *deadlines, int fd)
{
	pthread_mutex_lock(&deadlines->mutex);
	map_remove(&deadlines->by_fd, fd);
	pthread_mutex_unlock(&deadlines->mutex);
}
