/**
 * Hangs the whole JVM for a minute or more: a collection waits for a loop that has no safepoint.
 *
 * <p>Usage: java -XX:+UseSerialGC -XX:-TieredCompilation -Xbatch Unyielding. Prints "ready" just
 * before it asks for the collection.
 */
public class Unyielding {
    static volatile long sink;
    static volatile boolean churning;

    static long churn(int rounds) {
        long x = sink | 1;
        churning = true;
        for (int i = 0; i < rounds; i++) {
            x += Long.MAX_VALUE / (x | 1) + i;
            x += Long.MIN_VALUE / (x | 2) + x % (i | 1);
        }
        return x;
    }

    static void count() {
        while (true) {
            sink++;
        }
    }

    static void start(String name, Runnable task) {
        Thread thread = new Thread(task, name);
        thread.setDaemon(true);
        thread.start();
    }

    public static void main(String[] args) throws InterruptedException {
        for (int i = 0; i < 20_000; i++) {
            sink = churn(100);
        }
        churning = false;
        start("bystander", Unyielding::count);
        start("culprit", () -> sink = churn(Integer.MAX_VALUE - 100));
        while (!churning || sink == 0) {
            Thread.sleep(1);
        }
        System.out.println("ready");
        System.gc();
    }
}
