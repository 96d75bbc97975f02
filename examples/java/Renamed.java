import java.io.File;

/**
 * A worker spins in before() and, once it has been renamed, in after(). Its two names differ only
 * past the 15 characters that the kernel keeps.
 *
 * <p>Usage: Renamed self|other FILE SECONDS. The first argument says which thread calls setName,
 * which happens when the file appears. Prints "ready" and "renamed".
 */
public class Renamed {
    static volatile boolean asked;
    static volatile boolean renamed;

    static void rename(Thread worker) {
        worker.setName("order-processor-new");
        renamed = true;
    }

    static void before(boolean self) {
        while (!renamed) {
            Burn.price(1_000);
            if (self && asked) {
                rename(Thread.currentThread());
            }
        }
    }

    static void after() {
        System.out.println("renamed");
        while (true) {
            Burn.price(1_000);
        }
    }

    static void work(boolean self) {
        before(self);
        after();
    }

    public static void main(String[] args) throws InterruptedException {
        boolean self = args[0].equals("self");
        Thread worker = new Thread(() -> work(self), "order-processor-old");
        worker.setDaemon(true);
        worker.start();
        System.out.println("ready");
        long end = System.nanoTime() + (long) (Double.parseDouble(args[2]) * 1e9);
        for (; System.nanoTime() < end; Thread.sleep(10)) {
            if (!asked && new File(args[1]).exists()) {
                asked = true;
                if (!self) {
                    rename(worker);
                }
            }
        }
    }
}
