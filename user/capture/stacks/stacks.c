#include "capture/stacks/stacks.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/procfs.h"
#include "base/text.h"
#include "capture/process/mappings.h"

#include <bpf/bpf.h>

// Each retry has one more table, so this bounds the libraries on one stack.
#define MAX_RETRIES 32
#define LIVE_BLOCK_BYTES 1024

// A perf map can give an address to other code, and BPF then sends the same id for the new stack.
struct renamable_stack {
	uint64_t generation; // of the names that the stack has now
	enum walk_status status;
	size_t depth;
	struct raw_frame frames[];
};

static uint64_t code_generation(struct process *process, uint64_t time_ns)
{
	struct runtime *fallback = process->fallback;
	return fallback ? fallback->type->code_generation(fallback, time_ns) : 0;
}

static bool has_generated_code(const struct process *process, const struct raw_frame *frames,
			       size_t depth)
{
	for (size_t i = 0; process->fallback && i < depth; i++) {
		const struct mapping *mapping = mappings_find(process, frames[i].address);
		if (RAW_KIND(frames[i].tag) == RAW_NATIVE && mapping &&
		    mapping_is_generated(mapping))
			return true;
	}
	return false;
}

void stacks_learn_user(struct stacks *stacks, struct process *process,
		       const struct raw_stack *stack)
{
	if (map_find(&stacks->by_id, stack->id))
		return;
	if (runtime_is_dormant(process->runtime))
		process_schedule_update(stacks->names->processes, process);
	size_t skipped = !(stack->id & STACK_ID_WHOLE), depth = stack->depth - skipped;
	const struct raw_frame *frames = stack->frames + skipped;
	enum walk_status status = stack->status;
	// BPF sends such a stack only if the ring has no room for a copy of its bytes.
	if (status == WALK_UNKNOWN_CODE || status == WALK_RUNTIME_STARTING)
		profile_warn(stacks->names->processes->notes,
			     "some stacks are broken, because new code was sampled faster than its "
			     "unwind tables could be loaded; a longer interval (-i) avoids that");
	if (status == WALK_UNKNOWN_CODE && process->runtime &&
	    (process->runtime->starting || stack->time_ns < process->runtime_changed_ns))
		status = WALK_RUNTIME_STARTING;
	uint64_t generation = code_generation(process, stack->time_ns);
	uint32_t named = names_user_stack(stacks->names, process, frames, depth, status);
	map_insert(&stacks->by_id, stack->id)->number = named;
	if (!has_generated_code(process, frames, depth))
		return;

	size_t bytes = sizeof(struct renamable_stack) + depth * sizeof(*frames);
	struct renamable_stack *raw = xmalloc(bytes);
	*raw = (struct renamable_stack){generation, status, depth};
	memcpy(raw->frames, frames, depth * sizeof(*frames));
	map_insert(&stacks->renamable, stack->id)->pointer = raw;
	stacks->renamable_bytes += bytes;
}

static void rename_if_outdated(struct stacks *stacks, struct process *process,
			       const struct sample_message *sample)
{
	if (!process->fallback)
		return;
	uint64_t generation = code_generation(process, sample->header.time_ns);
	struct renamable_stack *raw = map_get(&stacks->renamable, sample->stacks.user);
	if (!raw || raw->generation == generation)
		return;
	raw->generation = generation;
	uint32_t named =
		names_user_stack(stacks->names, process, raw->frames, raw->depth, raw->status);
	map_insert(&stacks->by_id, sample->stacks.user)->number = named;
}

void stacks_learn_kernel(struct stacks *stacks, const struct kernel_stack *stack, size_t size)
{
	if (map_find(&stacks->by_id, stack->id))
		return;
	size_t depth = (size - offsetof(struct kernel_stack, addresses)) / sizeof(uint64_t);
	uint32_t named = names_kernel_stack(stacks->names, stack->addresses, depth);
	map_insert(&stacks->by_id, stack->id)->number = named;
}

struct walked_memory {
	pid_t pid;
	int nodes_fd;
	struct memory_cache *cache;    // or NULL
	const struct stack_copy *copy; // or NULL
	size_t copied_bytes;
	const struct side_stack *side; // that came with the copy, or NULL
	bool overran;		       // a read went past the end of a copy that was cut short
};

static bool read_live(void *context, void *to, size_t size, uint64_t address)
{
	const struct walked_memory *memory = context;
	if (!memory->cache || size >= LIVE_BLOCK_BYTES / 4)
		return procfs_read_memory(memory->pid, to, size, address);
	struct memory cached = memory_cached(memory->cache);
	return memory_read(&cached, to, size, address);
}

static bool read_copy(void *context, void *to, size_t size, uint64_t address)
{
	struct walked_memory *memory = context;
	uint64_t offset = address - memory->copy->address;
	if (offset < memory->copied_bytes) {
		// The unwinder reads to the end of a page, and a whole copy ends with the frames.
		size_t held = MIN(size, memory->copied_bytes - offset);
		memset(mempcpy(to, memory->copy->bytes + offset, held), 0, size - held);
		return true;
	}
	memory->overran |= memory->copy->was_cut && offset < 8 << 20;
	return false;
}

static bool read_node(void *context, uint32_t id, struct table_node *node)
{
	return bpf_map_lookup_elem(((const struct walked_memory *)context)->nodes_fd, &id, node) ==
	       0;
}

// Walks again and again, loading the table that each walk lacked.
static uint32_t walk(struct stacks *stacks, struct process *process, struct walk_start *start,
		     struct walked_memory memory)
{
	struct processes *all = stacks->names->processes;
	memory.pid = process->facts.pid;
	memory.nodes_fd = all->binaries.nodes_fd;
	process_poll_runtime(all, process);
	mappings_publish(all, process);
	struct host_source source = {process->tables, read_live, memory.copy ? read_copy : NULL,
				     read_node,	      &memory,	 memory.side};
	if (!memory.copy)
		host_walker_read_thread(stacks->walker, &source, start);

	const struct raw_stack *stack = host_walker_walk(stacks->walker, &source, start);
	for (int retry = 0; retry < MAX_RETRIES && stack->status == WALK_UNKNOWN_CODE; retry++) {
		if (!mappings_load_at(all, process, host_walker_last_pc(stacks->walker)))
			break;
		mappings_publish(all, process);
		stack = host_walker_walk(stacks->walker, &source, start);
	}

	enum walk_status status = stack->status;
	bool broken = status != WALK_COMPLETE && status != WALK_TRUNCATED;
	// The sample was taken before BPF could find the runtime's record of the thread.
	bool came_early = runtime_is_starting(process->runtime) ||
			  (runtime_is_walked(process->runtime) &&
			   !runtime_knows_thread(process->runtime, &start->runtime));
	if (broken && memory.overran)
		status = WALK_TRUNCATED;
	else if (broken && came_early)
		status = WALK_RUNTIME_STARTING;
	code_generation(process, memory.copy ? memory.copy->header.time_ns : clock_monotonic_ns());
	return names_user_stack(stacks->names, process, stack->frames, stack->depth, status);
}

static uint64_t side_stack_key(uint32_t pid, uint32_t inner_tid)
{
	return (uint64_t)pid << 32 | inner_tid;
}

void stacks_learn_side(struct stacks *stacks, const struct side_stack *side, size_t size)
{
	union map_value *waiting =
		map_insert(&stacks->sides, side_stack_key(side->header.pid, side->inner_tid));
	free(waiting->pointer);
	waiting->pointer = memcpy(xmalloc(size), side, size);
}

static struct side_stack *take_side_stack(struct stacks *stacks, const struct stack_copy *copy)
{
	uint64_t key = side_stack_key(copy->header.pid, copy->start.inner_tid);
	CLEANUP(free) struct side_stack *side = map_get(&stacks->sides, key);
	map_remove(&stacks->sides, key);
	return side && side->header.time_ns == copy->header.time_ns ? TAKE(side) : NULL;
}

// A side stack stays in the map whenever its stack's copy is lost.
static void forget_side_stacks(struct stacks *stacks)
{
	MAP_FOREACH(entry, &stacks->sides)
		free(entry->value.pointer);
	map_clear(&stacks->sides);
}

void stacks_learn_copy(struct stacks *stacks, struct process *process,
		       const struct stack_copy *copy, size_t size)
{
	struct walk_start start = copy->start;
	CLEANUP(free) struct side_stack *side = take_side_stack(stacks, copy);
	uint32_t named =
		walk(stacks, process, &start,
		     (struct walked_memory){
			     .copy = copy, .copied_bytes = size - sizeof(*copy), .side = side});
	map_insert(&stacks->by_id, copy->id)->number = named;
}

uint32_t stacks_walk_live(struct stacks *stacks, struct process *process, struct walk_start *start)
{
	if (!start->registers.pc)
		return 0;
	if (stacks->live_pid != process->facts.pid) {
		stacks_end_live_walks(stacks);
		stacks->live_pid = process->facts.pid;
		stacks->live = (struct memory_cache){memory_of_process(stacks->live_pid),
						     LIVE_BLOCK_BYTES};
	}
	return walk(stacks, process, start, (struct walked_memory){.cache = &stacks->live});
}

void stacks_end_live_walks(struct stacks *stacks)
{
	memory_cache_clear(&stacks->live);
}

bool stacks_find(const struct stacks *stacks, uint64_t id, uint32_t *stack)
{
	const union map_value *known = map_find(&stacks->by_id, id);
	const union map_value *retired = known ? NULL : map_find(&stacks->retired, id);
	*stack = known	   ? known->number
		 : retired ? copier_stack(stacks->from_retired, retired->number)
			   : 0;
	return known || retired || !id;
}

static void append(struct stacks *stacks, uint32_t id)
{
	struct stack stack = profile_stack(stacks->names->profile, id);
	VEC_APPEND(&stacks->scratch, stack.frames, stack.depth);
}

static uint32_t take_scratch(struct stacks *stacks)
{
	size_t depth = stacks->scratch.count;
	stacks->scratch.count = 0;
	return profile_add_stack(stacks->names->profile, stacks->scratch.items, depth);
}

bool stacks_of_sample(struct stacks *stacks, struct process *process,
		      const struct sample_message *sample, uint32_t *stack)
{
	rename_if_outdated(stacks, process, sample);
	uint32_t user, kernel;
	if (!stacks_find(stacks, sample->stacks.user, &user) ||
	    !stacks_find(stacks, sample->stacks.kernel, &kernel))
		return false;
	append(stacks, user);
	if (sample->stacks.user && !(sample->stacks.user & STACK_ID_WHOLE))
		names_add_frame(stacks->names, process, &sample->leaf, &stacks->scratch);
	append(stacks, kernel);
	if (!stacks->scratch.count)
		VEC_PUSH(&stacks->scratch,
			 profile_add_marker(stacks->names->profile, MARKER_UNKNOWN));
	*stack = take_scratch(stacks);
	return true;
}

uint32_t stacks_join(struct stacks *stacks, uint32_t lower, uint32_t upper)
{
	append(stacks, lower);
	append(stacks, upper);
	return take_scratch(stacks);
}

uint32_t stacks_push(struct stacks *stacks, uint32_t stack, uint32_t frame)
{
	append(stacks, stack);
	VEC_PUSH(&stacks->scratch, frame);
	return take_scratch(stacks);
}

// Returns the depth at which an interrupt entered this kernel stack, or -1.
static ptrdiff_t find_interrupt(const struct profile *profile, struct stack stack)
{
	static const char *const entries[] = {"asm_sysvec_*", "asm_common_interrupt", "el*_irq"};
	for (ptrdiff_t depth = (ptrdiff_t)stack.depth - 1; depth >= 0; depth--)
		for (size_t i = 0; i < ARRAY_SIZE(entries); i++)
			if (text_matches(profile_frame_name(profile, stack.frames[depth]),
					 entries[i]))
				return depth;
	return -1;
}

uint32_t stacks_add_waker(struct stacks *stacks, uint32_t stack, struct stack_ids waker)
{
	struct profile *profile = stacks->names->profile;
	uint32_t user, kernel;
	if (!stacks_find(stacks, waker.user, &user) || !stacks_find(stacks, waker.kernel, &kernel))
		return stack;
	append(stacks, stack);
	VEC_PUSH(&stacks->scratch, profile_add_marker(profile, MARKER_WOKEN_BY));
	// When a timer or a device ends the wait, the code that it interrupted is not the waker.
	struct stack frames = profile_stack(profile, kernel);
	ptrdiff_t interrupt = find_interrupt(profile, frames);
	if (interrupt < 0)
		append(stacks, user);
	size_t first = MAX(interrupt, 0);
	VEC_APPEND(&stacks->scratch, frames.frames + first, frames.depth - first);
	return take_scratch(stacks);
}

size_t stacks_memory(const struct stacks *stacks)
{
	return (stacks->by_id.capacity + stacks->names->native.capacity) *
		       sizeof(struct map_entry) +
	       stacks->renamable_bytes;
}

static void forget_renamable(struct stacks *stacks)
{
	MAP_FOREACH(entry, &stacks->renamable)
		free(entry->value.pointer);
	map_clear(&stacks->renamable);
	stacks->renamable_bytes = 0;
}

void stacks_retire(struct stacks *stacks, struct copier *copier)
{
	map_clear(&stacks->retired);
	stacks->from_retired = copier;
	if (!copier)
		return;
	stacks->retired = stacks->by_id;
	stacks->by_id = (struct map){0};
	forget_side_stacks(stacks);
	forget_renamable(stacks);
}

void stacks_clear(struct stacks *stacks)
{
	map_clear(&stacks->by_id);
	forget_renamable(stacks);
	forget_side_stacks(stacks);
	VEC_FREE(&stacks->scratch);
	host_walker_destroy(stacks->walker);
}
