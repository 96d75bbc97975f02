#include "agent/store_writer.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/text.h"
#include "base/units.h"
#include "server/metrics.h"

#include <inttypes.h>

#define MAX_HELD_BYTES (8 << 20)
// Capture reads the clock anew for each window, so the edges of neighbours differ by a moment.
#define EDGE_SLACK_NS (100 * NS_PER_MS)

struct error *store_writer_open(struct store_writer *writer, const struct store_options *options)
{
	if (strstr(options->location, "://"))
		return error_hint(error_usage("an agent's --store is a folder"),
				  "--push sends its windows to a server");
	writer->maintenance = maintenance_start(options);
	uint64_t now_ns = writer->maintenance.clock.now_ns;
	struct store_extent extent = {0};
	struct error *err = store_open(options, &writer->store);
	err = err ?: store_extent(writer->store, &extent);
	if (extent.end_ns <= now_ns + NS_PER_S)
		return err;
	CLEANUP(error_destroy)
	struct error *warning =
		error_hint(error_create("the store's newest window is %s ahead of the clock",
					duration_format(extent.end_ns - now_ns).text),
			   "the clock has stepped; no window is replaced");
	error_print(warning, "warning", stderr);
	return err;
}

static void drop_oldest(struct store_writer *writer)
{
	profile_destroy(writer->held.items[0].profile);
	memmove(writer->held.items, writer->held.items + 1,
		--writer->held.count * sizeof(struct window));
}

static size_t held_bytes(const struct store_writer *writer)
{
	size_t bytes = 0;
	VEC_FOREACH(window, &writer->held)
		bytes += profile_memory(window->profile);
	return bytes;
}

static struct error *write_held(struct store_writer *writer)
{
	while (writer->held.count) {
		struct error *err = store_write(writer->store, writer->held.items, 1);
		if (err) {
			for (; writer->held.count > 1 && held_bytes(writer) > MAX_HELD_BYTES;
			     writer->dropped++)
				drop_oldest(writer);
			return error_wrap(err,
					  "windows wait in memory, and the oldest may be lost");
		}
		drop_oldest(writer);
		writer->written++;
	}
	return NULL;
}

static struct error *maintain_if_due(struct store_writer *writer)
{
	uint64_t now_ns = clock_monotonic_ns();
	if (writer->maintained_ns && !writer->complaint &&
	    now_ns < writer->maintained_ns + writer->maintenance.pause_ns)
		return NULL;
	writer->maintained_ns = now_ns;
	return store_maintain(writer->store, writer->maintenance.clock.now_ns);
}

// Each trouble is told once, and so is its end.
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

bool store_writer_add(struct store_writer *writer, struct profile *profile)
{
	maintenance_watch_clock(&writer->maintenance);
	if (profile->start_ns - writer->last_end_ns + EDGE_SLACK_NS < 2 * EDGE_SLACK_NS)
		profile->start_ns = writer->last_end_ns;
	writer->last_end_ns = profile->end_ns;
	VEC_PUSH(&writer->held, {.profile = profile});
	// On a full disk, what expires may make room.
	CLEANUP(error_destroy) struct error *write_failure = write_held(writer);
	CLEANUP(error_destroy) struct error *maintenance_failure = maintain_if_due(writer);
	report(writer, write_failure ?: maintenance_failure);
	return !writer->held.count;
}

void store_writer_write_metrics(const struct store_writer *writer, FILE *out)
{
	metrics_write(out, "windows_written_total", "Windows that were stored.",
		      (double)writer->written);
	metrics_write(out, "windows_held", "Windows in memory that could not be stored yet.",
		      (double)writer->held.count);
	metrics_write(out, "windows_dropped_total", "Windows lost while the store failed.",
		      (double)writer->dropped);
	metrics_write(out, "store_failures_total", "Failures to write or to maintain the store.",
		      (double)writer->failures);
	metrics_write(out, "clock_steps_total", "Steps of the clock, either way.",
		      (double)writer->maintenance.clock_steps);
}

void store_writer_clear(struct store_writer *writer)
{
	while (writer->held.count)
		drop_oldest(writer);
	VEC_FREE(&writer->held);
	store_close(writer->store);
	free(writer->complaint);
}
