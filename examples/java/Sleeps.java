import java.util.concurrent.locks.LockSupport;

/**
 * Sleeps for known times: once for a second in nap, and 200 times for 5 ms in doze. Another thread
 * never wakes from hibernate.
 *
 * <p>Usage: Sleeps. Prints "ready", starts when the file "go" appears, prints how many seconds each
 * method took, and then "done".
 */
public class Sleeps {
    static void nap() throws InterruptedException {
        Thread.sleep(1000);
    }

    static void doze() throws InterruptedException {
        for (int i = 0; i < 200; i++) {
            Thread.sleep(5);
        }
    }

    static void hibernate() {
        while (true) {
            LockSupport.park();
        }
    }

    public static void main(String[] args) throws InterruptedException {
        Thread bear = new Thread(Sleeps::hibernate, "bear");
        bear.setDaemon(true);
        bear.start();
        while (bear.getState() != Thread.State.WAITING) {
            Thread.sleep(1);
        }
        System.out.println("ready");
        for (int i = 0; i < 6000 && !new java.io.File("go").exists(); i++) {
            Thread.sleep(10);
        }
        long start = System.nanoTime();
        nap();
        long napped = System.nanoTime();
        doze();
        long dozed = System.nanoTime();
        System.out.println("nap " + (napped - start) / 1e9 + "\ndoze " + (dozed - napped) / 1e9);
        System.out.println("done");
        Thread.sleep(60_000);
    }
}
