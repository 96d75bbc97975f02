import java.util.concurrent.locks.ReentrantLock;

/**
 * The main thread holds a lock for a long time in rebuild, while four clerks queue for it. Each
 * clerk holds it for an instant in stamp, and wakes the next as it lets go.
 *
 * <p>Usage: Convoy SECONDS HOLD_MILLISECONDS monitor|lock. Prints "ready".
 */
public class Convoy {
    static class Ledger {}

    static final Ledger ledger = new Ledger();
    static final ReentrantLock lock = new ReentrantLock();
    static boolean usesMonitor;

    static void sleep(int milliseconds) {
        try {
            Thread.sleep(milliseconds);
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    static void hold(int milliseconds) {
        if (usesMonitor) {
            synchronized (ledger) {
                if (milliseconds > 0) sleep(milliseconds);
            }
        } else {
            lock.lock();
            if (milliseconds > 0) sleep(milliseconds);
            lock.unlock();
        }
    }

    static void rebuild(int milliseconds) {
        hold(milliseconds);
    }

    static void stamp() {
        hold(0);
    }

    static void serve() {
        while (true) {
            stamp();
            sleep(5);
        }
    }

    public static void main(String[] args) {
        usesMonitor = args[2].equals("monitor");
        for (int i = 0; i < 4; i++) {
            Thread clerk = new Thread(Convoy::serve, "clerk-" + i);
            clerk.setDaemon(true);
            clerk.start();
        }
        System.out.println("ready");
        long end = System.nanoTime() + Long.parseLong(args[0]) * 1_000_000_000L;
        while (System.nanoTime() < end) {
            rebuild(Integer.parseInt(args[1]));
            sleep(50);
        }
    }
}
