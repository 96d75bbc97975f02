// The parts of a sample that come from a JVM's objects: the class that its stack ends in, and what
// the JVM knows about a wait.
#pragma once

#include "capture/stacks/stacks.h"
#include "capture/waits/threads.h"

// The stack up to its last Java frame, and then `class_frame`. With `in_constructor`, the
// constructors that lead to the leaf are left out too, so that it ends where the object is made.
uint32_t java_stack_with_class(struct stacks *stacks, uint32_t stack, uint32_t class_frame,
			       bool in_constructor);

// Refines what the frames say about a wait. `wait` is an enum java_wait, and `klass` that of the
// monitor or the park blocker.
void java_refine_wait(struct names *names, struct process *process, uint64_t wait, uint64_t klass,
		      struct wait_site *site);
// The same for a wait that is still open, by the address of its JavaThread.
void java_refine_open_wait(struct names *names, struct process *process, uint64_t java_thread,
			   struct wait_site *site);
