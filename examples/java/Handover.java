import java.util.concurrent.locks.ReentrantLock;

/**
 * One thread keeps another waiting for a lock, and lets go of it in finishReport.
 *
 * <p>Usage: Handover SECONDS. Prints "ready".
 */
public class Handover {
    static final ReentrantLock lock = new ReentrantLock(true);

    static void finishReport() {
        lock.unlock();
    }

    static void writeReports() {
        try {
            while (true) {
                lock.lock();
                Thread.sleep(30);
                finishReport();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    static void checkOut() {
        lock.lock();
        lock.unlock();
    }

    public static void main(String[] args) {
        Thread writer = new Thread(Handover::writeReports, "report-writer");
        writer.setDaemon(true);
        writer.start();
        System.out.println("ready");
        long end = System.nanoTime() + Long.parseLong(args[0]) * 1_000_000_000L;
        while (System.nanoTime() < end) {
            checkOut();
        }
    }
}
