// Usage: simulate_day RECORDING STORE FOLDER. Writes the same day of windows into a store, without
// rolling any up, and as gzipped pprof files.
//
// Each window is a fresh draw at the agent's default rate from a much denser recording, so rare
// stacks keep turning up. Load follows the time of day, and every hour the processes get new pids.
#include "base/alloc.h"
#include "base/clock.h"
#include "base/gzip.h"
#include "format/import.h"
#include "format/pprof.h"
#include "profile/model/copy.h"
#include "store/store.h"

#include <errno.h>
#include <math.h>

#define WINDOW_NS (10 * NS_PER_S)
#define WINDOWS_PER_HOUR 360
#define WINDOWS (24 * WINDOWS_PER_HOUR)
#define PERIOD_NS 52631578ULL // 19 Hz

static uint64_t draw_poisson(double mean)
{
	uint64_t count = 0;
	while ((mean += log(1 - drand48())) > 0)
		count++;
	return count;
}

static uint32_t hourly_labels(struct copier *copier, uint32_t source, unsigned hour)
{
	const char *pid = profile_label(copier->from, source, LABEL_PID) ?: "0";
	CLEANUP(free) char *moved = xasprintf("%ld", strtol(pid, NULL, 10) + 1000L * hour);
	return profile_set_label(copier->to, copier_labels(copier, source), LABEL_PID, moved);
}

static struct profile *draw_window(const struct profile *recording, uint64_t start_ns,
				   unsigned number)
{
	struct profile *window = profile_create(RESOLUTION_NONE);
	window->start_ns = start_ns + number * WINDOW_NS;
	window->end_ns = window->start_ns + WINDOW_NS;
	VEC_FOREACH(event, &recording->events)
		profile_add_event(window, &(struct event){event->name, event->unit, PERIOD_NS,
							  event->weighted});
	double scale = (double)WINDOW_NS / (double)(recording->end_ns - recording->start_ns);
	double load = 1 + 0.5 * sin(2 * M_PI * number / WINDOWS);
	CLEANUP(copier_clear) struct copier copier = {.to = window, .from = recording};
	VEC_FOREACH(source, &recording->samples) {
		struct sample sample = {.event = source->event};
		double mean_ns = (double)source->weight * scale;
		bool is_wait = recording->events.items[source->event].weighted;
		if (!(sample.count =
			      draw_poisson(MIN(mean_ns * load / PERIOD_NS, is_wait ? 100 : 500))))
			continue;
		// Waits are measured, so all their digits vary.
		sample.weight = is_wait ? (uint64_t)(MAX(mean_ns, PERIOD_NS) * (0.5 + drand48()))
					: sample.count * PERIOD_NS;
		sample.stack = copier_stack(&copier, source->stack);
		sample.labels = hourly_labels(&copier, source->labels, number / WINDOWS_PER_HOUR);
		profile_add_sample(window, sample);
	}
	return window;
}

static struct error *write_file(const char *folder, unsigned number, const struct profile *window)
{
	CLEANUP(vec_free) struct byte_vec message = {0};
	CLEANUP(vec_free) struct byte_vec packed = {0};
	pprof_encode(window, &message);
	gzip_compress(message.items, message.count, &packed);
	CLEANUP(free) char *path = xasprintf("%s/%04u.pb.gz", folder, number);
	CLEANUP(fclose) FILE *file = fopen(path, "we");
	if (!file || fwrite(packed.items, 1, packed.count, file) != packed.count || fflush(file))
		return error_errno(errno, "cannot write %s", path);
	return NULL;
}

static struct error *simulate(char **arguments)
{
	CLEANUP(profile_destroy) struct profile *recording = profile_create(RESOLUTION_NONE);
	CLEANUP(store_close) struct store *store = NULL;
	struct error *err = import_file(arguments[0], NULL, recording);
	err = err ?: store_open(&(struct store_options){arguments[1], .writable = true}, &store);
	uint64_t start_ns = (clock_unix_ns() / WINDOW_NS - (uint64_t)WINDOWS) * WINDOW_NS;
	for (unsigned number = 0; !err && number < WINDOWS; number++) {
		CLEANUP(profile_destroy)
		struct profile *window = draw_window(recording, start_ns, number);
		err = write_file(arguments[2], number, window)
			      ?: store_write(store, &(struct window){.profile = window}, 1);
	}
	return err;
}

int main(int argc, char **argv)
{
	CLEANUP(error_destroy)
	struct error *err =
		argc == 4 ? simulate(argv + 1) : error_usage("give RECORDING STORE FOLDER");
	if (err)
		error_print(err, "error", stderr);
	return err != NULL;
}
