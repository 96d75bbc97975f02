import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicLong;

/**
 * The background work that plants a {@link Fault}. Every so often an order starts the work and
 * waits until it has begun, so the fault hits at least that order, however busy the machine is.
 */
class Maintenance {
    private static final long STALL_MILLIS = 200;
    private static final int LIVE_OBJECTS = 2_500_000;

    private final Checkout checkout;
    private final Fault fault;
    private final AtomicLong orders = new AtomicLong();
    private final Semaphore due = new Semaphore(0), begun = new Semaphore(0);
    private final Semaphore looping = new Semaphore(0);
    private ThreadMXBean threads;
    private Object[] liveObjects;
    private int checksumLength;
    volatile long result;

    interface Task {
        void run() throws InterruptedException;
    }

    Maintenance(Checkout checkout, Fault fault) {
        this.checkout = checkout;
        this.fault = fault;
        for (int i = 0; fault == Fault.GC && i < LIVE_OBJECTS; i++) {
            liveObjects = new Object[] {liveObjects};
        }
        if (fault == Fault.SAFEPOINT || fault == Fault.BURST) {
            threads = ManagementFactory.getThreadMXBean();
        }
        if (fault == Fault.SAFEPOINT) {
            compileChecksum();
            repeat("watchdog", this::lookForDeadlocks);
        }
        if (fault.period > 0) {
            repeat("maintenance", this::work);
        }
    }

    private static void repeat(String name, Task task) {
        Runnable loop =
                () -> {
                    try {
                        while (true) {
                            task.run();
                        }
                    } catch (InterruptedException e) {
                        throw new IllegalStateException(e);
                    }
                };
        new Thread(loop, name).start();
    }

    void countOrder() throws InterruptedException {
        if (fault.period > 0 && orders.incrementAndGet() % fault.period == fault.period / 2) {
            due.release();
            begun.acquire();
        }
    }

    void reprice() throws InterruptedException {
        synchronized (checkout.inventory) {
            begun.release();
            Thread.sleep(STALL_MILLIS);
        }
    }

    void collect() {
        begun.release();
        System.gc();
    }

    void export() throws InterruptedException {
        List<Runnable> returns = new ArrayList<>();
        for (BlockingQueue<Socket> pool : checkout.pools) {
            for (int i = 0; i < Checkout.CONNECTIONS; i++) {
                Socket connection = pool.take();
                returns.add(() -> pool.add(connection));
            }
        }
        begun.release();
        Thread.sleep(STALL_MILLIS);
        returns.forEach(Runnable::run);
    }

    void compress() {
        begun.release();
        long until = threads.getCurrentThreadCpuTime() + 60_000_000;
        while (threads.getCurrentThreadCpuTime() < until) {
            result = checksum(100_000);
        }
    }

    // Without UseCountedLoopSafepoints, C2 puts no safepoint poll into a loop that counts an int.
    static long checksum(int length) {
        long sum = 1;
        for (int i = 0; i < length; i++) {
            sum = sum * 31 + (sum >>> 7 ^ i);
        }
        return sum;
    }

    // Calls checksum until C2 compiles it, and finds the length that takes 120 ms of CPU time.
    private void compileChecksum() {
        for (int i = 0; i < 100_000; i++) {
            result = checksum(500);
        }
        long start = threads.getCurrentThreadCpuTime();
        result = checksum(20_000_000);
        long nanos = threads.getCurrentThreadCpuTime() - start;
        checksumLength = (int) Math.min(20_000_000L * 120_000_000 / nanos, 2_000_000_000);
    }

    // The check needs a safepoint, and is quick once all threads have stopped.
    void lookForDeadlocks() throws InterruptedException {
        looping.acquire();
        Thread.sleep(2);
        begun.release();
        threads.findDeadlockedThreads();
    }

    private void work() throws InterruptedException {
        due.acquire();
        if (fault == Fault.LOCK) {
            reprice();
        } else if (fault == Fault.GC) {
            collect();
        } else if (fault == Fault.POOL) {
            export();
        } else if (fault == Fault.BURST) {
            compress();
        } else {
            looping.release();
            result = checksum(checksumLength);
        }
    }
}
