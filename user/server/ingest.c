#include "server/ingest.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/text.h"
#include "base/units.h"
#include "push/wire.h"
#include "server/metrics.h"

#include <errno.h>
#include <semaphore.h>
#include <stdatomic.h>

// This limits the memory of the windows that wait for the store. Past it, agents are told to retry
// later.
#define MAX_WAITING_BYTES (512 << 20)
#define BUSY_RETRY_AFTER_S 5
// A failure is forgotten after this long. A load balancer sends nothing to an unhealthy server, so
// no later write could clear the failure.
#define FAILURE_MEMORY_NS (60 * NS_PER_S)
#define MAX_CLOCK_LEAD_NS (86400 * NS_PER_S)

enum outcome {
	STORED,
	REFUSED,
	BUSY,
	FAILED,
	OUTCOME_COUNT
};

static const char *const outcome_names[OUTCOME_COUNT] = {"stored", "refused", "busy", "failed"};

struct ingest {
	struct store *store;
	uint64_t retention_ns;
	sem_t decoders; // one for each CPU: more would only hold more unpacked bodies at once
	_Atomic uint64_t waiting_bytes;
	_Atomic uint64_t requests[OUTCOME_COUNT], windows, bytes;
	_Atomic uint64_t failed_ns; // when the latest write failed; 0 if it succeeded
};

struct ingest *ingest_create(struct store *store, uint64_t retention_ns)
{
	struct ingest *ingest = xcalloc(1, sizeof(*ingest));
	ingest->store = store;
	ingest->retention_ns = retention_ns;
	sem_init(&ingest->decoders, 0, sysconf(_SC_NPROCESSORS_ONLN));
	return ingest;
}

void ingest_destroy(struct ingest *ingest)
{
	free(ingest);
}

static struct error *check_time(const struct ingest *ingest, const struct profile *profile)
{
	uint64_t now_ns = clock_unix_ns(), end_ns = MAX(profile->start_ns, profile->end_ns);
	if (end_ns > now_ns + MAX_CLOCK_LEAD_NS)
		return error_hint(error_create("a window lies %s in the future",
					       duration_format(end_ns - now_ns).text),
				  "set the clock of its host");
	if (ingest->retention_ns && profile->start_ns + ingest->retention_ns < now_ns)
		return error_hint(error_create("a window is %s old",
					       duration_format(now_ns - profile->start_ns).text),
				  "this server's --retention or --window-retention is %s",
				  duration_format(ingest->retention_ns).text);
	return NULL;
}

// A query's result has the properties of its first window, so one host's properties would seem to
// describe the whole fleet.
static void forget_own_properties(struct profile *profile)
{
	size_t kept = 0;
	VEC_FOREACH(property, &profile->properties)
		if (text_equals(property->key, PROPERTY_APPROXIMATE_LEAVES))
			profile->properties.items[kept++] = *property;
	profile->properties.count = kept;
}

static struct error *read_windows(struct ingest *ingest, const struct byte_vec *body,
				  struct window_vec *windows, struct http_reply *reply)
{
	struct error *err = wire_decode(body->items, body->count, windows);
	if (err) {
		reply->status = err->usage ? 400 : err->errnum == EFBIG ? 413 : 501;
		return err;
	}
	for (size_t i = 0; !err && i < windows->count; i++)
		err = check_time(ingest, windows->items[i].profile);
	VEC_FOREACH(window, windows)
		forget_own_properties(window->profile);
	if (err)
		reply->status = 422;
	return err;
}

static struct error *store_windows(struct ingest *ingest, const struct window_vec *windows)
{
	size_t bytes = 0;
	VEC_FOREACH(window, windows)
		bytes += profile_memory(window->profile);
	ingest->waiting_bytes += bytes;
	struct error *err = store_write(ingest->store, windows->items, windows->count);
	ingest->waiting_bytes -= bytes;
	ingest->failed_ns = err && err->errnum != ERANGE ? clock_monotonic_ns() : 0;
	return err;
}

static struct error *take_windows(void *context, const struct http_request *request,
				  struct http_reply *reply)
{
	struct ingest *ingest = context;
	CLEANUP(windows_clear) struct window_vec windows = {0};
	while (sem_wait(&ingest->decoders) != 0)
		continue;
	bool busy = ingest->waiting_bytes > MAX_WAITING_BYTES;
	struct error *err = busy ? error_create("too many windows are waiting for the store")
				 : read_windows(ingest, &request->body, &windows, reply);
	sem_post(&ingest->decoders);

	enum outcome outcome = busy ? BUSY : REFUSED;
	if (!err) {
		err = store_windows(ingest, &windows);
		outcome = !err ? STORED : err->errnum == ERANGE ? REFUSED : FAILED;
		reply->status = outcome == REFUSED ? 422 : reply->status;
	}
	ingest->requests[outcome]++;
	if (outcome == BUSY || outcome == FAILED) {
		reply->status = 503;
		reply->retry_after_s = busy ? BUSY_RETRY_AFTER_S : 0;
	}
	if (err)
		return err;
	ingest->windows += windows.count;
	ingest->bytes += request->body.count;
	struct json_object *json = json_object_new_object();
	json_add_u64(json, "stored", windows.count);
	http_reply_json(reply, json);
	return NULL;
}

const struct http_route ingest_routes[] = {
	{WIRE_PATH, take_windows, HTTP_WRITE, WIRE_MAX_BODY_BYTES},
	{0},
};

struct error *ingest_check_health(const struct ingest *ingest)
{
	uint64_t failed_ns = ingest->failed_ns;
	if (!failed_ns || clock_monotonic_ns() - failed_ns > FAILURE_MEMORY_NS)
		return NULL;
	return error_hint(error_create("windows cannot be stored"), "the agents' warnings say why");
}

void ingest_write_metrics(const struct ingest *ingest, uint64_t unread_uploads, FILE *out)
{
	metrics_describe(out, "ingest_requests_total", "Requests to ingest, by their outcome.");
	for (enum outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++)
		metrics_add(out, "ingest_requests_total", "outcome", outcome_names[outcome],
			    (double)(ingest->requests[outcome] +
				     (outcome == BUSY ? unread_uploads : 0)));
	metrics_write(out, "ingest_windows_total", "Windows acknowledged, repeats included.",
		      (double)ingest->windows);
	metrics_write(out, "ingest_bytes_total",
		      "The size of the request bodies that held the acknowledged windows.",
		      (double)ingest->bytes);
	metrics_write(out, "ingest_waiting_bytes", "Memory of the windows that wait for the store.",
		      (double)ingest->waiting_bytes);
}
