import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Two threads wait for a monitor and a lock. Then a collection moves those objects, the threads and
 * their names out of almost empty pages, and garbage takes their old places.
 *
 * <p>Usage: Moved full|young|always. Prints "ready" after the move. On a line of input it releases
 * both threads, throws an exception, and prints "done". With "always" it instead repeats the waits
 * and the collections, with a new monitor and a new lock each time.
 */
public class Moved {
    static final class Till {}

    static final class Refused extends RuntimeException {
        private static final long serialVersionUID = 1;
    }

    static final Semaphore served = new Semaphore(0);
    static Object[] neighbours;
    static volatile Object garbage;

    static void pay(Till till) {
        synchronized (till) {
            garbage = null;
        }
    }

    static void enter(Lock door) {
        door.lock();
        door.unlock();
    }

    static void fill(int kilobytes) {
        for (int i = 0; i < kilobytes; i++) {
            garbage = new long[126];
        }
    }

    static void addNeighbours(int from, int to) {
        for (int i = from; i < to; i++) {
            neighbours[i] = new byte[1000];
        }
    }

    static void startBlocked(String role, Runnable task) throws InterruptedException {
        Runnable thenStay =
                () -> {
                    task.run();
                    served.release();
                    LockSupport.parkNanos(30_000_000_000L);
                };
        Thread thread = new Thread(thenStay, role + " whose name the kernel cuts");
        thread.start();
        while (thread.getState() == Thread.State.RUNNABLE) {
            Thread.sleep(1);
        }
    }

    static void collect(String mode) {
        if (mode.equals("young")) {
            neighbours = null;
            fill(80_000);
            return;
        }
        System.gc();
        System.gc();
        neighbours = null;
        System.gc();
        fill(40_000);
    }

    static void round(String mode, BufferedReader input) throws Exception {
        neighbours = new Object[6000];
        addNeighbours(0, 3000);
        Till till = new Till();
        Lock door = new ReentrantLock();
        door.lock();
        synchronized (till) {
            startBlocked("payer", () -> pay(till));
            startBlocked("visitor", () -> enter(door));
            addNeighbours(3000, 6000);
            collect(mode);
            if (input != null) {
                System.out.println("ready");
                input.readLine();
                Thread.sleep(50);
            }
        }
        door.unlock();
        served.acquire(2);
        garbage = new Refused();
    }

    public static void main(String[] args) throws Exception {
        long end = System.nanoTime() + 120_000_000_000L;
        if (args[0].equals("always")) {
            System.out.println("ready");
            while (System.nanoTime() < end) {
                round("full", null);
                round("young", null);
            }
            return;
        }
        round(args[0], new BufferedReader(new InputStreamReader(System.in)));
        System.out.println("done");
        Thread.sleep(120_000);
    }
}
