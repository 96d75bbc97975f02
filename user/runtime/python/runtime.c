// Defines CPython as a runtime. The interpreter is read from outside, and nothing is written into
// the process.

#include "runtime/runtime.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "runtime/python/frames.h"
#include "runtime/python/interpreter.h"

#include <errno.h>

// Each stage of the start takes milliseconds. A stage that lasts this long is not going to end.
#define START_NS NS_PER_S

struct python_runtime {
	struct runtime base;
	pid_t pid;
	bool lines;
	bool has_failed; // the last attempt to read the layout
	uint64_t created_ns;
	uint64_t key_missed_ns;	     // when it was first sought in vain, or 0
	struct python_layout layout; // its `minor` is 0 until it has been read
	struct python_frames frames;
};

static struct python_runtime *python_of(struct runtime *runtime)
{
	return (struct python_runtime *)runtime;
}

static struct runtime *create(const struct runtime_process *process)
{
	struct python_runtime *python = xmalloc(sizeof(*python));
	*python = (struct python_runtime){
		.base.starting = true,
		.pid = process->pid,
		.lines = process->lines,
		.created_ns = clock_monotonic_ns(),
		.frames = {&python->layout, memory_of_process(process->pid)},
	};
	return &python->base;
}

static struct runtime *fork_child(const struct runtime *runtime, pid_t pid)
{
	const struct python_runtime *parent = (const struct python_runtime *)runtime;
	struct python_runtime *child = xmalloc(sizeof(*child));
	*child = *parent;
	child->base.references = 0;
	child->pid = pid;
	child->frames = (struct python_frames){&child->layout, memory_of_process(pid),
					       parent->frames.memory};
	return &child->base;
}

static void destroy(struct runtime *runtime)
{
	python_frames_clear(&python_of(runtime)->frames);
	free(runtime);
}

static struct error *read_layout(struct python_runtime *python)
{
	struct python_exports exports;
	struct python_layout layout;
	struct error *err =
		python_find_exports(python->pid, &exports)
			?: python_layout_read(&python->frames.memory, &exports, &layout);
	if (err)
		return err;
	python->layout = layout;
	python->layout.walk.reads_positions = python->lines;
	return NULL;
}

// Takes the start as far as the process has come, and sets the members of `struct runtime`.
static struct error *advance(struct python_runtime *python)
{
	struct runtime *runtime = &python->base;
	uint64_t now_ns = clock_monotonic_ns();
	bool is_young = now_ns < python->created_ns + START_NS;
	runtime->starting = runtime->dormant = false;
	CLEANUP(error_destroy)
	struct error *err = python->layout.minor ? NULL : read_layout(python);
	if (err) {
		// What is read from a process that is exiting makes no sense, so it is tried twice.
		runtime->starting = !python->has_failed || (err->errnum == ENOENT && is_young);
		python->has_failed = err->errnum != ENOENT || !is_young;
		return runtime->starting ? NULL : TAKE(err);
	}

	enum python_search result = python_find_key(&python->frames.memory, &python->layout);
	if (result == PYTHON_KEY_FOUND) {
		runtime->config.python = python->layout.walk;
	} else if (result == PYTHON_KEY_MISSING) {
		python->key_missed_ns = python->key_missed_ns ?: now_ns;
		runtime->starting = now_ns < python->key_missed_ns + START_NS;
		if (!runtime->starting)
			return python_explain_missing_key(&python->layout);
	} else {
		// A program that embeds Python may start it late, or never.
		runtime->starting = is_young;
		runtime->dormant = !is_young;
	}
	return NULL;
}

static struct error *configure(struct runtime *runtime, struct profile *notes)
{
	struct python_runtime *python = python_of(runtime);
	CLEANUP(error_destroy) struct error *err = advance(python);
	// The warning names no pid, because a host can start the same interpreter all day.
	if (err && err->errnum != ESRCH)
		profile_warn(notes, "an interpreter shows its C frames but no Python functions: %s",
			     err->message);
	return NULL;
}

static void describe(struct runtime *runtime, struct profile *facts)
{
	if (runtime->config.python.scheme)
		profile_set_property(facts, PROPERTY_PYTHON, python_of(runtime)->layout.version);
}

static bool name_frame(struct runtime *runtime, const struct raw_frame *raw, struct profile *names,
		       struct u32_vec *frames)
{
	return python_frames_add(&python_of(runtime)->frames, raw, names, frames);
}

const struct runtime_type python_runtime = {
	.recognise = python_is_interpreter_file,
	.create = create,
	.fork = fork_child,
	.destroy = destroy,
	.configure = configure,
	.describe = describe,
	.name_frame = name_frame,
};
