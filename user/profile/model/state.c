#include "profile/model/state.h"

#include "base/alloc.h"
#include "base/text.h"

static const char *const names[STATE_COUNT] = {
	[STATE_RUNNING] = "running", [STATE_RUNNABLE] = "runnable",   [STATE_MONITOR] = "monitor",
	[STATE_PARK] = "park",	     [STATE_WAIT] = "wait",	      [STATE_SLEEP] = "sleep",
	[STATE_NET] = "net",	     [STATE_SAFEPOINT] = "safepoint", [STATE_DISK] = "disk",
	[STATE_OTHER] = "other",     [STATE_THROTTLED] = "throttled",
};

struct rule {
	enum thread_state state;
	const char *patterns[40];
};

// These win over any frame around them: a thread may be held at a safepoint on its way into a
// monitor or out of a wait, and revoking a biased lock is an operation of the VM.
static const struct rule safepoint_rules[] = {
	{STATE_SAFEPOINT,
	 {"SafepointSynchronize::block*",
	  "SafepointMechanism::process*",
	  "SafepointMechanism::block*",
	  "ThreadSafepointState::handle_polling_page_exception",
	  "SafepointBlob",
	  "*polling_page_*handler*",
	  "VMThread::execute",
	  "VMThread::wait_until_executed",
	  "GCLocker::stall_until_clear",
	  "GCLocker::jni_lock",
	  "GC_locker::stall_until_clear",
	  "GC_locker::jni_lock",
	  "*PageAllocator::alloc_page_stall",
	  "ShenandoahControlThread::handle_*",
	  "MemAllocator::*",
	  "*Heap::mem_allocate*",
	  "*_new_instance*",
	  "*_new_array*",
	  "*new_instance Runtime1*",
	  "*new_*_array Runtime1*",
	  "C1 Runtime new_*",
	  "*C2 Runtime new_*"}},
};

// These say more than the Java caller does: a stream may be a socket or a file.
static const struct rule cause_rules[] = {
	{STATE_MONITOR,
	 {"ObjectMonitor::enter*", "ObjectMonitor::EnterI", "ObjectMonitor::ReenterI",
	  "ObjectMonitor::reenter*", "ObjectSynchronizer::enter*",
	  "*Synchronizer::inflate_and_enter", "*Runtime*::monitorenter*",
	  "*complete_monitor_locking*", "*monitorenter*Runtime1*", "C1 Runtime monitorenter*"}},
	{STATE_NET,
	 {"sock_recvmsg", "sock_sendmsg", "sock_read_iter", "sock_write_iter", "sk_wait_data",
	  "sk_stream_wait_*", "tcp_recvmsg*", "tcp_sendmsg*", "inet_csk_accept",
	  "inet_stream_connect", "unix_stream_*", "__skb_wait_for_more_packets"}},
	{STATE_DISK,
	 {"io_schedule*", "folio_wait_*", "wait_on_page_*", "filemap_*", "submit_bio_wait",
	  "balance_dirty_pages*", "vfs_fsync*", "jbd2_*", "ext4_*", "xfs_*", "btrfs_*", "nfs_*",
	  "fuse_*", "do_swap_page"}},
	{STATE_OTHER, {"pipe_read", "pipe_write", "anon_pipe_*", "n_tty_read", "do_wait"}},
};

// Any method can enter the VM, say to have code compiled, or take a page fault. The method then
// says nothing about the wait, even if it belongs to a socket or a file.
static const struct rule detour_rules[] = {
	{STATE_OTHER,
	 {"InterpreterRuntime::*", "SharedRuntime::*", "OptoRuntime::*", "Runtime1::*",
	  "Deoptimization::*", "*page_fault", "do_mem_abort"}},
};

// Methods in which a Java thread blocks.
static const struct rule java_rules[] = {
	{STATE_PARK, {"*/misc/Unsafe.park", "java/util/concurrent/locks/LockSupport.park*"}},
	{STATE_WAIT, {"java/lang/Object.wait*", "java/lang/ref/Reference.waitForReference*"}},
	{STATE_SLEEP, {"java/lang/Thread.sleep*"}},
	{STATE_SAFEPOINT, {"java/lang/Runtime.gc"}},
	{STATE_NET,
	 {"java/net/*Socket*.*", "java/net/Inet*AddressImpl.*", "sun/nio/ch/Net.*",
	  "sun/nio/ch/*Socket*.*", "sun/nio/ch/Datagram*.*", "sun/nio/ch/EPoll*.*",
	  "sun/nio/ch/Poll*.*", "io/netty/channel/epoll/Native.*", "io/netty/channel/unix/*.*",
	  "org/apache/tomcat/jni/*.*"}},
	{STATE_DISK,
	 {"java/io/File*.*", "java/io/RandomAccessFile.*", "java/io/UnixFileSystem.*",
	  "java/nio/Mapped*.*", "sun/nio/ch/*FileDispatcherImpl.*", "sun/nio/ch/FileChannelImpl.*",
	  "sun/nio/fs/UnixNativeDispatcher.*"}},
};

// A virtual thread parks to sleep or to wait for a socket, a few calls further in.
#define PARK_CALLER_DEPTH 10
static const struct rule park_rules[] = {
	{STATE_SLEEP, {"java/lang/VirtualThread.sleepNanos"}},
	{STATE_NET, {"sun/nio/ch/Poller.poll", "sun/nio/ch/Poller.pollSelector"}},
};

// These rules are for a stack without Java frames. The outermost match wins, because the outer
// frame knows the purpose of the wait.
static const struct rule native_rules[] = {
	{STATE_PARK, {"Unsafe_Park", "Parker::park"}},
	{STATE_SLEEP, {"JVM_Sleep*", "sleep", "usleep", "*nanosleep*"}},
	{STATE_MONITOR, {"*pthread_mutex_*lock*", "*pthread_rwlock_*lock*", "*lll_lock_wait*"}},
	{STATE_WAIT,
	 {"JVM_MonitorWait", "*pthread_cond_*wait*", "*pthread_*join*", "*pthread_barrier_wait*",
	  "*sem_*wait*", "futex_wait*", "do_futex"}},
	{STATE_NET, {"epoll_*wait*", "poll",	"__poll",	  "ppoll",	 "select",
		     "pselect",	     "accept",	"accept4",	  "connect",	 "recv",
		     "recvfrom",     "recvmsg", "send",		  "sendto",	 "sendmsg",
		     "getaddrinfo",  "ep_poll", "do_epoll_*wait", "do_sys_poll", "do_select"}},
	{STATE_DISK, {"fsync", "fdatasync", "msync", "pread*", "pwrite*"}},
};

const char *state_name(enum thread_state state)
{
	return names[state];
}

enum thread_state state_from_name(const char *name)
{
	enum thread_state state = 0;
	while (state < STATE_COUNT && !text_equals(names[state], name))
		state++;
	return state;
}

struct error *state_parse_list(const char *list, unsigned *ret_mask)
{
	CLEANUP(free) char *copy = xstrdup(list);
	*ret_mask = 0;
	for (char *rest = copy, *name; (name = strsep(&rest, ","));) {
		enum thread_state state = state_from_name(name);
		if (state == STATE_COUNT)
			return error_hint(error_usage("'%s' is not a state", name),
					  "the states are running, runnable, throttled, monitor, "
					  "park, wait, sleep, net, disk, safepoint and other");
		*ret_mask |= 1U << state;
	}
	return NULL;
}

enum thread_state state_of_sample(const struct profile *profile, const struct sample *sample)
{
	const char *name = profile_label(profile, sample->labels, LABEL_STATE);
	if (name)
		return MIN(state_from_name(name), STATE_OTHER);
	return event_holds_waits(&profile->events.items[sample->event]) ? STATE_OTHER
									: STATE_RUNNING;
}

// Returns the state of the first of `frames` that a rule matches, or STATE_COUNT.
static enum thread_state match_rules(const struct rule *rules, size_t rule_count,
				     const struct profile *profile, struct stack frames)
{
	for (size_t i = 0; i < frames.depth; i++) {
		const char *name = profile_frame_name(profile, frames.frames[i]);
		for (const struct rule *rule = rules; rule < rules + rule_count; rule++)
			if (text_matches_any(name, rule->patterns))
				return rule->state;
	}
	return STATE_COUNT;
}

#define MATCH(rules, profile, frames) match_rules(rules, ARRAY_SIZE(rules), profile, frames)

struct stack state_own_frames(const struct profile *profile, uint32_t stack)
{
	struct stack frames = profile_stack(profile, stack);
	for (size_t i = 0; i < frames.depth; i++)
		if (profile_frame(profile, frames.frames[i])->kind == FRAME_MARKER &&
		    text_equals(profile_frame_name(profile, frames.frames[i]), MARKER_WOKEN_BY))
			frames.depth = i;
	return frames;
}

// This is for a libjvm.so without symbols. If Java code that is not a native method enters the VM
// and blocks on a condition variable, it waits for a monitor. Safepoints and the VM's own locks use
// bare futexes.
static enum thread_state state_in_stripped_vm(const struct profile *profile, struct stack callees)
{
	bool stripped = false;
	for (size_t i = 0; i < callees.depth; i++) {
		const char *name = profile_frame_name(profile, callees.frames[i]);
		if (stripped && text_matches(name, "*pthread_cond_*wait*"))
			return STATE_MONITOR;
		if (stripped && (text_equals(name, "syscall") || text_matches(name, "*sem_wait*")))
			return STATE_SAFEPOINT;
		stripped |= text_equals(name, "[libjvm.so]");
	}
	return STATE_COUNT;
}

bool state_awaits_carrier(const struct profile *profile, uint32_t labels)
{
	return profile_label(profile, labels, LABEL_UNMOUNTED) &&
	       state_of_sample(profile, &(struct sample){.labels = labels}) == STATE_RUNNABLE;
}

static enum thread_state state_of_park(const struct profile *profile, struct stack stack)
{
	size_t depth = MIN(stack.depth, PARK_CALLER_DEPTH);
	struct stack callers = {stack.frames + stack.depth - depth, depth};
	enum thread_state state = MATCH(park_rules, profile, callers);
	return state == STATE_COUNT ? STATE_PARK : state;
}

enum thread_state state_of_unmounted(const struct profile *profile, uint32_t stack,
				     enum thread_state state, bool *ret_idle)
{
	*ret_idle =
		(state == STATE_PARK || state == STATE_WAIT) && state_is_idle(profile, stack, NULL);
	return state == STATE_PARK ? state_of_park(profile, profile_stack(profile, stack)) : state;
}

enum thread_state state_of_wait(const struct profile *profile, uint32_t stack)
{
	struct stack all = state_own_frames(profile, stack);
	size_t java_depth = all.depth;
	while (java_depth &&
	       !frame_kind_is_java(profile_frame(profile, all.frames[java_depth - 1])->kind))
		java_depth--;
	struct stack callees = {all.frames + java_depth, all.depth - java_depth};

	enum thread_state state = MATCH(safepoint_rules, profile, callees);
	if (state == STATE_COUNT)
		state = MATCH(cause_rules, profile, callees);
	if (state == STATE_COUNT && java_depth &&
	    MATCH(detour_rules, profile, callees) == STATE_COUNT)
		state = MATCH(java_rules, profile, ((struct stack){callees.frames - 1, 1}));
	if (state == STATE_PARK)
		return state_of_park(profile, (struct stack){all.frames, java_depth});
	if (state == STATE_COUNT && java_depth)
		state = state_in_stripped_vm(profile, callees);
	if (state == STATE_COUNT)
		state = MATCH(native_rules, profile, callees);
	return MIN(state, STATE_OTHER);
}
