#include "agent/forward.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/text.h"
#include "http/backoff.h"
#include "server/metrics.h"
#include "store/outbox.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/eventfd.h>

#define FAREWELL_S 3
#define MAX_BATCH_MEMORY (4 << 20)
#define WARNING_INTERVAL_NS (600 * NS_PER_S)

enum figure {
	SENT,
	REFUSED,
	DROPPED,
	WAITING,
	FAILURES,
	FIGURE_COUNT
};

static const struct {
	const char *name, *help;
} metrics[FIGURE_COUNT] = {
	[SENT] = {"push_sent_windows_total", "Windows that the receiver acknowledged."},
	[REFUSED] = {"push_refused_windows_total",
		     "Windows lost because the receiver refused them."},
	[DROPPED] = {"push_dropped_windows_total", "Windows that the store dropped unsent."},
	[WAITING] = {"push_waiting_windows", "Windows in the store that are still to be sent."},
	[FAILURES] = {"push_failures_total", "Requests that failed and were repeated."},
};

struct lane {
	struct forwarder *forwarder;
	struct receiver *receiver;
	pthread_t thread;
	bool started;
	int written_fd; // an eventfd
	_Atomic uint64_t figures[FIGURE_COUNT];
	uint64_t next_warning_ns; // 0 while all is well
};

struct forwarder {
	struct store *store;
	uint64_t spread_ns;
	int stopping_fd; // an eventfd that stays readable
	atomic_bool cancelled;
	struct lane *lanes;
	size_t lane_count;
};

// False, at once, when the agent is stopping.
static bool lane_sleep(const struct lane *lane, uint64_t ns)
{
	struct pollfd stopping = {lane->forwarder->stopping_fd, POLLIN};
	return poll(&stopping, 1, (int)(ns / NS_PER_MS) + 1) <= 0;
}

static void warn(struct lane *lane, const struct error *cause, const char *outcome)
{
	uint64_t now_ns = clock_monotonic_ns();
	if (now_ns < lane->next_warning_ns)
		return;
	lane->next_warning_ns = now_ns + WARNING_INTERVAL_NS;
	CLEANUP(error_destroy)
	struct error *warning =
		error_create("cannot push to %s, so %s: %s", receiver_name(lane->receiver), outcome,
			     cause->message);
	if (cause->hint)
		warning = error_hint(warning, "%s", cause->hint);
	error_print(warning, "warning", stderr);
}

static bool wait_to_retry(void *context, const struct push_failure *failure)
{
	struct lane *lane = context;
	lane->figures[FAILURES]++;
	warn(lane, failure->cause, "windows wait in the store");
	return lane_sleep(lane, failure->wait_ns);
}

static void note_success(struct lane *lane, size_t count)
{
	lane->figures[SENT] += count;
	if (lane->next_warning_ns)
		fprintf(stderr, "Pushing to %s works again.\n", receiver_name(lane->receiver));
	lane->next_warning_ns = 0;
}

// Fails if the windows are still to be sent.
static struct error *send_windows(struct lane *lane, const struct window *windows, size_t count)
{
	struct patience patience = {wait_to_retry, lane, &lane->forwarder->cancelled};
	CLEANUP(error_destroy)
	struct error *refusal = receiver_push(lane->receiver, windows, count, &patience);
	if (!refusal) {
		note_success(lane, count);
	} else if (refusal->errnum == ECANCELED) {
		return TAKE(refusal);
	} else if (count > 1) {
		return send_windows(lane, windows, count / 2)
			       ?: send_windows(lane, windows + count / 2, count - count / 2);
	} else {
		lane->figures[REFUSED]++;
		warn(lane, refusal, "a window is lost to it");
	}
	return outbox_acknowledge(lane->forwarder->store, receiver_name(lane->receiver),
				  windows[count - 1].id.sequence);
}

// A damaged window ends the batch, and is dropped once it is the oldest.
static struct error *read_batch(struct lane *lane, struct window_vec *batch)
{
	struct store *store = lane->forwarder->store;
	const char *name = receiver_name(lane->receiver);
	struct window next = {0};
	size_t memory = 0;
	while (batch->count < receiver_max_windows(lane->receiver) && memory < MAX_BATCH_MEMORY &&
	       !lane->forwarder->cancelled) {
		CLEANUP(error_destroy)
		struct error *err = outbox_peek(store, name, next.id.sequence, &next);
		if (err && err->errnum == EBADMSG) {
			if (batch->count)
				break;
			warn(lane, err, "a window is lost to it");
			struct error *failure = outbox_drop(store, name, next.id.sequence);
			if (failure)
				return failure;
		} else if (err || !next.profile) {
			return TAKE(err);
		} else {
			memory += profile_memory(next.profile);
			VEC_PUSH(batch, next);
		}
	}
	return NULL;
}

static struct error *drain(struct lane *lane)
{
	for (;;) {
		CLEANUP(windows_clear) struct window_vec batch = {0};
		struct error *err = read_batch(lane, &batch);
		if (!err && batch.count)
			err = send_windows(lane, batch.items, batch.count);
		if (err || !batch.count || lane->forwarder->cancelled)
			return err;
	}
}

// False when the agent is stopping.
static bool await_window(struct lane *lane)
{
	struct pollfd events[] = {{lane->written_fd, POLLIN},
				  {lane->forwarder->stopping_fd, POLLIN}};
	poll(events, ARRAY_SIZE(events), -1);
	eventfd_read(lane->written_fd, &(eventfd_t){0});
	return lane_sleep(lane, jitter_ns(lane->forwarder->spread_ns));
}

static void *run_lane(void *context)
{
	struct lane *lane = context;
	for (bool last_round = false;; last_round = !await_window(lane)) {
		CLEANUP(error_destroy) struct error *err = drain(lane);
		if (last_round || (err && err->errnum == ECANCELED))
			return NULL;
		if (err)
			warn(lane, err, "windows wait in the store");
	}
}

static struct error *start_lane(struct lane *lane)
{
	// Signals are for the agent's loop.
	sigset_t all;
	sigfillset(&all);
	pthread_attr_t attributes;
	pthread_attr_init(&attributes);
	pthread_attr_setsigmask_np(&attributes, &all);
	int errnum = pthread_create(&lane->thread, &attributes, run_lane, lane);
	pthread_attr_destroy(&attributes);
	lane->started = !errnum;
	return errnum ? error_errno(errnum, "cannot start a thread for pushing") : NULL;
}

static struct error *add_lane(struct forwarder *forwarder, const struct push_target *target,
			      struct string_vec *names)
{
	struct lane *lane = &forwarder->lanes[forwarder->lane_count++];
	lane->forwarder = forwarder;
	lane->written_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (lane->written_fd < 0 || forwarder->stopping_fd < 0)
		return error_errno(errno, "cannot create an eventfd");
	struct error *err = receiver_create(target, &lane->receiver);
	if (err)
		return err;
	const char *name = receiver_name(lane->receiver);
	VEC_FOREACH(other, names)
		if (text_equals(*other, name))
			return error_usage("--push names %s twice", name);
	VEC_PUSH(names, name);
	return NULL;
}

struct error *forwarder_create(struct store *store, const struct push_targets *targets,
			       uint64_t spread_ns, struct forwarder **ret)
{
	CLEANUP(forwarder_destroy) struct forwarder *forwarder = xcalloc(1, sizeof(*forwarder));
	forwarder->store = store;
	forwarder->spread_ns = spread_ns;
	forwarder->lanes = xcalloc(targets->count, sizeof(struct lane));
	forwarder->stopping_fd = eventfd(0, EFD_CLOEXEC);
	CLEANUP(vec_free) struct string_vec names = {0};
	struct error *err = NULL;
	for (size_t i = 0; !err && i < targets->count; i++)
		err = add_lane(forwarder, &targets->items[i], &names);
	if (!err)
		err = outbox_set_receivers(store, &names);
	for (size_t i = 0; !err && i < targets->count; i++)
		err = start_lane(&forwarder->lanes[i]);
	if (!err)
		*ret = TAKE(forwarder);
	return err;
}

void forwarder_destroy(struct forwarder *forwarder)
{
	if (!forwarder)
		return;
	eventfd_write(forwarder->stopping_fd, 1);
	struct timespec deadline;
	// ThreadSanitizer (GCC 12) does not know pthread_clockjoin_np, which takes a better clock.
	clock_gettime(CLOCK_REALTIME, &deadline);
	deadline.tv_sec += FAREWELL_S;
	for (size_t i = 0; i < forwarder->lane_count; i++) {
		struct lane *lane = &forwarder->lanes[i];
		if (lane->started && pthread_timedjoin_np(lane->thread, NULL, &deadline) != 0) {
			forwarder->cancelled = true;
			pthread_join(lane->thread, NULL);
		}
		receiver_destroy(lane->receiver);
		cleanup_close(&lane->written_fd);
	}
	cleanup_close(&forwarder->stopping_fd);
	free(forwarder->lanes);
	free(forwarder);
}

void forwarder_notify(struct forwarder *forwarder)
{
	for (size_t i = 0; i < forwarder->lane_count; i++)
		eventfd_write(forwarder->lanes[i].written_fd, 1);
}

void forwarder_write_metrics(struct forwarder *forwarder, FILE *out)
{
	struct lane *end = forwarder->lanes + forwarder->lane_count;
	for (struct lane *lane = forwarder->lanes; lane < end; lane++) {
		struct outbox_status status;
		if (error_discard(outbox_status(forwarder->store, receiver_name(lane->receiver),
						&status)))
			continue;
		lane->figures[WAITING] = status.waiting;
		lane->figures[DROPPED] = status.dropped;
	}
	for (enum figure figure = 0; forwarder->lane_count && figure < FIGURE_COUNT; figure++) {
		metrics_describe(out, metrics[figure].name, metrics[figure].help);
		for (struct lane *lane = forwarder->lanes; lane < end; lane++)
			metrics_add(out, metrics[figure].name, "receiver",
				    receiver_name(lane->receiver), (double)lane->figures[figure]);
	}
}
