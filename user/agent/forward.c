#include "agent/forward.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/text.h"
#include "http/backoff.h"
#include "server/metrics.h"
#include "store/outbox.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/eventfd.h>

#define LAST_PUSH_TIMEOUT_S 3
#define MAX_BATCH_MEMORY (4 << 20)
#define WARNING_INTERVAL_NS (600 * NS_PER_S)

enum figure {
	SENT,
	REDUCED,
	REFUSED,
	DROPPED,
	WAITING,
	FAILURES,
	HELD,
	HELD_LOST,
	FIGURE_COUNT
};

static const struct {
	const char *name, *help;
} metrics[FIGURE_COUNT] = {
	[SENT] = {"push_sent_windows_total", "Windows that the receiver acknowledged."},
	[REDUCED] = {"push_reduced_windows_total",
		     "Windows sent without their details, to an older server."},
	[REFUSED] = {"push_refused_windows_total",
		     "Windows lost because the receiver refused them."},
	[DROPPED] = {"push_dropped_windows_total", "Windows that the store dropped unsent."},
	[WAITING] = {"push_waiting_windows", "Windows in the store that are still to be sent."},
	[FAILURES] = {"push_failures_total", "Requests that failed and were repeated."},
	[HELD] = {"push_held_requests", "Requests held in memory because their service got a 429."},
	[HELD_LOST] = {"push_held_requests_lost_total", "Held requests that were given up."},
};

struct sender {
	struct forwarder *forwarder;
	struct receiver *receiver;
	pthread_t thread;
	bool started;
	int written_fd;		  // an eventfd
	pthread_mutex_t counting; // keeps an older count from replacing a newer one
	_Atomic uint64_t figures[FIGURE_COUNT];
	uint64_t next_warning_ns; // 0 while all is well
	uint64_t next_notice_ns;
	uint64_t pushed_sequence; // ahead of the store's mark while a 429 may be temporary
	uint64_t unacknowledged;  // the windows in between that were not refused
	uint64_t throttled;	  // replies with 429 that FAILURES has counted
};

struct forwarder {
	struct store *store;
	uint64_t spread_ns;
	int stopping_fd; // an eventfd that stays readable
	atomic_bool cancelled;
	struct sender *senders;
	size_t sender_count;
	struct string_vec names; // of the receivers, which own them
};

// Returns false at once when the agent is stopping.
static bool sender_sleep(const struct sender *sender, uint64_t ns)
{
	struct pollfd stopping = {sender->forwarder->stopping_fd, POLLIN};
	return poll(&stopping, 1, (int)(ns / NS_PER_MS) + 1) <= 0;
}

static void warn(struct sender *sender, const struct error *cause, const char *outcome)
{
	uint64_t now_ns = clock_monotonic_ns();
	if (now_ns < sender->next_warning_ns)
		return;
	sender->next_warning_ns = now_ns + WARNING_INTERVAL_NS;
	CLEANUP(error_destroy)
	struct error *warning =
		error_create("cannot push to %s, so %s: %s", receiver_name(sender->receiver),
			     outcome, cause->message);
	if (cause->hint)
		warning = error_hint(warning, "%s", cause->hint);
	error_print(warning, "warning", stderr);
}

static bool wait_to_retry(void *context, const struct push_failure *failure)
{
	struct sender *sender = context;
	sender->figures[FAILURES] +=
		!receiver_backlog(sender->receiver).held || failure->status != 429;
	warn(sender, failure->cause, "windows wait in the store");
	return sender_sleep(sender, failure->wait_ns);
}

static void print_notice(void *context, const struct error *warning)
{
	struct sender *sender = context;
	if (clock_monotonic_ns() < sender->next_notice_ns)
		return;
	sender->next_notice_ns = clock_monotonic_ns() + WARNING_INTERVAL_NS;
	error_print(warning, "warning", stderr);
}

static void note_success(struct sender *sender, size_t count)
{
	uint64_t reduced = receiver_reduced_windows(sender->receiver);
	if (reduced && !sender->figures[REDUCED]) {
		CLEANUP(error_destroy)
		struct error *warning = receiver_explain_reduction(sender->receiver);
		error_print(warning, "warning", stderr);
	}
	sender->figures[REDUCED] = reduced;
	sender->unacknowledged += count;
	if (sender->next_warning_ns)
		fprintf(stderr, "Pushing to %s works again.\n", receiver_name(sender->receiver));
	sender->next_warning_ns = 0;
}

// The metrics are read on the capture thread, which must not wait for the store.
static void count_outbox(struct sender *sender)
{
	struct outbox_status status;
	pthread_mutex_lock(&sender->counting);
	if (!error_discard(outbox_status(sender->forwarder->store, receiver_name(sender->receiver),
					 &status))) {
		sender->figures[DROPPED] = status.dropped;
		sender->figures[WAITING] = status.waiting;
	}
	pthread_mutex_unlock(&sender->counting);
}

// Windows stay in the store while a 429 may be temporary, so that a restart loses nothing. A
// lasting 429 must not keep them there, or a restart would send the other services' samples twice.
static struct error *acknowledge(struct sender *sender, uint64_t sequence)
{
	struct receiver_backlog backlog = receiver_backlog(sender->receiver);
	sender->figures[HELD] = backlog.held;
	sender->figures[HELD_LOST] = backlog.lost;
	sender->figures[FAILURES] += backlog.throttled - sender->throttled;
	sender->throttled = backlog.throttled;
	sender->pushed_sequence = backlog.may_pass ? sequence : 0;
	if (backlog.may_pass)
		return NULL;
	sender->figures[SENT] += sender->unacknowledged;
	sender->unacknowledged = 0;
	struct error *err = outbox_acknowledge(sender->forwarder->store,
					       receiver_name(sender->receiver), sequence);
	count_outbox(sender);
	return err;
}

// Fails if the windows are still to be sent.
static struct error *send_windows(struct sender *sender, const struct window *windows, size_t count)
{
	struct retry_policy retry = {wait_to_retry, print_notice, sender,
				     &sender->forwarder->cancelled};
	CLEANUP(error_destroy)
	struct error *refusal = receiver_push(sender->receiver, windows, count, &retry);
	if (!refusal) {
		note_success(sender, count);
	} else if (refusal->errnum == ECANCELED) {
		return TAKE(refusal);
	} else if (count > 1) {
		return send_windows(sender, windows, count / 2)
			       ?: send_windows(sender, windows + count / 2, count - count / 2);
	} else {
		sender->figures[REFUSED]++;
		warn(sender, refusal, "a window is lost to it");
	}
	return acknowledge(sender, windows[count - 1].id.sequence);
}

// A damaged window ends the batch, and is dropped once it is the oldest unsent window.
static struct error *read_batch(struct sender *sender, struct window_vec *batch)
{
	struct store *store = sender->forwarder->store;
	const char *name = receiver_name(sender->receiver);
	struct window next = {.id.sequence = sender->pushed_sequence};
	size_t memory = 0;
	while (batch->count < receiver_max_windows(sender->receiver) && memory < MAX_BATCH_MEMORY &&
	       !sender->forwarder->cancelled) {
		CLEANUP(error_destroy)
		struct error *err = outbox_peek(store, name, next.id.sequence, &next);
		if (err && err->errnum == EBADMSG) {
			if (batch->count)
				break;
			warn(sender, err, "a window is lost to it");
			struct error *failure = outbox_drop(store, name, next.id.sequence);
			if (failure)
				return failure;
			count_outbox(sender);
		} else if (err || !next.profile) {
			return TAKE(err);
		} else {
			memory += profile_memory(next.profile);
			VEC_PUSH(batch, next);
		}
	}
	return NULL;
}

static struct error *drain(struct sender *sender)
{
	for (;;) {
		CLEANUP(windows_clear) struct window_vec batch = {0};
		struct error *err = read_batch(sender, &batch);
		if (!err && batch.count)
			err = send_windows(sender, batch.items, batch.count);
		if (err || !batch.count || sender->forwarder->cancelled)
			return err;
	}
}

// Returns false when the agent is stopping.
static bool await_window(struct sender *sender)
{
	struct pollfd events[] = {{sender->written_fd, POLLIN},
				  {sender->forwarder->stopping_fd, POLLIN}};
	poll(events, ARRAY_SIZE(events), -1);
	eventfd_read(sender->written_fd, &(eventfd_t){0});
	return sender_sleep(sender, jitter_ns(sender->forwarder->spread_ns));
}

static void *run_sender(void *context)
{
	struct sender *sender = context;
	for (bool last_round = false;; last_round = !await_window(sender)) {
		CLEANUP(error_destroy) struct error *err = drain(sender);
		if (last_round || (err && err->errnum == ECANCELED))
			return NULL;
		if (err)
			warn(sender, err, "windows wait in the store");
	}
}

static struct error *start_sender(struct sender *sender)
{
	// Only the agent's loop handles signals.
	sigset_t all;
	sigfillset(&all);
	pthread_attr_t attributes;
	pthread_attr_init(&attributes);
	pthread_attr_setsigmask_np(&attributes, &all);
	int errnum = pthread_create(&sender->thread, &attributes, run_sender, sender);
	pthread_attr_destroy(&attributes);
	sender->started = !errnum;
	return errnum ? error_errno(errnum, "cannot start a thread for pushing") : NULL;
}

static struct error *add_sender(struct forwarder *forwarder, const struct push_target *target)
{
	struct sender *sender = &forwarder->senders[forwarder->sender_count++];
	sender->forwarder = forwarder;
	pthread_mutex_init(&sender->counting, NULL);
	sender->written_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (sender->written_fd < 0 || forwarder->stopping_fd < 0)
		return error_errno(errno, "cannot create an eventfd");
	struct error *err = receiver_create(target, &sender->receiver);
	if (err)
		return err;
	const char *name = receiver_name(sender->receiver);
	VEC_FOREACH(other, &forwarder->names)
		if (text_equals(*other, name))
			return error_usage("--push names %s twice", name);
	VEC_PUSH(&forwarder->names, name);
	return NULL;
}

struct error *forwarder_register(struct forwarder *forwarder)
{
	struct error *err = outbox_set_receivers(forwarder->store, &forwarder->names);
	for (size_t i = 0; i < forwarder->sender_count; i++)
		count_outbox(&forwarder->senders[i]);
	return err;
}

struct error *forwarder_create(struct store *store, const struct push_targets *targets,
			       uint64_t spread_ns, struct forwarder **ret)
{
	CLEANUP(forwarder_destroy) struct forwarder *forwarder = xcalloc(1, sizeof(*forwarder));
	forwarder->store = store;
	forwarder->spread_ns = spread_ns;
	forwarder->senders = xcalloc(targets->count, sizeof(struct sender));
	forwarder->stopping_fd = eventfd(0, EFD_CLOEXEC);
	struct error *err = NULL;
	for (size_t i = 0; !err && i < targets->count; i++)
		err = add_sender(forwarder, &targets->items[i]);
	if (!err)
		err = forwarder_register(forwarder);
	for (size_t i = 0; !err && i < targets->count; i++)
		err = start_sender(&forwarder->senders[i]);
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
	deadline.tv_sec += LAST_PUSH_TIMEOUT_S;
	for (size_t i = 0; i < forwarder->sender_count; i++) {
		struct sender *sender = &forwarder->senders[i];
		if (sender->started && pthread_timedjoin_np(sender->thread, NULL, &deadline) != 0) {
			forwarder->cancelled = true;
			pthread_join(sender->thread, NULL);
		}
		if (sender->figures[HELD] && !sender->pushed_sequence)
			fprintf(stderr,
				"warning: %s still answers 429 for some services, so the samples "
				"of %" PRIu64 " requests are lost\n",
				receiver_name(sender->receiver), (uint64_t)sender->figures[HELD]);
		receiver_destroy(sender->receiver);
		cleanup_close(&sender->written_fd);
	}
	cleanup_close(&forwarder->stopping_fd);
	VEC_FREE(&forwarder->names);
	free(forwarder->senders);
	free(forwarder);
}

void forwarder_notify(struct forwarder *forwarder)
{
	for (size_t i = 0; i < forwarder->sender_count; i++) {
		count_outbox(&forwarder->senders[i]);
		eventfd_write(forwarder->senders[i].written_fd, 1);
	}
}

void forwarder_write_metrics(struct forwarder *forwarder, FILE *out)
{
	struct sender *end = forwarder->senders + forwarder->sender_count;
	for (enum figure figure = 0; forwarder->sender_count && figure < FIGURE_COUNT; figure++) {
		metrics_describe(out, metrics[figure].name, metrics[figure].help);
		for (struct sender *sender = forwarder->senders; sender < end; sender++)
			metrics_add(out, metrics[figure].name, "receiver",
				    receiver_name(sender->receiver),
				    (double)sender->figures[figure]);
	}
}
