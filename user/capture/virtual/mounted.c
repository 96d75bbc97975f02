#include "capture/virtual/mounted.h"

static const struct virtual_thread_operations *operations_of(const struct process *process)
{
	return process->runtime ? process->runtime->type->virtual_threads : NULL;
}

static size_t slot_of(const struct message_header *header, uint64_t id)
{
	return (id + header->time_ns) * 0x9e3779b97f4a7c15 >> 32 & (MOUNTED_SLOTS - 1);
}

void mounted_learn(struct mounted_threads *mounted, struct process *process,
		   const struct virtual_thread_message *message, size_t size, struct profile *names)
{
	if (!operations_of(process))
		return;
	struct mounted_thread thread = operations_of(process)->decode_mounted(
		process->runtime, message->data, size - sizeof(*message), names);
	thread.id = message->id;
	size_t slot = slot_of(&message->header, message->id);
	mounted->recent[slot].thread = thread;
	mounted->recent[slot].time_ns = message->header.time_ns;
}

static void claim(const struct process *process, struct mounted_thread thread,
		  struct profile *names, struct wait_site *site)
{
	uint32_t stack = thread.id ? operations_of(process)->own_stack(names, site->stack,
								       thread.older_frames)
				   : 0;
	if (!stack)
		return;
	site->stack = stack;
	site->virtual_thread = thread.id;
	site->virtual_name = thread.name ?: profile_add_string(names, MARKER_UNKNOWN);
}

void mounted_claim_sample(const struct mounted_threads *mounted, struct process *process,
			  const struct sample_message *sample, struct profile *names,
			  struct wait_site *site)
{
	if (!sample->virtual_thread || !operations_of(process))
		return;
	size_t slot = slot_of(&sample->header, sample->virtual_thread);
	struct mounted_thread thread = mounted->recent[slot].thread;
	if (thread.id != sample->virtual_thread ||
	    mounted->recent[slot].time_ns != sample->header.time_ns)
		thread = (struct mounted_thread){sample->virtual_thread};
	claim(process, thread, names, site);
}

void mounted_claim_open_wait(struct process *process, const union runtime_thread *carrier,
			     struct profile *names, struct wait_site *site)
{
	if (operations_of(process))
		claim(process,
		      operations_of(process)->read_mounted(process->runtime, carrier, names), names,
		      site);
}

void mounted_move(struct mounted_threads *mounted, struct copier *copier)
{
	for (size_t i = 0; i < MOUNTED_SLOTS; i++) {
		struct mounted_thread *thread = &mounted->recent[i].thread;
		thread->name = copier_string(copier, thread->name);
		thread->older_frames = copier_stack(copier, thread->older_frames);
	}
}
