#include "record/snapshot.h"

#include "base/clock.h"
#include "base/text.h"
#include "capture/capture.h"
#include "profile/model/copy.h"
#include "runtime/hotspot/java.h"
#include "runtime/hotspot/mounted.h"

#include <inttypes.h>

#define CAPTURE_EVENTS "wall@2ms"
#define CAPTURE_NS (30 * NS_PER_MS)
#define CAPTURE_WINDOWS 10

static bool needs_capture(const struct snapshot_thread *thread)
{
	return !thread->dumped->walked && !thread->dumped->unmounted && !thread->stack;
}

static size_t count_unwalked(const struct snapshot *snapshot)
{
	size_t count = 0;
	VEC_FOREACH(thread, &snapshot->threads)
		count += needs_capture(thread);
	return count;
}

// Leaves out all but Java frames and the markers of missing ones. Returns 0 if there is no Java
// frame. The compiler tiers are left out too, or threads with the same calls would not share a
// stack.
static uint32_t add_java_stack(struct profile *profile, const uint32_t *frames, size_t depth)
{
	CLEANUP(vec_free) struct u32_vec kept = {0};
	bool has_java = false;
	for (size_t i = 0; i < depth; i++) {
		enum frame_kind kind = profile_frame(profile, frames[i])->kind;
		has_java |= frame_kind_is_java(kind);
		struct frame frame = *profile_frame(profile, frames[i]);
		frame.kind = frame_kind_is_java(kind) ? FRAME_JAVA : kind;
		if (frame_kind_is_java(kind) || kind == FRAME_MARKER)
			VEC_PUSH(&kept, profile_add_frame(profile, &frame));
	}
	return has_java ? profile_add_stack(profile, kept.items, kept.count) : 0;
}

static uint32_t name_frames(struct java *java, const struct raw_frame *raw, size_t depth,
			    bool truncated, struct profile *names)
{
	CLEANUP(vec_free) struct u32_vec frames = {0};
	if (truncated)
		VEC_PUSH(&frames, profile_add_marker(names, MARKER_TRUNCATED));
	while (depth--)
		java_name_frame(java, &raw[depth], names, &frames);
	return add_java_stack(names, frames.items, frames.count);
}

// Thousands of unmounted threads share a few stacks, and each of those is named once.
static uint32_t name_unmounted(struct java *java, struct snapshot *snapshot,
			       const struct dumped_thread *thread, struct map *named)
{
	if (!thread->walked)
		return 0;
	const struct intern *frames = &snapshot->dump.virtual_threads.frames;
	uint32_t id = thread->unmounted->frames;
	union map_value *stack = map_insert(named, 2ULL * id + thread->truncated);
	if (!stack->number)
		stack->number = name_frames(java, intern_data(frames, id),
					    intern_size(frames, id) / sizeof(struct raw_frame),
					    thread->truncated, snapshot->names);
	return stack->number;
}

static void split_stack(struct profile *names, struct snapshot_thread *carrier,
			struct snapshot_thread *mounted)
{
	struct stack stack = profile_stack(names, mounted->stack);
	size_t depth = carrier_depth(names, stack);
	carrier->stack = add_java_stack(names, stack.frames, depth);
	mounted->stack = add_java_stack(names, stack.frames + depth, stack.depth - depth);
}

static void name_threads(struct java *java, struct snapshot *snapshot)
{
	CLEANUP(map_clear) struct map named = {0};
	VEC_FOREACH(dumped, &snapshot->dump.threads) {
		uint32_t stack =
			dumped->unmounted
				? name_unmounted(java, snapshot, dumped, &named)
				: name_frames(java, dumped->frames.items, dumped->frames.count,
					      dumped->truncated, snapshot->names);
		VEC_PUSH(&snapshot->threads, {dumped, stack});
	}
	VEC_FOREACH(thread, &snapshot->threads)
		if (thread->dumped->mounted)
			split_stack(snapshot->names, thread, thread + 1);
}

// A virtual thread's id can equal the tid of another thread.
static uint64_t thread_key(uint64_t tid, bool is_virtual)
{
	return 2 * tid + is_virtual;
}

static void take_sampled_stacks(struct snapshot *snapshot, const struct profile *sampled)
{
	CLEANUP(map_clear) struct map by_tid = {0};
	VEC_FOREACH(thread, &snapshot->threads) {
		const struct dumped_thread *dumped = thread->dumped;
		uint64_t tid = dumped->is_virtual ? dumped->java_id : (uint64_t)dumped->tid;
		if (needs_capture(thread))
			map_insert(&by_tid, thread_key(tid, dumped->is_virtual))->pointer = thread;
	}
	CLEANUP(copier_clear) struct copier copier = {.to = snapshot->names, .from = sampled};
	VEC_FOREACH(sample, &sampled->samples) {
		const char *tid = profile_label(sampled, sample->labels, LABEL_TID);
		bool is_virtual = profile_label(sampled, sample->labels, LABEL_VIRTUAL);
		struct snapshot_thread *thread =
			tid ? map_get(&by_tid, thread_key(strtoul(tid, NULL, 10), is_virtual))
			    : NULL;
		if (!thread || !needs_capture(thread))
			continue;
		struct stack stack =
			profile_stack(snapshot->names, copier_stack(&copier, sample->stack));
		thread->stack = add_java_stack(snapshot->names, stack.frames, stack.depth);
	}
}

static struct error *capture_the_rest(struct snapshot *snapshot, pid_t pid, uint32_t max_depth)
{
	struct capture_policy policy = interactive_policy;
	policy.virtual_threads_per_second = 0;
	struct capture_options options = {
		.policy = &policy,
		.target.pids = {.items = &pid, .count = 1},
		.events = CAPTURE_EVENTS,
		.max_depth = max_depth,
		.lines = true,
	};
	CLEANUP(capture_destroy) struct capture *capture = NULL;
	struct error *err = capture_create(&options, &capture);
	err = err ?: capture_start(capture);
	for (int window = 0; !err && window < CAPTURE_WINDOWS && count_unwalked(snapshot);
	     window++) {
		err = capture_run(capture, clock_monotonic_ns() + CAPTURE_NS, -1);
		CLEANUP(profile_destroy) struct profile *sampled = capture_cut(capture);
		take_sampled_stacks(snapshot, sampled);
	}
	return err;
}

// The kernel's function tells a socket from a file or a pipe behind the same Java method.
static enum thread_state state_of_sleeper(const struct snapshot_thread *thread,
					  struct profile *names)
{
	CLEANUP(vec_free) struct u32_vec frames = {0};
	struct stack stack = profile_stack(names, thread->stack);
	VEC_APPEND(&frames, stack.frames, stack.depth);
	struct frame_text leaf = {thread->dumped->kernel_function, .kind = FRAME_KERNEL};
	VEC_PUSH(&frames, profile_add_frame_text(names, &leaf));
	return state_of_wait(names, profile_add_stack(names, frames.items, frames.count));
}

static void classify(struct snapshot_thread *thread, struct profile *names)
{
	const struct dumped_thread *dumped = thread->dumped;
	if (dumped->running || (!dumped->walked && dumped->wait == DUMPED_NO_OBJECT))
		thread->state = STATE_RUNNING;
	else if (dumped->wait == DUMPED_MONITOR)
		thread->state = STATE_MONITOR;
	else
		thread->state = state_of_sleeper(thread, names);
	// The JVM has blocked Java code that did not ask to wait, which means a safepoint.
	if (thread->stack && dumped->blocked_in_vm && dumped->wait == DUMPED_NO_OBJECT &&
	    state_of_wait(names, thread->stack) == STATE_OTHER)
		thread->state = STATE_SAFEPOINT;
	thread->idle = thread->state > STATE_MONITOR &&
		       (!thread->stack || state_is_idle(names, thread->stack, dumped->name));
	thread->pinned = dumped->is_virtual && state_pins(thread->state);
}

// `examples` holds, by stack and state, a thread that has been classified.
static void classify_unmounted(struct snapshot_thread *thread, const struct profile *names,
			       struct map *examples)
{
	enum thread_state state = thread->dumped->unmounted->state;
	union map_value *entry =
		map_insert(examples, (uint64_t)thread->stack * STATE_COUNT + state);
	const struct snapshot_thread *example = entry->pointer;
	entry->pointer = thread;
	if (example) {
		thread->state = example->state;
		thread->idle = example->idle;
		return;
	}
	thread->state = state_of_unmounted(names, thread->stack, state, &thread->idle);
}

static void warn_of_missing(struct snapshot *snapshot)
{
	const struct thread_dump *dump = &snapshot->dump;
	const struct virtual_scan *scan = &dump->virtual_threads;
	if (dump->virtual_failure)
		profile_warn(snapshot->names,
			     "virtual threads that are not mounted are missing: %s",
			     dump->virtual_failure->message);
	if (scan->warning)
		profile_warn(snapshot->names, "%s", scan->warning);
	if (scan->incomplete)
		profile_warn(snapshot->names, "some virtual threads may be missing, because the "
					      "collector was moving them");
	if (dump->one_in > 1)
		profile_warn(snapshot->names,
			     "the JVM has about %" PRIu64
			     " virtual threads, so only a random 1 in %u "
			     "of the unmounted ones was read; the counts are of that sample, and "
			     "deadlocks can be missed",
			     scan->total, dump->one_in);
}

struct error *snapshot_take(pid_t pid, uint32_t max_depth, struct snapshot *snapshot)
{
	snapshot->names = profile_create(RESOLUTION_NONE);
	CLEANUP(java_destroy) struct java *java = java_create(pid, true);
	struct error *err = java_dump_threads(java, max_depth, &snapshot->dump);
	if (err)
		return err;
	java_describe(java, snapshot->names);
	if (snapshot->dump.disturbed)
		profile_warn(
			snapshot->names,
			"the JVM stayed in a garbage collection while it was read, so the names "
			"of threads and locks may be missing or wrong; try again");
	name_threads(java, snapshot);
	warn_of_missing(snapshot);

	CLEANUP(error_destroy)
	struct error *obstacle =
		count_unwalked(snapshot) ? capture_the_rest(snapshot, pid, max_depth) : NULL;
	if (obstacle)
		profile_warn(snapshot->names,
			     "threads that are running Java code have no stacks, because those "
			     "need BPF: %s",
			     geteuid() ? "run this with sudo" : obstacle->message);
	CLEANUP(map_clear) struct map examples = {0};
	VEC_FOREACH(thread, &snapshot->threads) {
		if (thread->dumped->unmounted)
			classify_unmounted(thread, snapshot->names, &examples);
		else if (!thread->dumped->mounted)
			classify(thread, snapshot->names);
	}
	return NULL;
}

void snapshot_clear(struct snapshot *snapshot)
{
	thread_dump_clear(&snapshot->dump);
	VEC_FREE(&snapshot->threads);
	profile_destroy(snapshot->names);
}
