#include "capture/process/thread_name.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/text.h"

// The runtime is asked this seldom about a thread that it does not know, such as one of a native
// library.
#define UNKNOWN_THREAD_LIFE_NS (60 * NS_PER_S)

bool thread_name_update(struct thread_name *name, const struct capture_policy *policy,
			struct runtime *runtime, const struct thread_identity *identity,
			const union runtime_thread *thread, uint64_t time_ns)
{
	bool renamed = !name->text || strncmp(name->comm, identity->comm, sizeof(name->comm)) != 0;
	bool can_ask = runtime_is_walked(runtime) && RUNTIME_HAS(runtime, name_thread);
	bool is_known = name->from_runtime || runtime_knows_thread(runtime, thread);
	bool is_due = is_known ? recheck_is_due(&name->recheck, policy, time_ns)
			       : time_ns >= name->recheck.read_ns + UNKNOWN_THREAD_LIFE_NS;
	if (!renamed && !(can_ask && is_due))
		return false;
	memcpy(name->comm, identity->comm, sizeof(name->comm) - 1);
	if (renamed)
		name->stamp = (struct thread_name_stamp){0};
	recheck_note(&name->recheck, can_ask ? clock_monotonic_ns() : 0, renamed);
	struct runtime_thread_id id = {(pid_t)identity->inner_tid, thread, name->comm};
	CLEANUP(free)
	char *text = can_ask ? runtime->type->name_thread(runtime, id, &name->stamp) : NULL;
	// A thread or a process that is exiting can no longer be read, but has kept its name.
	size_t comm_length = strnlen(identity->comm, sizeof(identity->comm));
	if (!text && (!renamed || (name->from_runtime &&
				   strncmp(name->text, identity->comm, comm_length) == 0)))
		return false;
	name->from_runtime = text != NULL;
	text = text ?: xstrndup(identity->comm, comm_length);
	if (name->text && text_equals(name->text, text))
		return false;
	free(name->text);
	name->text = TAKE(text);
	recheck_note(&name->recheck, name->recheck.read_ns, true);
	return true;
}
