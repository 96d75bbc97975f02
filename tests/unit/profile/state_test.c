#include "profile/model/state.h"

#include "support/sketch.h"

#define PARK \
	"java/util/concurrent/locks/LockSupport.park;jdk/internal/misc/" \
	"Unsafe.park;Unsafe_Park;pthread_cond_wait"
#define TAKE_ITEM "java/util/concurrent/LinkedBlockingQueue.take;" PARK
#define WORKER "java/lang/Thread.run;java/util/concurrent/ThreadPoolExecutor.runWorker;"
#define SELECT "sun/nio/ch/SelectorImpl.select;sun/nio/ch/EPoll.wait;epoll_wait"

Test(state, follows_from_the_frames_that_block)
{
	const char *const cases[][2] = {
		{"A.f;" PARK, "park"},
		{"A.f;java/lang/Object.wait0;JVM_MonitorWait", "wait"},
		{"A.f;java/lang/Object.wait0;JVM_MonitorWait;ObjectMonitor::ReenterI", "monitor"},
		{"A.f;java/lang/Thread.sleepNanos0;JVM_SleepNanos", "sleep"},
		{"A.f;java/lang/Thread.sleep;SafepointSynchronize::block", "safepoint"},
		{"A.f;ObjectMonitor::enter;pthread_cond_wait", "monitor"},
		{"A.f;ObjectMonitor::enter;SafepointSynchronize::block", "safepoint"},
		{"A.f;InterpreterRuntime::monitorenter;VMThread::execute", "safepoint"},
		{"A.f;ParallelScavengeHeap::mem_allocate;pthread_cond_wait", "safepoint"},
		{"A.f;[libjvm.so];pthread_cond_timedwait", "monitor"},
		{"A.f;[libjvm.so];syscall", "safepoint"},
		{"A.f;" SELECT, "net"},
		{"A.f;java/io/FileInputStream.readBytes;read", "disk"},
		{"A.f;java/io/FileInputStream.readBytes;read;pipe_read_[k]", "other"},
		{"A.f;sun/nio/ch/FileDispatcherImpl.read0;read;sock_read_iter_[k]", "net"},
		{"A.f;sun/nio/ch/"
		 "NioSocketImpl.implRead;InterpreterRuntime::frequency_counter_overflow;"
		 "Mutex::lock;pthread_mutex_lock",
		 "monitor"},
		{"A.f;java/io/FileInputStream.read;SharedRuntime::resolve_helper;syscall", "other"},
		{"A.f;sun/nio/ch/Net.poll;asm_exc_page_fault_[k];down_read_[k]", "other"},
		{"A.f;java/nio/MappedByteBuffer.load;asm_exc_page_fault_[k];filemap_fault_[k]",
		 "disk"},
		{"main;nanosleep;schedule_[k]", "sleep"},
		{"main;pthread_mutex_lock;futex_wait_[k]", "monitor"},
		{"main;ioctl;[woken by];main;nanosleep", "other"},
	};
	CLEANUP(profile_destroy) struct profile *profile = profile_create(RESOLUTION_NONE);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const char *state =
			state_name(state_of_wait(profile, sketch_stack(profile, cases[i][0])));
		cr_expect_str_eq(state, cases[i][1], "%s: %s", state, cases[i][0]);
	}
}

Test(state, only_the_java_caller_tells_an_idle_worker_from_a_starved_request)
{
	const struct {
		bool idle;
		const char *stack, *thread;
	} cases[] = {
		{true, WORKER "java/util/concurrent/ThreadPoolExecutor.getTask;" TAKE_ITEM},
		{false, WORKER "com/zaxxer/hikari/HikariPool.getConnection;" TAKE_ITEM},
		{false, WORKER "java/util/concurrent/FutureTask.run;" TAKE_ITEM},
		{true, "java/util/concurrent/ForkJoinPool.runWorker;" PARK},
		{false, "java/util/concurrent/ForkJoinPool.runWorker;java/util/concurrent/"
			"ForkJoinTask.doExec;" TAKE_ITEM},
		{true, "org/apache/tomcat/util/net/NioEndpoint$Poller.run;" SELECT},
		{false, WORKER "org/apache/kafka/common/network/Selector.select;" SELECT},
		{true, "App.main;java/net/ServerSocket.accept;sun/nio/ch/Net.accept"},
		{true, "thread_native_entry;Monitor::wait;pthread_cond_wait"},
		{true, "[unknown];pthread_cond_wait", "GC Thread#0"},
		{false, "thread_native_entry;JavaCalls::call;[unknown];pthread_cond_wait", "main"},
		{false, "main;pthread_cond_wait", "main"},
		{false, "App.main;" TAKE_ITEM ";[woken by];java/util/TimerThread.mainLoop"},
	};
	CLEANUP(profile_destroy) struct profile *profile = profile_create(RESOLUTION_NONE);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		cr_expect_eq(state_is_idle(profile, sketch_stack(profile, cases[i].stack),
					   cases[i].thread),
			     cases[i].idle, "%s", cases[i].stack);
}
