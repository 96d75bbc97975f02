import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Hangs in every way at once: a deadlock over two monitors, another over a monitor and a
 * ReentrantLock, threads queued behind a lock that is never released, and idle pool workers.
 *
 * <p>Usage: Stuck [SECONDS [WORKERS]]. Prints "ready" once all of them are stuck.
 */
public class Stuck {
    static class Account {}

    static class Ledger {}

    static class Stock {}

    static class Cache {}

    static class Mailbox {}

    static final CountDownLatch firstLocksHeld = new CountDownLatch(5);

    static void awaitTheOthers() {
        firstLocksHeld.countDown();
        while (firstLocksHeld.getCount() > 0) {
            Thread.yield();
        }
    }

    static void transfer(Object from, Object to) {
        synchronized (from) {
            awaitTheOthers();
            synchronized (to) {
                throw new AssertionError("no deadlock");
            }
        }
    }

    static void restock(Stock stock, Lock orders) {
        synchronized (stock) {
            awaitTheOthers();
            orders.lock();
        }
    }

    static void order(Stock stock, Lock orders) {
        orders.lock();
        awaitTheOthers();
        synchronized (stock) {
            orders.unlock();
        }
    }

    static void refresh(Cache cache) {
        synchronized (cache) {
            awaitTheOthers();
            while (true) {
                LockSupport.park();
            }
        }
    }

    static void lookUp(Cache cache) {
        synchronized (cache) {
            throw new AssertionError("the cache was released");
        }
    }

    static void receive(Mailbox mailbox) {
        synchronized (mailbox) {
            try {
                while (true) {
                    mailbox.wait();
                }
            } catch (InterruptedException e) {
                throw new AssertionError(e);
            }
        }
    }

    static Thread start(String name, Runnable task) {
        Thread thread = new Thread(task, name);
        thread.start();
        return thread;
    }

    static void awaitStuck(Thread... threads) throws InterruptedException {
        for (Thread thread : threads) {
            while (thread.getState() == Thread.State.RUNNABLE) {
                Thread.sleep(1);
            }
        }
    }

    public static void main(String[] args) throws InterruptedException {
        double seconds = args.length > 0 ? Double.parseDouble(args[0]) : 120;
        int workers = args.length > 1 ? Integer.parseInt(args[1]) : 4;
        ExecutorService pool = Executors.newFixedThreadPool(workers);
        for (int i = 0; i < workers; i++) {
            pool.execute(() -> {});
        }

        Account account = new Account();
        Ledger ledger = new Ledger();
        Stock stock = new Stock();
        Lock orders = new ReentrantLock();
        Cache cache = new Cache();
        awaitStuck(
                start("transfer-out", () -> transfer(account, ledger)),
                start("transfer-in", () -> transfer(ledger, account)),
                start("restock", () -> restock(stock, orders)),
                start("order", () -> order(stock, orders)),
                start("cache-refresher", () -> refresh(cache)));
        awaitStuck(
                start("reader-1", () -> lookUp(cache)),
                start("reader-2", () -> lookUp(cache)),
                start("postman of the caf\u00e9 \u2615", () -> receive(new Mailbox())));
        // A thread counts as blocked while it still spins for the monitor.
        Thread.sleep(100);

        System.out.println("ready");
        Thread.sleep((long) (seconds * 1000));
        System.exit(0);
    }
}
