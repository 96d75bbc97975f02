import java.io.PrintWriter;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadInfo;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;

/**
 * Keeps one thread in each state, for thread dumps. From JDK 21 on it also has three virtual
 * threads: one spins, one is parked and one sleeps.
 *
 * <p>Usage: Dumped FILE. Writes ThreadInfo.toString of its threads there, and prints "ready".
 */
public class Dumped {
    static final Object ledger = new Object();
    static final CountDownLatch spinning = new CountDownLatch(1);

    static void hold() {
        synchronized (ledger) {
            nap();
        }
    }

    static void enter() {
        synchronized (ledger) {
            throw new AssertionError("the ledger was released");
        }
    }

    static void nap() {
        try {
            Thread.sleep(600_000);
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
        System.exit(0);
    }

    static void park(int depth) {
        if (depth > 0) {
            park(depth - 1);
        }
        while (true) {
            LockSupport.park();
        }
    }

    static volatile long turns;

    static void spin() {
        spinning.countDown();
        while (true) {
            turns++;
        }
    }

    static void awaitState(Thread thread, Thread.State state) throws InterruptedException {
        while (thread.getState() != state) {
            Thread.sleep(1);
        }
    }

    static void start(String name, Runnable task, Thread.State state) throws InterruptedException {
        Thread thread = new Thread(task, name);
        thread.start();
        awaitState(thread, state);
    }

    // By reflection, so that this compiles for JDK 8.
    static Thread startVirtual(Runnable task) throws ReflectiveOperationException {
        return (Thread)
                Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, task);
    }

    public static void main(String[] args) throws Exception {
        start("the \"owner\"", Dumped::hold, Thread.State.TIMED_WAITING);
        start("not RUNNABLE", Dumped::enter, Thread.State.BLOCKED);
        start("deep", () -> park(1500), Thread.State.WAITING);
        String version = System.getProperty("java.specification.version");
        if (!version.startsWith("1.") && Integer.parseInt(version) >= 21) {
            awaitState(startVirtual(() -> park(0)), Thread.State.WAITING);
            awaitState(startVirtual(Dumped::nap), Thread.State.TIMED_WAITING);
            startVirtual(Dumped::spin);
            spinning.await();
        }
        try (PrintWriter out = new PrintWriter(args[0], "UTF-8")) {
            for (ThreadInfo info : ManagementFactory.getThreadMXBean().dumpAllThreads(true, true)) {
                out.print(info);
            }
        }
        System.out.println("ready");
    }
}
