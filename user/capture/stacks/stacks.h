// Remembers which named stack each of BPF's stack ids stands for, and finishes the walks that BPF
// leaves to user space. The dispatcher and the time accounting call it, on the capture thread.
#pragma once

#include "capture/stacks/names.h"
#include "symbolizer/memory.h"
#include "unwind/host_walk.h"

// Zero-initialise it, and set `names` and `walker`.
struct stacks {
	struct names *names;
	struct host_walker *walker;

	struct map by_id;     // a stack of `names->profile`
	struct map renamable; // by id: the raw frames of a stack with names from a perf map
	size_t renamable_bytes;
	struct map sides; // by thread: the side stack that waits for its stack's copy
	struct u32_vec scratch;
	struct memory_cache live; // what the present run of live walks has read of one process
	pid_t live_pid;
	// While stacks_retire is in effect: the earlier `by_id`, and how to translate its stacks.
	struct map retired;
	struct copier *from_retired;
};

// Each takes the message that announces an id, and its size.
void stacks_learn_user(struct stacks *stacks, struct process *process,
		       const struct raw_stack *stack);
void stacks_learn_kernel(struct stacks *stacks, const struct kernel_stack *stack, size_t size);
void stacks_learn_copy(struct stacks *stacks, struct process *process,
		       const struct stack_copy *copy, size_t size);
// Keeps a side stack for the copy that follows it.
void stacks_learn_side(struct stacks *stacks, const struct side_stack *side, size_t size);

// Walks a thread that is off the CPU, through its live memory. Returns its user stack, and fills
// `start->runtime`.
uint32_t stacks_walk_live(struct stacks *stacks, struct process *process, struct walk_start *start);
// Live walks share what they read until this call. So each thread of a run of walks must have been
// off the CPU since before the first of them.
void stacks_end_live_walks(struct stacks *stacks);

// Finds the stack that an id stands for, which is the empty stack for 0. Returns false if the id is
// unknown.
bool stacks_find(const struct stacks *stacks, uint64_t id, uint32_t *stack);

// Builds the whole stack of a sample from its user stack, its leaf and its kernel stack. Returns
// false if an id is unknown.
bool stacks_of_sample(struct stacks *stacks, struct process *process,
		      const struct sample_message *sample, uint32_t *stack);

// stacks_join puts one stack on top of another, and stacks_push puts one frame on top of a stack.
uint32_t stacks_join(struct stacks *stacks, uint32_t lower, uint32_t upper);
uint32_t stacks_push(struct stacks *stacks, uint32_t stack, uint32_t frame);
// Returns the stack with [woken by] and the waker's stack on top.
uint32_t stacks_add_waker(struct stacks *stacks, uint32_t stack, struct stack_ids waker);

size_t stacks_memory(const struct stacks *stacks);
// Forgets all ids, except that the messages which BPF has already sent can still use them, through
// the copier. A second call with NULL forgets them for good.
void stacks_retire(struct stacks *stacks, struct copier *copier);
void stacks_clear(struct stacks *stacks);
