#include "capture/virtual/scanner.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/worker.h"

// While the capture thread is this far behind, nothing more is read.
#define MAX_QUEUED_THREADS (1 << 17)
#define RESULT_OVERHEAD 64 // in threads
#define FULL_QUEUE_PAUSE_NS (50 * NS_PER_MS)
#define FIRST_ROUND_PATIENCE_NS (2 * NS_PER_S)

struct scanned_process {
	struct schedule schedule; // only the scanner's thread touches it, apart from its serial
	bool is_removed, in_first_round;
};

struct virtual_scanner {
	struct scan_settings settings;
	pthread_t thread;
	bool has_thread;

	pthread_mutex_t lock; // for the rest
	pthread_cond_t changed;
	bool stops;
	VEC(struct scanned_process *) processes;
	struct scan_result *first, *last;
	size_t queued_threads;
};

static void wait_until(struct virtual_scanner *scanner, uint64_t deadline_ns)
{
	deadline_ns = MIN(deadline_ns, clock_monotonic_ns() + 3600 * NS_PER_S);
	struct timespec deadline = {(time_t)(deadline_ns / NS_PER_S),
				    (long)(deadline_ns % NS_PER_S)};
	pthread_cond_timedwait(&scanner->changed, &scanner->lock, &deadline);
}

// Frees the processes that were removed, and returns the one whose scan is due first, or NULL.
static struct scanned_process *find_next(struct virtual_scanner *scanner)
{
	struct scanned_process *next = NULL;
	size_t kept = 0;
	VEC_FOREACH(item, &scanner->processes) {
		struct scanned_process *process = *item;
		if (process->is_removed || scanner->stops) {
			schedule_clear(&process->schedule, &scanner->settings);
			free(process);
			continue;
		}
		scanner->processes.items[kept++] = process;
		if (!next || schedule_due_ns(&process->schedule) < schedule_due_ns(&next->schedule))
			next = process;
	}
	scanner->processes.count = kept;
	return next;
}

static void scan(struct virtual_scanner *scanner, struct scanned_process *process)
{
	pthread_mutex_unlock(&scanner->lock);
	struct scan_result *result = schedule_run(&process->schedule, &scanner->settings);
	pthread_mutex_lock(&scanner->lock);
	*(scanner->first ? &scanner->last->next : &scanner->first) = result;
	scanner->last = result;
	scanner->queued_threads += result->scan.threads.count + RESULT_OVERHEAD;
	if (process->in_first_round && !process->schedule.first_round_ns) {
		process->in_first_round = false;
		pthread_cond_broadcast(&scanner->changed);
	}
}

static void *run(void *context)
{
	struct virtual_scanner *scanner = context;
	pthread_mutex_lock(&scanner->lock);
	for (struct scanned_process *next; (next = find_next(scanner)) || !scanner->stops;) {
		uint64_t now_ns = clock_monotonic_ns();
		uint64_t due_ns = next ? schedule_due_ns(&next->schedule) : UINT64_MAX;
		if (scanner->queued_threads > MAX_QUEUED_THREADS)
			wait_until(scanner, now_ns + FULL_QUEUE_PAUSE_NS);
		else if (!next || due_ns > now_ns)
			wait_until(scanner, due_ns);
		else
			scan(scanner, next);
	}
	pthread_mutex_unlock(&scanner->lock);
	return NULL;
}

struct error *virtual_scanner_create(struct scan_settings settings, struct virtual_scanner **ret)
{
	CLEANUP(virtual_scanner_destroy)
	struct virtual_scanner *scanner = xcalloc(1, sizeof(*scanner));
	scanner->settings = settings;
	pthread_mutex_init(&scanner->lock, NULL);
	pthread_condattr_t attributes;
	pthread_condattr_init(&attributes);
	pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
	pthread_cond_init(&scanner->changed, &attributes);
	pthread_condattr_destroy(&attributes);

	struct error *err = thread_start("virtual-threads", run, scanner, &scanner->thread);
	if (err)
		return err;
	scanner->has_thread = true;
	*ret = TAKE(scanner);
	return NULL;
}

void virtual_scanner_destroy(struct virtual_scanner *scanner)
{
	if (!scanner)
		return;
	pthread_mutex_lock(&scanner->lock);
	scanner->stops = true;
	pthread_cond_broadcast(&scanner->changed);
	pthread_mutex_unlock(&scanner->lock);
	if (scanner->has_thread)
		pthread_join(scanner->thread, NULL);
	for (struct scan_result *result; (result = virtual_scanner_take(scanner, UINT64_MAX));)
		scan_result_destroy(result);
	VEC_FREE(&scanner->processes);
	pthread_cond_destroy(&scanner->changed);
	pthread_mutex_destroy(&scanner->lock);
	free(scanner);
}

void virtual_scanner_add(struct virtual_scanner *scanner, struct schedule schedule)
{
	struct scanned_process process = {schedule, .in_first_round = schedule.first_round_ns};
	pthread_mutex_lock(&scanner->lock);
	VEC_PUSH(&scanner->processes, xmemdup(&process, sizeof(process)));
	pthread_cond_broadcast(&scanner->changed);
	pthread_mutex_unlock(&scanner->lock);
}

void virtual_scanner_remove(struct virtual_scanner *scanner, uint64_t serial)
{
	pthread_mutex_lock(&scanner->lock);
	VEC_FOREACH(process, &scanner->processes)
		(*process)->is_removed |= (*process)->schedule.serial == serial;
	pthread_cond_broadcast(&scanner->changed);
	pthread_mutex_unlock(&scanner->lock);
}

struct scan_result *virtual_scanner_take(struct virtual_scanner *scanner, uint64_t until_ns)
{
	pthread_mutex_lock(&scanner->lock);
	struct scan_result *result = scanner->first;
	if (result && result->time_ns <= until_ns) {
		scanner->first = result->next;
		scanner->queued_threads -= result->scan.threads.count + RESULT_OVERHEAD;
	} else {
		result = NULL;
	}
	pthread_mutex_unlock(&scanner->lock);
	return result;
}

static bool is_in_first_round(const struct virtual_scanner *scanner)
{
	VEC_FOREACH(process, &scanner->processes)
		if ((*process)->in_first_round && !(*process)->is_removed)
			return true;
	return false;
}

void virtual_scanner_await_first_rounds(struct virtual_scanner *scanner)
{
	uint64_t deadline_ns = clock_monotonic_ns() + FIRST_ROUND_PATIENCE_NS;
	pthread_mutex_lock(&scanner->lock);
	while (is_in_first_round(scanner) && clock_monotonic_ns() < deadline_ns)
		wait_until(scanner, deadline_ns);
	pthread_mutex_unlock(&scanner->lock);
}
