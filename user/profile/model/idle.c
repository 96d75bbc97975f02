// Decides which waits are idle. An idle worker and a request that waits for a resource block in the
// same way, so only the Java or Python caller tells them apart.
#include "base/text.h"
#include "profile/model/classify.h"
#include "profile/model/state.h"

// A wait is idle when the code that asked for it is one of these. That code is the innermost Java
// frame that is not in the list `plumbing`. So a task that a worker runs is never idle, whatever it
// waits in.
static const char *const idle_callers[] = {
	// JDK executors and timers
	"java/util/concurrent/ThreadPoolExecutor.getTask",
	"java/util/concurrent/ForkJoinPool.awaitWork",
	"java/util/concurrent/ForkJoinPool.runWorker",
	"java/util/concurrent/DelayScheduler.*",
	"java/util/TimerThread.mainLoop",
	// The JDK's own threads
	"java/lang/ref/Reference.processPendingReferences",
	"java/lang/ref/Reference.tryHandlePending",
	"java/lang/ref/Reference$ReferenceHandler.run",
	"java/lang/ref/Finalizer$FinalizerThread.run",
	"jdk/internal/ref/CleanerImpl.run",
	"java/lang/VirtualThread.unblockVirtualThreads",
	"java/lang/VirtualThread.takeVirtualThreadListToUnblock",
	"java/lang/ProcessHandleImpl.waitForProcessExit0",
	"java/lang/UNIXProcess.waitForProcessExit",
	"jdk/internal/misc/CarrierThread.*",
	"jdk/internal/net/http/HttpClientImpl$SelectorManager.run",
	"jdk/jfr/internal/PlatformRecorder.takeNap",
	"sun/nio/ch/Poller.*Loop",
	"sun/nio/ch/EPollPort$EventHandlerTask.*",
	"sun/nio/fs/LinuxWatchService$Poller.run",
	"sun/nio/fs/LinuxWatchService.poll",
	"sun/nio/fs/AbstractWatchService.*",
	"sun/net/www/http/KeepAliveCache.run",
	"sun/net/httpserver/ServerImpl$Dispatcher.run",
	"sun/rmi/transport/tcp/TCPTransport.handleMessages",
	"*/GC$Daemon.run",
	"com/sun/jmx/remote/internal/ServerCommunicatorAdmin$Timeout.run",
	// Tomcat
	"org/apache/tomcat/util/threads/TaskQueue.*",
	"org/apache/tomcat/util/threads/ThreadPoolExecutor.getTask",
	"org/apache/tomcat/util/net/NioEndpoint$Poller.run",
	"org/apache/tomcat/util/net/NioBlockingSelector$BlockPoller.run",
	"org/apache/catalina/core/StandardServer.await",
	"org/apache/catalina/core/ContainerBase$ContainerBackgroundProcessor.run",
	"org/apache/juli/AsyncFileHandler$LoggerThread.run",
	// Jetty
	"org/eclipse/jetty/util/thread/QueuedThreadPool*.idleJobPoll",
	"org/eclipse/jetty/util/thread/QueuedThreadPool$*.run",
	"org/eclipse/jetty/util/thread/ReservedThreadExecutor$ReservedThread.*",
	"org/eclipse/jetty/util/thread/QueuedThreadPool.join",
	"org/eclipse/jetty/io/ManagedSelector*.*elect",
	// Netty
	"io/netty/channel/nio/NioEventLoop.select",
	"io/netty/channel/nio/NioIoHandler.select",
	"io/netty/channel/epoll/Epoll*.epollWait*",
	"io/netty/util/concurrent/*EventExecutor.takeTask",
	"io/netty/util/HashedWheelTimer$Worker.waitForNextTick",
	// Undertow, Akka, Pekko, Kotlin and logging
	"org/xnio/nio/WorkerThread.run",
	"org/jboss/threads/EnhancedQueueExecutor$*.park",
	"org/jboss/threads/EnhancedQueueExecutor$ThreadBody.run",
	"*/actor/LightArrayRevolverScheduler.waitNanos",
	"kotlinx/coroutines/scheduling/CoroutineScheduler$Worker.park",
	"ch/qos/logback/core/AsyncAppenderBase$Worker.run",
	"com/lmax/disruptor/*WaitStrategy.waitFor",
	NULL,
};

// A wait that passes through one of these is idle, whoever asked for it. These are acceptors, and
// threads that clean up after the collector.
static const char *const idle_calls[] = {
	"java/net/ServerSocket.accept",
	"sun/nio/ch/ServerSocketChannelImpl.accept",
	"java/lang/ref/*ReferenceQueue.remove",
	NULL,
};

// These frames lie between the code that asks for a wait and the wait itself.
static const char *const plumbing[] = {
	"java/*",
	"jdk/*",
	"sun/*",
	"io/netty/channel/epoll/Native.*",
	"io/netty/channel/nio/SelectedSelectionKeySetSelector.*",
	"org/eclipse/jetty/util/BlockingArrayQueue.*",
	NULL,
};

// These frames match `plumbing`, but they run other code. What they call is a task, even if it is
// the JDK's own code.
static const char *const task_runners[] = {
	"java/util/concurrent/ForkJoinTask.doExec",
	"java/lang/VirtualThread.run*",
	NULL,
};

static bool is_idle_in_java(const struct profile *profile, struct stack stack)
{
	for (size_t i = stack.depth; i--;) {
		if (!frame_kind_is_java(profile_frame(profile, stack.frames[i])->kind))
			continue;
		const char *name = profile_frame_name(profile, stack.frames[i]);
		if (text_matches_any(name, idle_callers) || text_matches_any(name, idle_calls))
			return true;
		if (!text_matches_any(name, plumbing) || text_matches_any(name, task_runners))
			break;
	}
	return false;
}

// These are the idle callers in Python's standard library. Before 3.11, a method's name lacks its
// class.
static const char *const idle_python_callers[] = {
	"thread.py:_worker",
	"base_events.py:*_run_once",
	"socketserver.py:*serve_forever",
	"socket.py:*accept",
	NULL,
};

static bool is_idle_in_python(const struct profile *profile, struct stack stack)
{
	for (size_t i = stack.depth; i--;) {
		struct frame_text frame = profile_frame_text(profile, stack.frames[i]);
		// The thread has work, and waits for the interpreter.
		if (text_starts_with(frame.name, "take_gil"))
			break;
		if (frame.kind == FRAME_PYTHON && !text_starts_with(frame.name, "selectors.py:"))
			return text_matches_any(frame.name, idle_python_callers);
	}
	return false;
}

// A thread of the JVM or of its launcher is idle if it waits outside any Java method.
static const char *const jvm_frames[] = {
	"JLI_Launch",  "[libjli.so]", "jni_DestroyJavaVM", "thread_native_entry", "java_start",
	"[libjvm.so]", NULL,
};

// These frames may stand for Java code that could not be named. Such a wait is better shown than
// hidden.
static const char *const unnamed_java[] = {
	MARKER_UNKNOWN, MARKER_TRUNCATED, (MARKER_BROKEN_PREFIX "*"),
	"JavaCalls::*", "Java_*",	  "JVM_*",
	NULL,
};

bool state_is_idle(const struct profile *profile, uint32_t stack, const char *thread_name)
{
	struct stack frames = state_own_frames(profile, stack);
	bool in_jvm = false, may_run_java = false;
	for (size_t i = 0; i < frames.depth; i++) {
		struct frame_text frame = profile_frame_text(profile, frames.frames[i]);
		if (frame_kind_is_java(frame.kind))
			return is_idle_in_java(profile, frames);
		if (frame.kind == FRAME_PYTHON)
			return is_idle_in_python(profile, frames);
		in_jvm |= text_matches_any(frame.name, jvm_frames);
		may_run_java |=
			frame.kind == FRAME_STUB || text_matches_any(frame.name, unnamed_java);
	}
	return category_of_thread(thread_name) != CATEGORY_NATIVE || (in_jvm && !may_run_java);
}
