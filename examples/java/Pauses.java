import java.io.IOException;

/**
 * Causes safepoints of several kinds: young and full collections, thread dumps, and collections
 * that have to wait for a loop without a safepoint poll.
 *
 * <p>Usage: java -Xbatch -XX:-TieredCompilation -XX:-UseCountedLoopSafepoints Pauses. It prints
 * "ready", and for each line on standard input it causes the safepoints and prints "done".
 */
public class Pauses {
    static volatile Object garbage;
    static volatile long sink;
    static volatile boolean churning;
    static volatile boolean released;

    static long churn(int rounds) {
        long x = sink | 1;
        churning = true;
        for (int i = 0; i < rounds; i++) {
            x = (x ^ x >>> 29) * 0x2545f4914f6cdd1dL + i;
        }
        return x;
    }

    static void keepChurning(int rounds) {
        while (!released) {
            sink = churn(rounds);
        }
    }

    static void collectBesideLoop(int rounds) throws InterruptedException {
        churning = false;
        released = false;
        Thread culprit = new Thread(() -> keepChurning(rounds), "culprit");
        culprit.start();
        for (int i = 0; i < 2; i++) {
            while (!churning) {
                Thread.sleep(1);
            }
            System.gc();
            churning = false;
        }
        released = true;
        culprit.join();
    }

    static void work(int rounds) throws InterruptedException {
        for (int i = 0; i < 200_000; i++) {
            garbage = new byte[1000];
        }
        for (int i = 0; i < 100; i++) {
            garbage = Thread.getAllStackTraces();
        }
        System.gc();
        collectBesideLoop(rounds);
    }

    public static void main(String[] args) throws IOException, InterruptedException {
        for (int i = 0; i < 20_000; i++) {
            sink = churn(100);
        }
        work(100);
        System.out.println("ready");
        while (System.in.read() >= 0) {
            work(100_000_000);
            System.out.println("done");
        }
    }
}
