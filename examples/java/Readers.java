import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantReadWriteLock;

/**
 * One writer keeps four readers waiting for a lock, and lets go of it in publish. It wakes only the
 * first reader, and each reader wakes the next.
 *
 * <p>Usage: Readers SECONDS HOLD_MILLISECONDS. Prints "ready".
 */
public class Readers {
    static final ReentrantReadWriteLock lock = new ReentrantReadWriteLock(true);

    static void publish() {
        lock.writeLock().unlock();
    }

    static void lookUp() {
        lock.readLock().lock();
        lock.readLock().unlock();
    }

    static void read() {
        while (true) {
            // Readers that came at other times would also queue behind each other.
            if (lock.isWriteLocked()) {
                lookUp();
            } else {
                LockSupport.parkNanos(100_000);
            }
        }
    }

    public static void main(String[] args) throws InterruptedException {
        for (int i = 0; i < 4; i++) {
            Thread reader = new Thread(Readers::read, "reader-" + i);
            reader.setDaemon(true);
            reader.start();
        }
        System.out.println("ready");
        long end = System.nanoTime() + Long.parseLong(args[0]) * 1_000_000_000L;
        while (System.nanoTime() < end) {
            lock.writeLock().lock();
            Thread.sleep(Integer.parseInt(args[1]));
            publish();
        }
    }
}
