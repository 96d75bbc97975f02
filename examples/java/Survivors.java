import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;

/**
 * Keeps some of what it allocates for good, some for a while, and most not at all. All three are
 * arrays of the same size, so they differ only in how long they live.
 *
 * <p>Usage: Survivors MEGABYTES. Prints "ready", and then obeys lines of words on standard input:
 * "grow" keeps that many megabytes for good and half as many for a while, "forget" drops the latter,
 * "churn" makes garbage until there have been a few collections, and "gc" asks for a full one. After
 * each line it prints the bytes that it keeps for good.
 */
public class Survivors {
    static final int LENGTH = 1008; // with its header, 1,024 bytes or within 1% of that
    static final int GARBAGE_PER_KEPT = 6;

    static final List<byte[]> forGood = new ArrayList<>();
    static final List<byte[]> forAWhile = new ArrayList<>();
    static volatile Object last;
    static long seed = 1;

    static void leak() {
        forGood.add(new byte[LENGTH]);
    }

    static void cache() {
        forAWhile.add(new byte[LENGTH]);
    }

    static void garbage() {
        last = new byte[LENGTH];
    }

    static void grow(long bytes) {
        // In a fixed order, every TLAB could run out in the same method.
        for (long goal = forGood.size() + bytes / 1024; forGood.size() < goal; ) {
            seed = seed * 6364136223846793005L + 1442695040888963407L;
            long choice = (seed >>> 33) % (3 + 2 * GARBAGE_PER_KEPT);
            if (choice < 2) {
                leak();
            } else if (choice == 2) {
                cache();
            } else {
                garbage();
            }
        }
    }

    static long collections() {
        long most = 0;
        for (GarbageCollectorMXBean bean : ManagementFactory.getGarbageCollectorMXBeans()) {
            most += bean.getName().contains("Pauses") ? 0 : bean.getCollectionCount();
        }
        return most;
    }

    static void churn() {
        for (long goal = collections() + 3; collections() < goal; ) {
            for (int i = 0; i < 4096; i++) {
                garbage();
            }
        }
    }

    public static void main(String[] args) throws IOException {
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        collections();
        System.out.println("ready");
        for (String line; (line = input.readLine()) != null; ) {
            for (String word : line.split(" ")) {
                if (word.equals("grow")) {
                    grow(Long.parseLong(args[0]) << 20);
                } else if (word.equals("forget")) {
                    forAWhile.clear();
                } else if (word.equals("churn")) {
                    churn();
                } else if (word.equals("gc")) {
                    System.gc();
                }
            }
            System.out.println("keeps " + 1024L * forGood.size() + " bytes");
        }
    }
}
