#include "agent/level_rounds.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/map.h"
#include "proc/pages.h"
#include "profile/model/copy.h"
#include "profile/model/memory_kind.h"

#include <errno.h>

// A level is read again after WINDOWS_PER_READING windows. `rss` is read sooner if its total has
// changed by more than 1/PARTS_OF_MOVE.
#define WINDOWS_PER_READING 6
#define PARTS_OF_MOVE 20
// People will later look for the cause of a rise by more than 1/PARTS_OF_LEAP, so its reading may
// exceed the budget.
#define PARTS_OF_LEAP 5

#define MAX_CLASSES 50
#define MARKER_OTHER_CLASSES "[other classes]"
#define READER_MEMORY_BYTES (12 << 20)

enum slot {
	SLOT_RSS,
	SLOT_HEAP,
	SLOT_COUNT
};

static const struct budget {
	enum event_id event;
	double share;	   // of the machine's CPU time
	double reserve_ns; // the most unused budget that can be saved
} budgets[SLOT_COUNT] = {
	[SLOT_RSS] = {EVENT_RSS, 0.00004, 100 * NS_PER_MS},
	[SLOT_HEAP] = {EVENT_HEAP, 0.0002, 100 * NS_PER_MS},
};

struct reading {
	struct profile *profile; // or NULL
	uint64_t time_ns;	 // on the monotonic clock; 0 before the first try
	uint64_t bytes;
};

struct watched {
	struct level_subject subject;
	struct level_memos memos;
	struct reading readings[SLOT_COUNT];
	uint64_t resident_bytes; // in this round
};

struct level_rounds {
	struct level_plan plan;
	uint64_t window_ns;
	struct map by_pid;
	double credit_ns[SLOT_COUNT];
	uint64_t credited_ns; // when the budgets were last refilled
};

static void watched_destroy(struct watched *watched)
{
	level_memos_clear(&watched->memos);
	for (enum slot slot = 0; slot < SLOT_COUNT; slot++)
		profile_destroy(watched->readings[slot].profile);
	free(watched);
}

struct level_rounds *level_rounds_create(const struct level_plan *plan, uint64_t window_ns)
{
	struct level_rounds *rounds = xcalloc(1, sizeof(*rounds));
	*rounds = (struct level_rounds){*plan, window_ns, .credited_ns = clock_monotonic_ns()};
	for (enum slot slot = 0; slot < SLOT_COUNT; slot++)
		rounds->credit_ns[slot] = budgets[slot].reserve_ns;
	return rounds;
}

void level_rounds_destroy(struct level_rounds *rounds)
{
	if (!rounds)
		return;
	MAP_FOREACH(entry, &rounds->by_pid)
		watched_destroy(entry->value.pointer);
	map_clear(&rounds->by_pid);
	free(rounds);
}

static void follow_subjects(struct level_rounds *rounds, const struct level_subjects *subjects)
{
	struct map listed = {0};
	VEC_FOREACH(subject, subjects) {
		struct watched *watched = map_get(&rounds->by_pid, subject->pid);
		if (watched && watched->subject.image == subject->image)
			map_remove(&rounds->by_pid, subject->pid);
		else
			watched = xcalloc(1, sizeof(*watched));
		struct resident_size size;
		resident_size_read(subject->pid, &size);
		watched->subject = *subject;
		watched->resident_bytes = resident_size_total(&size);
		map_insert(&listed, subject->pid)->pointer = watched;
	}
	MAP_FOREACH(entry, &rounds->by_pid)
		watched_destroy(entry->value.pointer);
	map_clear(&rounds->by_pid);
	rounds->by_pid = listed;
}

static int compare_weights(const void *a, const void *b)
{
	return COMPARE(((const struct sample *)b)->weight, ((const struct sample *)a)->weight);
}

// A reading is stored again with every window, so this drops the details that are not worth the
// space.
static struct profile *condense(struct profile *whole, enum slot slot)
{
	struct profile *kept = profile_create(RESOLUTION_NONE);
	CLEANUP(copier_clear) struct copier copier = {.to = kept, .from = whole};
	uint32_t rest = profile_add_marker(whole, MARKER_OTHER_CLASSES);
	VEC_SORT(&whole->samples, compare_weights);
	for (size_t i = 0; i < whole->samples.count; i++) {
		struct sample sample = whole->samples.items[i];
		if (slot == SLOT_RSS)
			sample.labels = profile_set_label(
				whole, sample.labels, LABEL_MEMORY_KIND,
				memory_kind_name(memory_kind_of_stack(whole, sample.stack)));
		else if (i >= MAX_CLASSES)
			sample.stack = profile_add_stack(whole, &rest, 1);
		copier_sample(&copier, &sample);
	}
	// The reader's own warnings contain figures, so each reading would store and print new
	// warnings.
	if (slot == SLOT_HEAP && whole->warnings.count)
		profile_warn(kept,
			     "the event heap is approximate for some processes; `smolder -e heap "
			     "PID` says why and by how much");
	return kept;
}

static void read_level(struct watched *watched, enum slot slot, struct profile *notes)
{
	struct reading *reading = &watched->readings[slot];
	CLEANUP(profile_destroy) struct profile *whole = profile_create(RESOLUTION_NONE);
	CLEANUP(free) char *pid = xasprintf("%d", watched->subject.pid);
	struct level_request request = {watched->subject.pid,
					LEVEL_BIT(budgets[slot].event),
					{READER_MEMORY_BYTES, .frugal = true},
					profile_set_label(whole, 0, LABEL_PID, pid)};
	struct error *err = levels_read(&request, &watched->memos, whole);
	// It is normal that a process cannot be read while it starts or ends. Any other failure is
	// reported only for the first reading.
	if (err && (err->errnum == ESRCH || err->errnum == EAGAIN || reading->time_ns))
		error_destroy(TAKE(err));
	if (err)
		profile_warn_of(notes, error_wrap(err, "cannot record %s",
						  event_descriptor(budgets[slot].event)->name));
	if (slot == SLOT_RSS && !reading->time_ns)
		VEC_FOREACH(warning, &whole->warnings)
			profile_warn(notes, "%s", *warning);
	profile_destroy(reading->profile);
	*reading = (struct reading){condense(whole, slot), clock_monotonic_ns()};
	VEC_FOREACH(sample, &whole->samples)
		reading->bytes += sample->weight;
}

static bool is_due(const struct level_rounds *rounds, const struct watched *watched, enum slot slot)
{
	const struct reading *last = &watched->readings[slot];
	uint64_t interval_ns = rounds->plan.intervals_ns[budgets[slot].event];
	// A round comes a little sooner or later than its time.
	uint64_t age_ns = clock_monotonic_ns() - last->time_ns + rounds->window_ns / 2;
	if (!(watched->subject.levels & LEVEL_BIT(budgets[slot].event)) || !watched->resident_bytes)
		return false;
	if (interval_ns)
		return !last->time_ns || age_ns >= interval_ns;
	// The first reading of rss is outside the budget, so that every process has a reading.
	bool has_leapt = watched->resident_bytes > last->bytes + last->bytes / PARTS_OF_LEAP &&
			 rounds->credit_ns[slot] > -budgets[slot].reserve_ns;
	if (rounds->credit_ns[slot] <= 0)
		return slot == SLOT_RSS && (!last->time_ns || has_leapt);
	uint64_t moved = MAX(watched->resident_bytes, last->bytes) -
			 MIN(watched->resident_bytes, last->bytes);
	bool is_old = age_ns >= WINDOWS_PER_READING * rounds->window_ns;
	if (slot != SLOT_RSS)
		return !last->bytes || is_old;
	// The reserve is kept for the processes whose total moves.
	return !last->bytes || moved > last->bytes / PARTS_OF_MOVE ||
	       (is_old && rounds->credit_ns[slot] >= budgets[slot].reserve_ns);
}

struct turn {
	uint64_t last_ns;
	struct watched *watched;
};

static int compare_turns(const void *a, const void *b)
{
	return COMPARE(((const struct turn *)a)->last_ns, ((const struct turn *)b)->last_ns);
}

// The oldest readings come first, so each process gets its turn.
static void read_what_is_due(struct level_rounds *rounds, enum slot slot, struct profile *notes)
{
	CLEANUP(vec_free) VEC(struct turn) turns = {0};
	MAP_FOREACH(entry, &rounds->by_pid) {
		struct watched *watched = entry->value.pointer;
		VEC_PUSH(&turns, {watched->readings[slot].time_ns, watched});
	}
	VEC_SORT(&turns, compare_turns);
	VEC_FOREACH(turn, &turns) {
		if (!is_due(rounds, turn->watched, slot))
			continue;
		uint64_t before_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
		read_level(turn->watched, slot, notes);
		if (slot != SLOT_RSS || turn->last_ns)
			rounds->credit_ns[slot] -=
				(double)(clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - before_ns);
	}
}

// The total of rss comes from the kernel in every round. Its division into kinds comes from the
// last reading.
static void add_resident(const struct watched *watched, struct profile *levels)
{
	const struct reading *reading = &watched->readings[SLOT_RSS];
	if (!reading->bytes || !watched->resident_bytes)
		return;
	double factor = MIN((double)watched->resident_bytes / (double)reading->bytes, 1);
	CLEANUP(copier_clear) struct copier copier = {.to = levels, .from = reading->profile};
	VEC_FOREACH(source, &reading->profile->samples) {
		struct sample sample = *source;
		sample.weight = (uint64_t)((double)sample.weight * factor);
		copier_sample(&copier, &sample);
	}
	if (watched->resident_bytes <= reading->bytes)
		return;
	uint32_t labels = copier_labels(&copier, reading->profile->samples.items[0].labels);
	struct level_request request = {.labels =
						profile_set_label(levels, labels, LABEL_MEMORY_KIND,
								  memory_kind_name(MEMORY_UNREAD))};
	level_add(levels, &request, EVENT_RSS, memory_kind_stack(levels, MEMORY_UNREAD, NULL), 1,
		  watched->resident_bytes - reading->bytes);
}

struct profile *level_rounds_run(struct level_rounds *rounds, const struct level_subjects *subjects)
{
	struct profile *levels = profile_create(RESOLUTION_NONE);
	uint64_t now_ns = clock_monotonic_ns();
	double machine_ns =
		(double)(now_ns - rounds->credited_ns) * (double)sysconf(_SC_NPROCESSORS_ONLN);
	rounds->credited_ns = now_ns;
	follow_subjects(rounds, subjects);
	for (enum slot slot = 0; slot < SLOT_COUNT; slot++) {
		double credit_ns = rounds->credit_ns[slot] + machine_ns * budgets[slot].share;
		rounds->credit_ns[slot] = MIN(credit_ns, budgets[slot].reserve_ns);
		read_what_is_due(rounds, slot, levels);
	}
	MAP_FOREACH(entry, &rounds->by_pid) {
		struct watched *watched = entry->value.pointer;
		// A reading of this round is newer than the total.
		if (watched->readings[SLOT_RSS].time_ns >= now_ns)
			watched->resident_bytes = watched->readings[SLOT_RSS].bytes;
		add_resident(watched, levels);
		if (watched->readings[SLOT_HEAP].profile)
			profile_merge(levels, watched->readings[SLOT_HEAP].profile);
	}
	return levels;
}
