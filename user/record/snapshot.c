#include "record/snapshot.h"

#include "base/clock.h"
#include "base/text.h"
#include "capture/capture.h"
#include "profile/model/copy.h"
#include "runtime/hotspot/java.h"

#define CAPTURE_EVENTS "wall@2ms"
#define CAPTURE_NS (30 * NS_PER_MS)
#define CAPTURE_WINDOWS 10

static bool needs_capture(const struct snapshot_thread *thread)
{
	return !thread->dumped->walked && !thread->stack;
}

static size_t count_unwalked(const struct snapshot *snapshot)
{
	size_t count = 0;
	VEC_FOREACH(thread, &snapshot->threads)
		count += needs_capture(thread);
	return count;
}

// Leaves out all but Java frames and the markers of missing ones. 0 if there is no Java frame.
static uint32_t add_java_stack(struct profile *profile, const uint32_t *frames, size_t depth)
{
	CLEANUP(vec_free) struct u32_vec kept = {0};
	bool has_java = false;
	for (size_t i = 0; i < depth; i++) {
		enum frame_kind kind = profile_frame(profile, frames[i])->kind;
		has_java |= frame_kind_is_java(kind);
		if (frame_kind_is_java(kind) || kind == FRAME_MARKER)
			VEC_PUSH(&kept, frames[i]);
	}
	return has_java ? profile_add_stack(profile, kept.items, kept.count) : 0;
}

static uint32_t name_frames(struct java *java, const struct dumped_thread *thread,
			    struct profile *names)
{
	CLEANUP(vec_free) struct u32_vec frames = {0};
	if (thread->truncated)
		VEC_PUSH(&frames, profile_add_marker(names, MARKER_TRUNCATED));
	for (size_t i = thread->frames.count; i--;)
		java_name_frame(java, &thread->frames.items[i], names, &frames);
	return add_java_stack(names, frames.items, frames.count);
}

static void take_sampled_stacks(struct snapshot *snapshot, const struct profile *sampled)
{
	CLEANUP(map_clear) struct map by_tid = {0};
	VEC_FOREACH(thread, &snapshot->threads)
		map_insert(&by_tid, thread->dumped->tid)->pointer = thread;
	CLEANUP(copier_clear) struct copier copier = {.to = snapshot->names, .from = sampled};
	VEC_FOREACH(sample, &sampled->samples) {
		const char *tid = profile_label(sampled, sample->labels, LABEL_TID);
		struct snapshot_thread *thread =
			tid ? map_get(&by_tid, strtoul(tid, NULL, 10)) : NULL;
		if (!thread || !needs_capture(thread))
			continue;
		struct stack stack =
			profile_stack(snapshot->names, copier_stack(&copier, sample->stack));
		thread->stack = add_java_stack(snapshot->names, stack.frames, stack.depth);
	}
}

static struct error *capture_the_rest(struct snapshot *snapshot, pid_t pid, uint32_t max_depth)
{
	struct capture_options options = {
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
	// The JVM holds Java code that has not asked to wait.
	if (thread->stack && dumped->blocked_in_vm && dumped->wait == DUMPED_NO_OBJECT &&
	    state_of_wait(names, thread->stack) == STATE_OTHER)
		thread->state = STATE_SAFEPOINT;
	thread->idle = thread->state > STATE_MONITOR &&
		       (!thread->stack || state_is_idle(names, thread->stack, dumped->name));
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
	VEC_FOREACH(dumped, &snapshot->dump.threads)
		VEC_PUSH(&snapshot->threads, {dumped, name_frames(java, dumped, snapshot->names)});

	CLEANUP(error_destroy)
	struct error *obstacle =
		count_unwalked(snapshot) ? capture_the_rest(snapshot, pid, max_depth) : NULL;
	if (obstacle)
		profile_warn(
			snapshot->names,
			"threads that are running Java code have no stacks, which takes BPF: %s",
			geteuid() ? "run this with sudo" : obstacle->message);
	VEC_FOREACH(thread, &snapshot->threads)
		classify(thread, snapshot->names);
	return NULL;
}

void snapshot_clear(struct snapshot *snapshot)
{
	thread_dump_clear(&snapshot->dump);
	VEC_FREE(&snapshot->threads);
	profile_destroy(snapshot->names);
}
