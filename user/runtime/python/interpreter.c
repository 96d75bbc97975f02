#include "runtime/python/interpreter.h"

#include "base/text.h"
#include "proc/process.h"
#include "runtime/pthread_key.h"

#include <errno.h>

// These limits end the walk of a list if the process's memory makes no sense.
#define MAX_INTERPRETERS 1024
#define MAX_THREADS 32768
// A thread can have exited without giving up its state, so several are tried.
#define TRIED_THREADS 4

bool python_is_interpreter_file(const char *file_name)
{
	static const char *const patterns[] = {"python",	   "python3",	   "python3.*",
					       "platform-python*", "libpython3.*", NULL};
	return text_matches_any(file_name, patterns);
}

static struct error *with_errnum(struct error *err, int errnum)
{
	err->errnum = errnum;
	return err;
}

struct error *python_find_exports(pid_t pid, struct python_exports *ret)
{
	CLEANUP(process_maps_clear) struct process_maps maps = {0};
	struct error *err = process_read_maps(pid, &maps);
	if (err && (err->errnum == EACCES || err->errnum == EPERM))
		return err;
	if (error_discard(err) || !maps.mappings.count)
		return with_errnum(error_create("process %d has exited", pid), ESRCH);
	const struct process_mapping *program = &maps.mappings.items[0];
	err = memory_check_access(pid, program->start);
	if (err)
		return err;

	struct memory memory = memory_of_process(pid);
	VEC_FOREACH(mapping, &maps.mappings) {
		struct python_exports own = {0};
		if (!mapping->offset && python_is_interpreter_file(text_basename(mapping->path)))
			python_exports_find(&memory, mapping->start, &own);
		if (!own.runtime)
			continue;
		*ret = own;
		if (mapping == program)
			return NULL;
		// A program that uses a library's variable has a copy of it, which is the one in
		// use.
		*ret = (struct python_exports){0};
		python_exports_find(&memory, program->start, ret);
		python_exports_find(&memory, mapping->start, ret);
		return NULL;
	}
	return with_errnum(error_create("it does not export _PyRuntime"), ENOENT);
}

// Both of CPython's lists start with their newest member.
static uint64_t find_main_interpreter(const struct memory *memory,
				      const struct python_layout *layout)
{
	uint64_t last = 0,
		 next = memory_word(memory, layout->exports.runtime + layout->interpreters);
	for (int left = MAX_INTERPRETERS; left && next; left--) {
		last = next;
		next = memory_word(memory, last + layout->interpreter.next);
	}
	return last;
}

// Returns how many it has found. The oldest comes first.
static size_t find_oldest_threads(const struct memory *memory, const struct python_layout *layout,
				  uint64_t interpreter, struct keyed_thread threads[TRIED_THREADS])
{
	size_t count = 0;
	uint64_t state = memory_word(memory, interpreter + layout->interpreter.threads);
	for (; count < MAX_THREADS && state; count++) {
		if (memory_word(memory, state + layout->thread.interpreter) != interpreter)
			break;
		memmove(threads + 1, threads, (TRIED_THREADS - 1) * sizeof(*threads));
		*threads = (struct keyed_thread){
			memory_word(memory, state + layout->thread.pthread), state};
		state = memory_word(memory, state + layout->thread.next);
	}
	return MIN(count, TRIED_THREADS);
}

enum python_search python_find_key(const struct memory *memory, struct python_layout *layout)
{
	uint64_t interpreter = find_main_interpreter(memory, layout);
	if (!interpreter)
		return PYTHON_NOT_RUNNING;
	struct keyed_thread threads[TRIED_THREADS] = {0};
	size_t count = find_oldest_threads(memory, layout, interpreter, threads);
	// Two threads give a surer answer, but many programs have only one.
	for (int distance = 1; distance >= 0; distance--) {
		for (size_t i = 0; i + distance < count; i++) {
			struct thread_slot found = pthread_key_search(
				memory, (struct keyed_thread[]){threads[i], threads[i + distance]});
			layout->walk.table = found.table;
			layout->walk.slot = found.slot;
			if (found.table || found.slot)
				return PYTHON_KEY_FOUND;
		}
	}
	return PYTHON_KEY_MISSING;
}

struct error *python_explain_missing_key(const struct python_layout *layout)
{
	return error_create("its threads are not as Python %s keeps them", layout->version);
}
