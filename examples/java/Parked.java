import java.lang.reflect.Method;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.FutureTask;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Virtual threads that wait for ever. Of each ten, five await a latch at different depths, three
 * sleep, and two want a lock that main holds. The sleepers have no names, and the last kind belongs
 * to an executor. One more, "reader", reads a silent socket. Needs JDK 21.
 *
 * <p>Usage: Parked COUNT [collect|churn]. With "collect" a full collection moves the threads, and
 * with "churn" main goes on making garbage. It ends after ten minutes.
 */
public class Parked {
    static final CountDownLatch never = new CountDownLatch(1);
    static final ReentrantLock lock = new ReentrantLock();
    static final AtomicInteger arrived = new AtomicInteger();
    static final List<Thread> threads = new ArrayList<>();
    static volatile Object garbage;

    // By reflection, so that it compiles for JDK 8 like the other examples.
    static ThreadFactory factory(String prefix) throws ReflectiveOperationException {
        Class<?> type = Class.forName("java.lang.Thread$Builder");
        Object builder = Thread.class.getMethod("ofVirtual").invoke(null);
        if (prefix != null) {
            type.getMethod("name", String.class, long.class).invoke(builder, prefix, 0);
        }
        return (ThreadFactory) type.getMethod("factory").invoke(builder);
    }

    static Thread start(String name, Callable<?> task) throws ReflectiveOperationException {
        Thread thread = factory(null).newThread(new FutureTask<>(task));
        thread.setName(name);
        thread.start();
        return thread;
    }

    static boolean waits(Thread thread) {
        return thread.getState() != Thread.State.RUNNABLE;
    }

    // A thread that has waited once before gets only some of its frames back, and so ends up with
    // its stack in several pieces.
    static Object descend(int left, boolean yields) throws InterruptedException {
        if (left == 20 && yields) {
            Thread.yield();
        }
        if (left > 0) {
            return descend(left - 1, yields);
        }
        arrived.incrementAndGet();
        never.await();
        return null;
    }

    static Object nap() throws InterruptedException {
        arrived.incrementAndGet();
        Thread.sleep(3_600_000);
        return null;
    }

    static void queue() {
        arrived.incrementAndGet();
        lock.lock();
    }

    static int read(Socket socket) throws Exception {
        arrived.incrementAndGet();
        return socket.getInputStream().read();
    }

    static ThreadFactory listed(ThreadFactory factory) {
        return task -> {
            Thread thread = factory.newThread(task);
            threads.add(thread);
            // Any library may ask for the identity hash, which is not a virtual thread's hashCode.
            System.identityHashCode(thread);
            return thread;
        };
    }

    public static void main(String[] args) throws Exception {
        int count = Integer.parseInt(args[0]);
        String mode = args.length > 1 ? args[1] : "";
        ThreadFactory waiters = listed(factory("waiter-"));
        ThreadFactory sleepers = listed(factory(null));
        Method perTask = Executors.class.getMethod("newThreadPerTaskExecutor", ThreadFactory.class);
        ExecutorService executor = (ExecutorService) perTask.invoke(null, listed(factory("clerk-")));
        lock.lock();
        for (int i = 0; i < count; i++) {
            int depth = i % 1000 == 0 ? 300 : i % 10 * 6;
            boolean yields = i % 20 < 10;
            if (i % 10 < 5) {
                waiters.newThread(new FutureTask<>(() -> descend(depth, yields))).start();
            } else if (i % 10 < 8) {
                sleepers.newThread(new FutureTask<>(Parked::nap)).start();
            } else {
                executor.execute(Parked::queue);
            }
        }
        try (ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
                Socket socket = new Socket(server.getInetAddress(), server.getLocalPort())) {
            threads.add(start("reader", () -> read(socket)));
            while (arrived.get() <= count || !threads.stream().allMatch(Parked::waits)) {
                Thread.sleep(10);
            }
            if (mode.equals("collect")) {
                System.gc();
            }
            System.out.println("ready");
            for (long end = System.nanoTime() + 600_000_000_000L; System.nanoTime() < end; ) {
                for (int i = 0; i < 100 && mode.equals("churn"); i++) {
                    garbage = new byte[10_000];
                }
                Thread.sleep(mode.equals("churn") ? 2 : 1000);
            }
        }
        executor.shutdown();
    }
}
