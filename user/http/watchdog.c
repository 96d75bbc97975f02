#include "http/watchdog.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/map.h"

#include <pthread.h>
#include <sys/socket.h>

struct watchdog {
	uint64_t patience_ns;
	pthread_t thread;
	pthread_mutex_t mutex;
	pthread_cond_t changed;
	struct map deadlines; // by descriptor
	bool stopping;
};

static void *keep_watch(void *context)
{
	struct watchdog *watchdog = context;
	pthread_mutex_lock(&watchdog->mutex);
	while (!watchdog->stopping) {
		uint64_t now_ns = clock_monotonic_ns();
		MAP_FOREACH(entry, &watchdog->deadlines)
			if (entry->value.number < now_ns)
				shutdown((int)entry->key, SHUT_RDWR);
		uint64_t next_ns = now_ns + watchdog->patience_ns / 8;
		struct timespec next = {next_ns / NS_PER_S, next_ns % NS_PER_S};
		if (watchdog->deadlines.count)
			pthread_cond_clockwait(&watchdog->changed, &watchdog->mutex,
					       CLOCK_MONOTONIC, &next);
		else
			pthread_cond_wait(&watchdog->changed, &watchdog->mutex);
	}
	pthread_mutex_unlock(&watchdog->mutex);
	return NULL;
}

struct error *watchdog_create(uint64_t patience_ns, struct watchdog **ret)
{
	CLEANUP(free) struct watchdog *watchdog = xmalloc(sizeof(*watchdog));
	*watchdog = (struct watchdog){.patience_ns = patience_ns,
				      .mutex = PTHREAD_MUTEX_INITIALIZER,
				      .changed = PTHREAD_COND_INITIALIZER};
	int errnum = pthread_create(&watchdog->thread, NULL, keep_watch, watchdog);
	if (errnum)
		return error_errno(errnum, "cannot start a thread");
	*ret = TAKE(watchdog);
	return NULL;
}

void watchdog_destroy(struct watchdog *watchdog)
{
	if (!watchdog)
		return;
	pthread_mutex_lock(&watchdog->mutex);
	watchdog->stopping = true;
	pthread_cond_signal(&watchdog->changed);
	pthread_mutex_unlock(&watchdog->mutex);
	pthread_join(watchdog->thread, NULL);
	map_clear(&watchdog->deadlines);
	free(watchdog);
}

void watchdog_watch(struct watchdog *watchdog, int fd)
{
	pthread_mutex_lock(&watchdog->mutex);
	if (!watchdog->deadlines.count)
		pthread_cond_signal(&watchdog->changed);
	map_insert(&watchdog->deadlines, fd)->number = clock_monotonic_ns() + watchdog->patience_ns;
	pthread_mutex_unlock(&watchdog->mutex);
}

void watchdog_release(struct watchdog *watchdog, int fd)
{
	pthread_mutex_lock(&watchdog->mutex);
	map_remove(&watchdog->deadlines, fd);
	pthread_mutex_unlock(&watchdog->mutex);
}
