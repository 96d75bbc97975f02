#include "unwind/host_side_stack.h"

#include <string.h>

struct python_env {
	struct python_reader *reader;
	struct side_stack *side;
	const struct host_source *source;
};

static bool python_read(const struct python_env *env, void *to, __u32 size, __u64 address)
{
	if (env->source->read(env->source->context, to, size, address))
		return true;
	memset(to, 0, size);
	return false;
}

#include "bpf/unwind/python.h"

void host_side_stack_read(const struct host_source *source, const struct walk_start *start,
			  struct side_stack *ret)
{
	struct python_reader reader = {.config = source->tables->runtime.python};
	struct python_env env = {&reader, ret, source};
	if (!python_begin(&env, start->thread_pointer))
		return;
	for (int steps = PYTHON_MAX_STEPS; steps && python_step(&env); steps--)
		;
}
