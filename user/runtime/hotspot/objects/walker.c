#include "runtime/hotspot/objects/walker.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/hash.h"

// The walker stops waiting for a quiet round when it reaches one of these limits.
#define MAX_LATE_INTERRUPTIONS 24 // after the old spaces were read
#define MAX_ROUNDS 10000
#define MAX_WAIT_NS (10 * NS_PER_S)
#define MAX_REREADS 4 // of as many old bytes as the heap holds

#define PAUSE_POLL_NS (500 * NS_PER_US)
#define MOVING_POLL_NS (5 * NS_PER_MS)
#define FINGERPRINT_SIZE 256

struct progress {
	struct space space;
	struct reading reading;
	uint64_t next, unknown;
	uint64_t fingerprint;
};

DEFINE_VEC(progress_vec, struct progress)

struct walker {
	struct spaces spaces;
	struct klasses *klasses;
	struct scanner *scanner;
	struct space_list list;
	struct progress_vec progress; // for each space of the list
	struct byte_vec kept;	      // by the id of a reading

	struct walk_state {
		struct heap_moment moment; // of the round
		uint32_t round, late_interruptions;
		uint64_t waited_ns, reread_bytes, bytes;
		bool is_interrupted;
		bool is_last; // this round goes on whatever happens
	} state;
};

struct error *walker_create(struct heap *heap, struct walker **ret)
{
	CLEANUP(walker_destroy) struct walker *walker = xcalloc(1, sizeof(*walker));
	struct error *err =
		spaces_open(heap, &walker->spaces) ?: klasses_create(heap, &walker->klasses);
	if (err)
		return err;
	walker->scanner = scanner_create(&walker->spaces, walker->klasses);
	*ret = TAKE(walker);
	return NULL;
}

void walker_destroy(struct walker *walker)
{
	if (!walker)
		return;
	scanner_destroy(walker->scanner);
	klasses_destroy(walker->klasses);
	VEC_FREE(&walker->list.spaces);
	VEC_FREE(&walker->progress);
	VEC_FREE(&walker->kept);
	free(walker);
}

const struct spaces *walker_spaces(const struct walker *walker)
{
	return &walker->spaces;
}

struct klasses *walker_klasses(const struct walker *walker)
{
	return walker->klasses;
}

struct scanner *walker_scanner(const struct walker *walker)
{
	return walker->scanner;
}

bool walker_keeps(const struct walker *walker, uint32_t reading_id)
{
	return walker->kept.items[reading_id];
}

uint32_t walker_round(const struct walker *walker)
{
	return walker->state.round;
}

static bool has_changed(struct heap_moment before, struct heap_moment now)
{
	return before.in_pause || now.in_pause || now.collections != before.collections ||
	       now.marks != before.marks;
}

bool walker_is_interrupted(struct walker *walker)
{
	struct walk_state *state = &walker->state;
	if (!state->is_interrupted && !state->is_last)
		state->is_interrupted = has_changed(state->moment, spaces_moment(&walker->spaces));
	return state->is_interrupted;
}

// Lists the spaces as soon as nothing moves, and returns that moment.
static struct heap_moment await_quiet(struct walker *walker)
{
	for (struct walk_state *state = &walker->state;;) {
		uint64_t since_ns = clock_monotonic_ns();
		struct heap_moment moment = spaces_moment(&walker->spaces);
		bool gives_up = state->waited_ns >= MAX_WAIT_NS;
		if (!moment.in_pause || gives_up) {
			spaces_list(&walker->spaces, &walker->list);
			scanner_find_buffers(walker->scanner);
			if (gives_up || (!walker->list.is_moving &&
					 !has_changed(moment, spaces_moment(&walker->spaces))))
				return moment;
		}
		nanosleep(&(struct timespec){0, moment.in_pause ? PAUSE_POLL_NS : MOVING_POLL_NS},
			  NULL);
		state->waited_ns += clock_monotonic_ns() - since_ns;
	}
}

static uint64_t fingerprint(const struct walker *walker, const struct progress *progress)
{
	uint8_t bytes[FINGERPRINT_SIZE] = {0};
	size_t size = MIN(progress->space.top - progress->space.start, sizeof(bytes));
	memory_read(hotspot_memory(walker->spaces.jvm), bytes, size, progress->space.start);
	return hash_bytes(bytes, size);
}

// Returns whether the objects that were read of a space are still where they were. It takes two
// collections to empty a region and fill it again, so only then can it have the same bounds and
// other objects.
static bool stays_in_place(const struct walker *walker, const struct progress *progress,
			   struct heap_moment now)
{
	const struct space *old = &progress->space;
	const struct space *space = space_list_find(&walker->list, old->start);
	struct heap_moment before = walker->state.moment;
	if (!space || old->age != SPACE_OLD || space->age != SPACE_OLD ||
	    space->start != old->start || space->top < old->top ||
	    space->has_one_object != old->has_one_object)
		return false;
	if (old->identity)
		return space->identity == old->identity;
	// Shenandoah counts concurrent collections as full ones too.
	if (now.full_collections != before.full_collections && !walker->spaces.safepoints)
		return false;
	return !walker->spaces.collector->has_regions || now.collections - before.collections < 2 ||
	       fingerprint(walker, progress) == progress->fingerprint;
}

static struct progress start_reading(struct walker *walker, const struct space *space)
{
	VEC_PUSH(&walker->kept, true);
	return (struct progress){
		*space, {walker->kept.count - 1, walker->state.round, space->age}, space->start};
}

static void start_round(struct walker *walker)
{
	struct walk_state *state = &walker->state;
	struct heap_moment now = await_quiet(walker);
	CLEANUP(vec_free) struct progress_vec earlier = walker->progress;
	walker->progress = (struct progress_vec){0};
	VEC_EXTEND(&walker->progress, walker->list.spaces.count);
	VEC_FOREACH(old, &earlier) {
		// An object that has a space to itself may have had no class yet.
		bool is_due_again = old->space.has_one_object && old->unknown;
		if (old->next > old->space.start && !is_due_again &&
		    stays_in_place(walker, old, now)) {
			const struct space *space =
				space_list_find(&walker->list, old->space.start);
			walker->progress.items[space - walker->list.spaces.items] = *old;
			continue;
		}
		walker->kept.items[old->reading.id] = false;
		if (old->space.age == SPACE_OLD)
			state->reread_bytes += old->next - old->space.start;
	}
	state->round++;
	state->bytes = 0;
	for (size_t i = 0; i < walker->progress.count; i++) {
		const struct space *space = &walker->list.spaces.items[i];
		struct progress *progress = &walker->progress.items[i];
		if (!progress->next)
			*progress = start_reading(walker, space);
		bool has_grown = progress->space.top - space->start < FINGERPRINT_SIZE;
		progress->space = *space;
		if (progress->next > space->start && has_grown)
			progress->fingerprint = fingerprint(walker, progress);
		if (progress->next > space->start && space->has_one_object)
			progress->next = space->top;
		state->bytes += space->top - space->start;
	}
	state->moment = now;
	state->is_interrupted = false;
	bool rereads_too_much = state->reread_bytes > MAX_REREADS * state->bytes &&
				state->round > MAX_LATE_INTERRUPTIONS;
	state->is_last = state->late_interruptions >= MAX_LATE_INTERRUPTIONS || rereads_too_much ||
			 state->waited_ns >= MAX_WAIT_NS || state->round >= MAX_ROUNDS;
}

// Returns false if the visitor has ended the walk.
static bool read_space(struct walker *walker, struct progress *progress,
		       const struct heap_visitor *visitor)
{
	const struct space *space = &progress->space;
	if (progress->next == space->start && space->age == SPACE_OLD)
		progress->fingerprint = fingerprint(walker, progress);
	while (progress->next < space->top) {
		struct scan_batch batch = scanner_read(walker->scanner, space, progress->next);
		if (walker_is_interrupted(walker))
			break;
		if (!visitor->add(visitor->context, &batch, progress->reading))
			return false;
		progress->next = batch.next;
		progress->unknown += batch.unknown;
	}
	return true;
}

static bool run_round(struct walker *walker, const struct heap_visitor *visitor)
{
	struct walk_state *state = &walker->state;
	start_round(walker);
	visitor->forget(visitor->context);
	bool is_late = false;
	for (enum space_age age = 0; age < SPACE_AGE_COUNT && !state->is_interrupted; age++) {
		is_late = age != SPACE_OLD;
		VEC_FOREACH(progress, &walker->progress)
			if (progress->space.age == age && !state->is_interrupted &&
			    !read_space(walker, progress, visitor))
				return false;
	}
	if (visitor->finish && !state->is_interrupted) {
		if (!visitor->finish(visitor->context))
			return false;
		walker_is_interrupted(walker);
	}
	state->late_interruptions += is_late && state->is_interrupted;
	return true;
}

static uint64_t find_disturbed_bytes(struct walker *walker)
{
	struct heap_moment now = spaces_moment(&walker->spaces);
	bool was_moving = walker->list.is_moving;
	if (!was_moving && !has_changed(walker->state.moment, now))
		return 0;
	// It is not known yet which spaces a collection that is under way has touched.
	spaces_list(&walker->spaces, &walker->list);
	if (was_moving || walker->state.moment.in_pause)
		return walker->state.bytes;
	uint64_t bytes = 0;
	VEC_FOREACH(progress, &walker->progress)
		if (!stays_in_place(walker, progress, now))
			bytes += progress->space.top - progress->space.start;
	return bytes;
}

bool walker_run(struct walker *walker, const struct heap_visitor *visitor, struct walk_report *ret)
{
	walker->state = (struct walk_state){0};
	walker->progress.count = walker->kept.count = 0;
	do
		if (!run_round(walker, visitor))
			return false;
	while (walker->state.is_interrupted);
	*ret = (struct walk_report){.bytes = walker->state.bytes, .rounds = walker->state.round};
	VEC_FOREACH(progress, &walker->progress)
		ret->unknown += progress->unknown;
	if (walker->state.is_last)
		ret->disturbed = find_disturbed_bytes(walker);
	return true;
}
