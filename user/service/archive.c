#include "service/archive.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/text.h"
#include "base/units.h"
#include "service/metrics.h"

#include <inttypes.h>

#define MAX_HELD_BYTES (8 << 20)
// Capture reads the clock anew for each window, so the edges of neighbours differ by a moment.
#define EDGE_SLACK_NS (100 * NS_PER_MS)

struct error *archive_open(struct archive *archive, const struct store_options *options)
{
	if (strstr(options->location, "://"))
		return error_hint(error_usage("an agent's --store is a folder"),
				  "--push sends its windows to a server");
	archive->upkeep = upkeep_start(options);
	uint64_t now_ns = archive->upkeep.clock.now_ns;
	struct store_extent extent = {0};
	struct error *err = store_open(options, &archive->store);
	err = err ?: store_extent(archive->store, &extent);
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

static void drop_oldest(struct archive *archive)
{
	profile_destroy(archive->held.items[0].profile);
	memmove(archive->held.items, archive->held.items + 1,
		--archive->held.count * sizeof(struct window));
}

static size_t held_bytes(const struct archive *archive)
{
	size_t bytes = 0;
	VEC_FOREACH(window, &archive->held)
		bytes += profile_memory(window->profile);
	return bytes;
}

static struct error *write_held(struct archive *archive)
{
	while (archive->held.count) {
		struct error *err = store_write(archive->store, archive->held.items, 1);
		if (err) {
			for (; archive->held.count > 1 && held_bytes(archive) > MAX_HELD_BYTES;
			     archive->dropped++)
				drop_oldest(archive);
			return error_wrap(err,
					  "windows wait in memory, and the oldest may be lost");
		}
		drop_oldest(archive);
		archive->written++;
	}
	return NULL;
}

static struct error *maintain_if_due(struct archive *archive)
{
	uint64_t now_ns = clock_monotonic_ns();
	if (archive->maintained_ns && !archive->complaint &&
	    now_ns < archive->maintained_ns + archive->upkeep.pause_ns)
		return NULL;
	archive->maintained_ns = now_ns;
	return store_maintain(archive->store, archive->upkeep.clock.now_ns);
}

// Each trouble is told once, and so is its end.
static void report(struct archive *archive, const struct error *err)
{
	archive->failures += err != NULL;
	if (err && (!archive->complaint || !text_equals(archive->complaint, err->message)))
		error_print(err, "warning", stderr);
	else if (!err && archive->complaint)
		fprintf(stderr, "The store is being written again; %" PRIu64 " windows were lost\n",
			archive->dropped);
	free(archive->complaint);
	archive->complaint = err ? xstrdup(err->message) : NULL;
}

bool archive_add(struct archive *archive, struct profile *profile)
{
	upkeep_watch_clock(&archive->upkeep);
	if (profile->start_ns - archive->last_end_ns + EDGE_SLACK_NS < 2 * EDGE_SLACK_NS)
		profile->start_ns = archive->last_end_ns;
	archive->last_end_ns = profile->end_ns;
	VEC_PUSH(&archive->held, {.profile = profile});
	// On a full disk, what expires may make room.
	CLEANUP(error_destroy) struct error *write_failure = write_held(archive);
	CLEANUP(error_destroy) struct error *upkeep_failure = maintain_if_due(archive);
	report(archive, write_failure ?: upkeep_failure);
	return !archive->held.count;
}

void archive_write_metrics(const struct archive *archive, FILE *out)
{
	metrics_write(out, "windows_written_total", "Windows that were stored.",
		      (double)archive->written);
	metrics_write(out, "windows_held", "Windows in memory that could not be stored yet.",
		      (double)archive->held.count);
	metrics_write(out, "windows_dropped_total", "Windows lost while the store failed.",
		      (double)archive->dropped);
	metrics_write(out, "store_failures_total", "Failures to write or to maintain the store.",
		      (double)archive->failures);
	metrics_write(out, "clock_steps_total", "Steps of the clock, either way.",
		      (double)archive->upkeep.clock_steps);
}

void archive_clear(struct archive *archive)
{
	while (archive->held.count)
		drop_oldest(archive);
	VEC_FREE(&archive->held);
	store_close(archive->store);
	free(archive->complaint);
}
