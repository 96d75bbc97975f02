import java.io.IOException;
import java.lang.management.ManagementFactory;

/**
 * Allocates three bytes in buffers for each byte in orders.
 *
 * <p>Usage: Allocate [MEGABYTES]. Warms up, prints "ready" and waits for a line on standard input.
 * Then it allocates, prints the JVM's own count of bytes and the nanoseconds that it took, and
 * starts over, until the input ends.
 */
public class Allocate {
    /** 64 bytes, with a header of 12 or 16. */
    static class Order {
        long id, customer, item, amount, price, time;
    }

    static final int ORDERS_PER_ROUND = 1000;
    static final int ROUND_BYTES = 4 * 64 * ORDERS_PER_ROUND;

    static volatile Object kept;
    static long seed = 1;

    static void buffers(int count) {
        for (int i = 0; i < count; i++) {
            kept = new byte[3 * 64 - 16];
        }
    }

    static void orders(int count) {
        for (int i = 0; i < count; i++) {
            kept = new Order();
        }
    }

    static void allocate(long bytes) {
        for (long round = 0; round < bytes / ROUND_BYTES; round++) {
            // With rounds of one length, every TLAB could run out in the same method.
            seed = seed * 6364136223846793005L + 1442695040888963407L;
            int count = (int) ((seed >>> 33) % (2 * ORDERS_PER_ROUND + 1));
            buffers(count);
            orders(count);
        }
    }

    @SuppressWarnings("deprecation")
    static long allocatedBytes() {
        return ((com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean())
                .getThreadAllocatedBytes(Thread.currentThread().getId());
    }

    public static void main(String[] args) throws IOException {
        long bytes = (args.length > 0 ? Long.parseLong(args[0]) : 4096) << 20;
        allocate(Math.min(bytes, 256 << 20));
        allocatedBytes();
        System.out.println("ready");
        while (System.in.read() >= 0) {
            long before = allocatedBytes();
            long start = System.nanoTime();
            allocate(bytes);
            long took = System.nanoTime() - start;
            System.out.println("allocated " + (allocatedBytes() - before) + " bytes in " + took + " ns");
        }
    }
}
