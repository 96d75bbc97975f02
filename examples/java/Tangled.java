import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Three deadlocks that involve virtual threads: two of them over locks, two over monitors, and one
 * with a platform thread over a lock and a monitor. Beside those, "pinned" waits in a class's
 * initializer, where it keeps its carrier on every JDK, and "listener" waits to be notified. Needs
 * JDK 21. It ends after ten minutes.
 */
public class Tangled {
    static class Account {}

    static class Ledger {}

    static class Shelf {}

    static class Mailbox {}

    static class Settings {
        static {
            arrived.countDown();
            new Semaphore(0).acquireUninterruptibly();
        }
    }

    static final CountDownLatch holding = new CountDownLatch(6);
    static final CountDownLatch arrived = new CountDownLatch(8);

    static Object hold(Object first, Object second) throws InterruptedException {
        if (first instanceof ReentrantLock) {
            ((ReentrantLock) first).lock();
            return want(second);
        }
        synchronized (first) {
            return want(second);
        }
    }

    static Object want(Object second) throws InterruptedException {
        holding.countDown();
        holding.await();
        arrived.countDown();
        if (second instanceof ReentrantLock) {
            ((ReentrantLock) second).lock();
        }
        synchronized (second) {
            return second;
        }
    }

    static Object listen(Mailbox mailbox) throws InterruptedException {
        synchronized (mailbox) {
            arrived.countDown();
            mailbox.wait();
        }
        return null;
    }

    // It parks once on the way, so that its older frames are in the heap when it is pinned.
    static Object load(int left) throws InterruptedException {
        if (left > 0) {
            return load(left - 1);
        }
        Thread.sleep(1);
        return new Settings();
    }

    public static void main(String[] args) throws Exception {
        System.setProperty("jdk.virtualThreadScheduler.parallelism", "8");
        Object left = new ReentrantLock(), right = new ReentrantLock(), till = new ReentrantLock();
        Object account = new Account(), ledger = new Ledger(), shelf = new Shelf();
        Thread platform = new Thread(new FutureTask<>(() -> hold(till, shelf)), "cashier");
        platform.setDaemon(true);
        platform.start();
        List<Thread> threads =
                Arrays.asList(
                        platform,
                        Parked.start("stocker", () -> hold(shelf, till)),
                        Parked.start("left", () -> hold(left, right)),
                        Parked.start("right", () -> hold(right, left)),
                        Parked.start("debit", () -> hold(account, ledger)),
                        Parked.start("credit", () -> hold(ledger, account)),
                        Parked.start("listener", () -> listen(new Mailbox())),
                        Parked.start("pinned", () -> load(100)));
        arrived.await();
        while (!threads.stream().allMatch(Parked::waits)) {
            Thread.sleep(10);
        }
        for (String argument : args) {
            if (argument.equals("collect")) {
                System.gc();
            }
        }
        System.out.println("ready");
        Thread.sleep(600_000);
    }
}
