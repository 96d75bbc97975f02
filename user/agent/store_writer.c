#include "agent/store_writer.h"

#include "agent/forward.h"
#include "base/alloc.h"
#include "base/clock.h"
#include "base/text.h"
#include "base/units.h"
#include "base/worker.h"
#include "server/metrics.h"
#include "store/maintenance.h"

#include <inttypes.h>
#include <malloc.h>

// This limits the windows that wait. The windows that the worker is writing can take as much again.
#define MAX_WAITING_BYTES (8 << 20)
#define MAX_WAIT_NS (300 * NS_PER_S)
// Windows wait while the store is maintained, so a backlog of roll-ups is spread over many rounds.
#define MIN_MAINTENANCE_BUDGET_NS NS_PER_S
// Capture reads the clock anew for each window, so the edges of neighbours differ by a moment.
#define EDGE_SLACK_NS (100 * NS_PER_MS)

// There is one job, which is submitted again and again. While it is submitted, only the worker may
// touch it.
struct store_job {
	struct job job;
	struct store_writer_options options;
	struct store *store;
	struct forwarder *forwarder;
	struct maintenance maintenance;
	uint64_t maintained_ns; // monotonic
	uint64_t replacements;

	struct window_vec batch; // emptied if it was written
	struct error *failure;
};

struct store_writer {
	struct worker *worker;
	struct store_job job;
	bool is_open;
	uint64_t last_end_ns;

	struct window_vec waiting;
	size_t writing;		   // how many windows the worker has
	size_t held;		   // how many of the unwritten ones a write has failed for
	uint64_t waiting_since_ns; // monotonic; when the store last caught up or made progress
	bool is_dropping;
	char *complaint; // the failure that was last reported, while it lasts
	uint64_t written, dropped, failures, clock_steps, replacements;
};

// This runs on the worker thread.

static void warn_if_ahead(const struct store_extent *extent, uint64_t now_ns)
{
	if (extent->end_ns <= now_ns + NS_PER_S)
		return;
	CLEANUP(error_destroy)
	struct error *warning = error_hint(
		error_create("the store's newest window is %s ahead of the clock",
			     duration_format(extent->end_ns - now_ns).text),
		"the system clock has jumped; new windows do not replace the stored ones");
	maintenance_warn(warning);
}

static void open_store(struct job *base)
{
	struct store_job *job = (struct store_job *)base;
	const struct store_writer_options *options = &job->options;
	job->maintenance = maintenance_start(&options->store);
	struct store_extent extent = {0};
	struct error *err = store_open(&options->store, &job->store);
	// Whatever is wrong with the newest window, maintenance deals with it.
	if (!err && !error_discard(store_extent(job->store, &extent)))
		warn_if_ahead(&extent, job->maintenance.clock.now_ns);
	job->replacements = err ? 0 : store_replacements(job->store);
	job->failure = err
			       ?: options->on_open(options->context)
			       ?: forwarder_create(job->store, options->push, options->window_ns / 2,
						   &job->forwarder);
}

static struct error *maintain(struct store_job *job)
{
	job->maintained_ns = clock_monotonic_ns();
	struct error *err = store_maintain(job->store, job->maintenance.clock.now_ns);
	if (job->replacements == store_replacements(job->store))
		return err;
	job->replacements = store_replacements(job->store);
	error_discard(err);
	return job->options.on_open(job->options.context) ?: forwarder_register(job->forwarder);
}

static struct error *write_batch(struct store_job *job)
{
	struct error *err = store_write(job->store, job->batch.items, job->batch.count);
	if (err)
		return error_wrap(err, "windows wait in memory, and the oldest may be lost");
	windows_clear(&job->batch);
	return NULL;
}

static void write_and_maintain(struct job *base)
{
	struct store_job *job = (struct store_job *)base;
	maintenance_watch_clock(&job->maintenance);
	uint64_t replacements = job->replacements;
	struct error *err = write_batch(job);
	// On a full disk, what expires may make room. A damaged file is replaced.
	if (err || !job->maintained_ns ||
	    clock_monotonic_ns() >= job->maintained_ns + job->maintenance.pause_ns) {
		struct error *failure = maintain(job);
		if (err && replacements != job->replacements) {
			error_discard(err);
			err = write_batch(job);
		}
		if (err)
			error_discard(failure);
		else
			err = failure;
	}
	if (err)
		job->maintained_ns = 0;
	job->failure = err;
	forwarder_notify(job->forwarder);
	malloc_trim(0);
}

// This runs on the capture thread.

static void submit(struct store_writer *writer, void (*run)(struct job *job))
{
	writer->job.job.run = run;
	if (!worker_submit(writer->worker, &writer->job.job))
		abort(); // the one job is never submitted twice
}

struct error *store_writer_create(const struct store_writer_options *options,
				  struct store_writer **ret)
{
	if (strstr(options->store.location, "://"))
		return error_hint(error_usage("an agent's --store must be a folder"),
				  "--push sends its windows to a server");
	struct worker *worker;
	struct error *err = worker_create("smolder-store", 1, &worker);
	if (err)
		return err;
	struct store_writer *writer = xcalloc(1, sizeof(*writer));
	writer->worker = worker;
	writer->job.options = *options;
	struct store_options *store = &writer->job.options.store;
	store->on_damage = maintenance_warn;
	store->maintenance_budget_ns = MAX(options->window_ns / 2, MIN_MAINTENANCE_BUDGET_NS);
	submit(writer, open_store);
	*ret = writer;
	return NULL;
}

void store_writer_destroy(struct store_writer *writer)
{
	if (!writer)
		return;
	worker_take(writer->worker, UINT64_MAX);
	worker_destroy(writer->worker);
	forwarder_destroy(writer->job.forwarder);
	store_close(writer->job.store);
	windows_clear(&writer->job.batch);
	error_destroy(writer->job.failure);
	windows_clear(&writer->waiting);
	free(writer->complaint);
	free(writer);
}

static void drop_oldest_beyond_limit(struct store_writer *writer)
{
	struct window_vec *waiting = &writer->waiting;
	size_t bytes = 0;
	VEC_FOREACH(window, waiting)
		bytes += profile_memory(window->profile);
	for (; waiting->count > 1 && bytes > MAX_WAITING_BYTES; writer->dropped++) {
		if (!writer->is_dropping && !writer->complaint)
			fputs("warning: the store is too slow, so the oldest windows are lost\n",
			      stderr);
		writer->is_dropping = true;
		writer->held -= writer->held > writer->writing;
		bytes -= profile_memory(waiting->items[0].profile);
		profile_destroy(waiting->items[0].profile);
		memmove(waiting->items, waiting->items + 1,
			--waiting->count * sizeof(struct window));
	}
}

static void start_writing(struct store_writer *writer)
{
	if (worker_count(writer->worker) || !writer->is_open)
		return;
	writer->job.batch = writer->waiting;
	writer->writing = writer->waiting.count;
	writer->waiting = (struct window_vec){0};
	submit(writer, write_and_maintain);
}

void store_writer_add(struct store_writer *writer, struct profile *profile)
{
	if (profile->start_ns - writer->last_end_ns + EDGE_SLACK_NS < 2 * EDGE_SLACK_NS)
		profile->start_ns = writer->last_end_ns;
	writer->last_end_ns = profile->end_ns;
	if (!writer->waiting.count && !writer->writing)
		writer->waiting_since_ns = clock_monotonic_ns();
	VEC_PUSH(&writer->waiting, {.profile = profile});
	start_writing(writer);
	drop_oldest_beyond_limit(writer);
}

int store_writer_fd(const struct store_writer *writer)
{
	return worker_fd(writer->worker);
}

// Each failure is reported once, and so is its end.
static void report(struct store_writer *writer, const struct error *err)
{
	writer->failures += err != NULL;
	if (err && (!writer->complaint || !text_equals(writer->complaint, err->message)))
		error_print(err, "warning", stderr);
	else if (!err && writer->complaint)
		fprintf(stderr, "The store is being written again; %" PRIu64 " windows were lost\n",
			writer->dropped);
	free(writer->complaint);
	writer->complaint = err ? xstrdup(err->message) : NULL;
}

static void finish_writing(struct store_writer *writer)
{
	struct store_job *job = &writer->job;
	CLEANUP(error_destroy) struct error *err = TAKE(job->failure);
	report(writer, err);
	writer->clock_steps = job->maintenance.clock_steps;
	writer->held = job->batch.count;
	if (!writer->held) {
		writer->written += writer->writing;
		writer->waiting_since_ns = clock_monotonic_ns();
		writer->is_dropping = false;
	}
	writer->writing = 0;
	VEC_FOREACH(window, &writer->waiting)
		VEC_PUSH(&job->batch, *window);
	VEC_FREE(&writer->waiting);
	writer->waiting = job->batch;
	job->batch = (struct window_vec){0};
	drop_oldest_beyond_limit(writer);
}

struct error *store_writer_collect(struct store_writer *writer, uint64_t deadline_ns)
{
	if (!worker_take(writer->worker, deadline_ns))
		return NULL;
	if (writer->is_open)
		finish_writing(writer);
	else if (writer->job.failure)
		return TAKE(writer->job.failure);
	writer->is_open = true;
	writer->replacements = writer->job.replacements;
	// After a failure, only a new window is a reason to try again.
	if (writer->waiting.count > writer->held)
		start_writing(writer);
	return NULL;
}

struct store_writer_status store_writer_status(const struct store_writer *writer)
{
	size_t unwritten = writer->waiting.count + writer->writing;
	bool is_stuck = unwritten && clock_monotonic_ns() - writer->waiting_since_ns > MAX_WAIT_NS;
	return (struct store_writer_status){writer->is_open, worker_count(writer->worker),
					    writer->is_dropping || is_stuck, unwritten};
}

void store_writer_write_metrics(const struct store_writer *writer, FILE *out)
{
	metrics_write(out, "windows_written_total", "Windows that were stored.",
		      (double)writer->written);
	metrics_write(out, "windows_queued", "Windows in memory that wait for their first write.",
		      (double)(store_writer_status(writer).unwritten - writer->held));
	metrics_write(out, "windows_held", "Windows in memory that could not be stored yet.",
		      (double)writer->held);
	metrics_write(out, "windows_dropped_total",
		      "Windows lost while the store failed or was too slow.",
		      (double)writer->dropped);
	metrics_write(out, "store_failures_total", "Failures to write or to maintain the store.",
		      (double)writer->failures);
	metrics_write(out, "store_replacements_total", "Damaged store files that were set aside.",
		      (double)writer->replacements);
	metrics_write(out, "clock_steps_total", "Jumps of the system clock, forward or back.",
		      (double)writer->clock_steps);
	forwarder_write_metrics(writer->job.forwarder, out);
}
