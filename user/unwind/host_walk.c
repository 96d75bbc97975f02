#include "unwind/host_walk.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "unwind/host_side_stack.h"

#include <string.h>

#define CACHE_SLOTS 2048

struct host_walker {
	struct walk *walk;
	uint32_t max_depth;
	struct table_node node;
	struct cached_rule cache[CACHE_SLOTS];
	struct side_stack side; // of a thread that is read live
};

struct walk_env {
	struct walk *walk;
	const struct process_tables *tables;
	const struct host_source *source;
	struct host_walker *walker;
};

static bool walk_read(const struct walk_env *env, void *to, __u32 size, __u64 address)
{
	if (env->source->read(env->source->context, to, size, address))
		return true;
	memset(to, 0, size); // as BPF does
	return false;
}

static bool walk_read_stack(const struct walk_env *env, void *to, __u32 size, __u64 address)
{
	const struct host_source *source = env->source;
	return (source->read_stack ?: source->read)(source->context, to, size, address);
}

static struct cached_rule *walk_cache_slot(const struct walk_env *env, __u32 index)
{
	return &env->walker->cache[index % CACHE_SLOTS];
}

static const struct table_node *walk_table_node(const struct walk_env *env, __u32 id)
{
	const struct host_source *source = env->source;
	struct table_node *node = &env->walker->node;
	return source->read_node && source->read_node(source->context, id, node) ? node : NULL;
}

static __u32 walk_max_depth(const struct walk_env *env)
{
	return env->walker->max_depth;
}

static const struct side_stack *walk_side_stack(const struct walk_env *env)
{
	return env->source->side ?: &env->walker->side;
}

#include "bpf/unwind/walk.h"

void process_tables_reset(struct process_tables *tables, uint64_t salt)
{
	*tables = (struct process_tables){.salt = walk_mix(1, salt)};
	for (size_t i = 0; i < MAX_MAPPINGS; i++)
		tables->mappings[i].start = UINT64_MAX;
}

struct host_walker *host_walker_create(uint32_t max_depth)
{
	struct host_walker *walker = xcalloc(1, sizeof(*walker));
	walker->walk = xcalloc(1, sizeof(struct walk) + max_depth * sizeof(struct raw_frame));
	walker->max_depth = max_depth;
	return walker;
}

void host_walker_destroy(struct host_walker *walker)
{
	if (!walker)
		return;
	free(walker->walk);
	free(walker);
}

static struct walk_env prepare(struct host_walker *walker, const struct host_source *source,
			       const struct walk_start *start)
{
	walker->walk->start = *start;
	walker->walk->now_ns = clock_monotonic_ns();
	return (struct walk_env){walker->walk, source->tables, source, walker};
}

void host_walker_read_thread(struct host_walker *walker, const struct host_source *source,
			     struct walk_start *start)
{
	struct walk_env env = prepare(walker, source, start);
	hotspot_read_thread(&env);
	start->runtime.hotspot = walker->walk->start.runtime.hotspot;
}

const struct raw_stack *host_walker_walk(struct host_walker *walker,
					 const struct host_source *source,
					 const struct walk_start *start)
{
	struct walk_env env = prepare(walker, source, start);
	// By the time that a copy is walked, its thread has moved on.
	bool has_side_stack = HAS_SIDE_STACKS(&source->tables->runtime);
	bool lacks_side_stack = has_side_stack && !source->side && source->read_stack;
	walker->side.count = 0;
	if (has_side_stack && !source->side && !source->read_stack)
		host_side_stack_read(source, start, &walker->side);
	walk_begin(&env);
	for (uint32_t steps = walk_max_steps(&env); steps && walk_step(&env); steps--)
		;
	walk_finish(&env);
	if (lacks_side_stack && walker->walk->stack.status == WALK_COMPLETE)
		walk_end(&env, WALK_RUNTIME_STARTING);
	return &walker->walk->stack;
}

uint64_t host_walker_last_pc(const struct host_walker *walker)
{
	return walker->walk->registers.pc - !walker->walk->interrupted;
}
