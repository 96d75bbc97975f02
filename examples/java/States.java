import java.io.File;
import java.io.FileOutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.LinkedTransferQueue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Has a thread for each way to wait, each of which waits over and over.
 *
 * <p>Usage: States. Prints "ready" and waits for a line on standard input. Then it runs 30 rounds,
 * prints how many nanoseconds its threads were locked out, and waits for another line.
 */
public class States {
    static class Ledger {}

    interface Step {
        void run() throws Exception;
    }

    static final int ROUNDS = 30;
    static final int PAUSE_MS = 20;

    static final Ledger ledger = new Ledger();
    static final Lock orders = new ReentrantLock();
    static final AtomicLong monitorNanos = new AtomicLong();
    static final AtomicLong lockNanos = new AtomicLong();
    static final List<Thread> threads = new ArrayList<>();
    static final BlockingQueue<String> finished = new LinkedTransferQueue<>();
    static volatile boolean collecting = true;
    static volatile Object kept;

    static void hold() throws InterruptedException {
        synchronized (ledger) {
            orders.lock();
            Thread.sleep(PAUSE_MS);
            orders.unlock();
            Thread.sleep(PAUSE_MS);
        }
        Thread.sleep(2);
    }

    static void enterMonitor() {
        long start = System.nanoTime();
        synchronized (ledger) {
            monitorNanos.addAndGet(System.nanoTime() - start);
        }
    }

    static void takeLock() {
        long start = System.nanoTime();
        orders.lock();
        lockNanos.addAndGet(System.nanoTime() - start);
        orders.unlock();
    }

    static Step thenPause(int millis, Step step) {
        return () -> {
            step.run();
            Thread.sleep(millis);
        };
    }

    static void awaitNothing(Object object) throws InterruptedException {
        synchronized (object) {
            object.wait(PAUSE_MS);
        }
    }

    static void answer(Socket socket) throws Exception {
        Thread.sleep(PAUSE_MS);
        socket.getOutputStream().write('.');
    }

    static void save(File file) throws Exception {
        try (FileOutputStream out = new FileOutputStream(file)) {
            out.write(new byte[1 << 16]);
            out.getFD().sync();
        }
    }

    /** Its only waits are those for the collector. */
    static void compute() {
        for (int i = 0; collecting; i++) {
            kept = new int[i % 100];
        }
    }

    static void collect() throws InterruptedException {
        Thread.sleep(PAUSE_MS);
        System.gc();
        collecting = false;
    }

    static void repeat(String name, int times, Step step) {
        Runnable task =
                () -> {
                    try {
                        for (int i = 0; i < times; i++) {
                            step.run();
                        }
                        finished.add(name);
                        // A thread that has ended no longer has a Java name to read.
                        new CountDownLatch(1).await();
                    } catch (Exception e) {
                        throw new AssertionError(e);
                    }
                };
        threads.add(new Thread(task, name + " with a name longer than the kernel's"));
    }

    static void runThreads() throws InterruptedException {
        for (Thread thread : threads) {
            thread.setDaemon(true);
            thread.start();
        }
        for (int i = 0; i < threads.size(); i++) {
            finished.take();
        }
        threads.clear();
    }

    public static void main(String[] args) throws Exception {
        InetAddress loopback = InetAddress.getLoopbackAddress();
        File file = File.createTempFile("states", null, new File("."));
        try (ServerSocket server = new ServerSocket(0, 1, loopback);
                Socket client = new Socket(loopback, server.getLocalPort());
                Socket accepted = server.accept()) {
            repeat("holder", ROUNDS, States::hold);
            repeat("monitor", ROUNDS, thenPause(5, States::enterMonitor));
            repeat("lock", ROUNDS, thenPause(PAUSE_MS + 5, States::takeLock));
            repeat("park", ROUNDS, () -> LockSupport.parkNanos(server, PAUSE_MS * 1_000_000L));
            repeat("wait", ROUNDS, () -> awaitNothing(new Object()));
            repeat("sleep", ROUNDS, () -> answer(accepted));
            repeat("net", ROUNDS, () -> client.getInputStream().read());
            repeat("disk", ROUNDS, () -> save(file));
            System.out.println("ready");
            System.in.read();
            runThreads();
            for (int i = 0; i < 3; i++) {
                collecting = true;
                repeat("safepoint", 1, States::compute);
                repeat("collector", 1, States::collect);
                runThreads();
            }
        } finally {
            file.delete();
        }
        System.out.println("monitor " + monitorNanos + " lock " + lockNanos + " done");
        System.in.read();
    }
}
