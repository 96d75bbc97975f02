#include "record/memory_report.h"

#include "base/clock.h"
#include "base/stop_signals.h"
#include "proc/memory_limit.h"
#include "proc/pages.h"
#include "profile/model/copy.h"
#include "record/levels.h"
#include "record/target.h"
#include "runtime/hotspot/detect.h"

// `rss` is read in between too, which tells steady growth from a swing. A step is long enough to
// hold a job that runs once a second.
#define MIN_STEP_NS (1250 * NS_PER_MS)
#define MAX_STEPS 8

#define LEVELS_OF_HEAP (LEVEL_BIT(EVENT_HEAP) | LEVEL_BIT(EVENT_RETAINED))

struct session {
	struct memory_screen *screen;
	struct level_limits limits;
	struct level_memos memos;
	uint64_t start_ticks;
	uint64_t first_ns;
	struct profile *latest; // reading
};

static void cleanup_session_clear(struct session *session)
{
	level_memos_clear(&session->memos);
	profile_destroy(session->latest);
}

static bool has_exited(const struct session *session)
{
	struct process_status process;
	struct resident_size size;
	return error_discard(process_read(session->screen->pid, &process)) ||
	       process.start_ticks != session->start_ticks ||
	       (!process.kernel_thread && !resident_size_read(process.pid, &size));
}

// The report needs `rss`, but can do without the heap.
static struct error *take_reading(struct session *session, bool with_heap)
{
	struct memory_screen *screen = session->screen;
	CLEANUP(profile_destroy) struct profile *profile = profile_create(RESOLUTION_NONE);
	struct level_request request = {screen->pid, LEVEL_BIT(EVENT_RSS), session->limits};
	uint64_t now_ns = clock_monotonic_ns();
	struct memory_limit limit = memory_limit_of_process(screen->pid);
	struct error *err = levels_read(&request, &session->memos, profile);
	if (err)
		return err;
	request.events = LEVELS_OF_HEAP;
	if (with_heap && process_is_jvm(screen->pid))
		profile_warn_of(profile, levels_read(&request, &session->memos, profile));
	session->first_ns = session->first_ns ?: now_ns;
	screen->elapsed_ns = now_ns - session->first_ns;
	screen->limit_bytes = limit.bytes;
	screen->charged_bytes = limit.charged_bytes;
	screen->reclaimable_bytes = limit.file_bytes;
	memory_readings_extend(&screen->readings, profile);
	profile_destroy(session->latest);
	session->latest = TAKE(profile);
	return NULL;
}

// Returns false if a signal came first.
static bool sleep_until(uint64_t deadline_ns, const sigset_t *signals)
{
	for (uint64_t now_ns = clock_monotonic_ns(); now_ns < deadline_ns;
	     now_ns = clock_monotonic_ns()) {
		uint64_t left_ns = deadline_ns - now_ns;
		struct timespec left = {(time_t)(left_ns / NS_PER_S), (long)(left_ns % NS_PER_S)};
		if (sigtimedwait(signals, NULL, &left) > 0)
			return false;
	}
	return true;
}

static struct error *watch(struct session *session, uint64_t duration_ns,
			   void (*announce)(const struct memory_screen *screen))
{
	sigset_t signals = stop_signals_block();
	announce(session->screen);
	uint64_t start_ns = clock_monotonic_ns();
	uint64_t steps = MIN(MAX(duration_ns / MIN_STEP_NS, 1), MAX_STEPS);
	for (uint64_t step = 1;; step++) {
		bool is_last = !sleep_until(start_ns + duration_ns / steps * step, &signals) ||
			       step == steps;
		// A second Ctrl-C does not wait for a large heap to be read.
		if (is_last)
			sigprocmask(SIG_UNBLOCK, &signals, NULL);
		struct error *err = has_exited(session) ? NULL : take_reading(session, is_last);
		if (has_exited(session)) {
			error_destroy(err);
			session->screen->has_exited = true;
			return NULL;
		}
		if (err || is_last)
			return err;
	}
}

struct error *memory_report_take(pid_t pid, uint64_t duration_ns, struct level_limits limits,
				 void (*announce)(const struct memory_screen *screen),
				 struct memory_screen *ret)
{
	struct process_status process;
	struct error *err = target_find_process(pid, &ret->pid) ?: process_read(ret->pid, &process);
	if (err)
		return err;
	ret->title = target_describe_process(ret->pid);
	ret->facts = profile_create(RESOLUTION_NONE);
	CLEANUP(session_clear)
	struct session session = {ret, limits, .start_ticks = process.start_ticks};
	err = take_reading(&session, true);
	if (!err && duration_ns) {
		CLEANUP(profile_destroy) struct profile *first = TAKE(session.latest);
		err = watch(&session, duration_ns, announce);
		if (!session.latest) {
			session.latest = TAKE(first);
		} else {
			memory_readings_add(&ret->readings, LEVEL_BEFORE, first);
			profile_merge_header(ret->facts, first);
		}
	}
	if (err)
		return err;
	memory_readings_add(&ret->readings, LEVEL_AFTER, session.latest);
	profile_merge_header(ret->facts, session.latest);
	return NULL;
}

void memory_report_clear(struct memory_screen *screen)
{
	free(screen->title);
	profile_destroy(screen->facts);
	memory_readings_clear(&screen->readings);
}
