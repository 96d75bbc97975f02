import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;
import org.apache.logging.log4j.ThreadContext;
import org.slf4j.MDC;

/**
 * Runs traces whose stacks spell their ids, while the collector keeps moving their objects.
 *
 * <p>Above `compute` and `pause` are 16 frames named `zero` or `one`: the bits of the first three
 * digits of the trace id, and of the first digit of the span id. `untraced` runs outside any trace.
 * With a logger, the key "tenant" holds "tenant-" and the first three digits of the trace id.
 * With `plain`, the stacks are the same, but there are no spans.
 *
 * <p>Usage: Traced SECONDS [logback|log4j|plain] [virtual]. Prints "ready" once all threads have
 * begun, and then a line for each collection that it has asked for.
 */
public class Traced {
    static final String LONG_VALUE = new String(new char[200]).replace('\0', '\u20ac');
    static final CountDownLatch STUCK = new CountDownLatch(1);
    static volatile Object sink;
    static boolean logback, log4j, plain;

    static void compute(long nanos) {
        Object[] recent = new Object[64];
        for (long end = System.nanoTime() + nanos; System.nanoTime() < end; ) {
            long x = end;
            for (int i = 0; i < 3000; i++) {
                x = x * 31 + (x >>> 7);
            }
            recent[(int) x & 63] = new byte[256];
        }
        sink = recent;
    }

    static void pause(long nanos) {
        LockSupport.parkNanos(nanos);
    }

    static void zero(int bits, int left, Runnable work) {
        spell(bits, left, work);
    }

    static void one(int bits, int left, Runnable work) {
        spell(bits, left, work);
    }

    static void spell(int bits, int left, Runnable work) {
        if (left == 0) {
            work.run();
        } else if ((bits >> (left - 1) & 1) == 0) {
            zero(bits, left - 1, work);
        } else {
            one(bits, left - 1, work);
        }
    }

    static void put(String key, String value) {
        if (logback) {
            MDC.put(key, value);
        } else if (log4j) {
            ThreadContext.put(key, value);
        }
    }

    static void trace(Runnable work) {
        if (plain) {
            spell(ThreadLocalRandom.current().nextInt(), 16, work);
            return;
        }
        Spans span = new Spans(ThreadLocalRandom.current().nextBoolean(), null);
        String digits = span.traceId.substring(0, 3);
        // "Aa" and "BB" have the same hash code, so these two share a bucket.
        put("Aa", "secret");
        put("BB", LONG_VALUE);
        put("tenant", "tenant-".concat(digits));
        spell(Integer.parseInt(digits + span.spanId.charAt(0), 16), 16, work);
        if (logback) {
            MDC.clear();
        } else if (log4j) {
            ThreadContext.clearMap();
        }
        span.close();
    }

    static void untraced() {
        compute(1_000_000);
    }

    static void serveShortTraces() {
        // Some of these take the slots that the contexts' own ThreadLocals would get.
        ThreadLocal<?>[] others = new ThreadLocal<?>[400];
        for (int i = 0; i < others.length; i++) {
            others[i] = ThreadLocal.withInitial(Object::new);
            if (ThreadLocalRandom.current().nextInt(10) == 0) {
                others[i].get();
            }
        }
        for (; ; sink = others) {
            trace(() -> compute(2_000_000));
            trace(() -> pause(12_000_000));
            untraced();
        }
    }

    // Each of these spans outlives several collections.
    static void serveLongTraces() {
        for (; ; ) {
            trace(
                    () -> {
                        for (int i = 0; i < 30; i++) {
                            compute(2_000_000);
                            pause(12_000_000);
                        }
                    });
        }
    }

    static void waitForGood() {
        trace(
                () -> {
                    for (STUCK.countDown(); ; ) {
                        pause(Long.MAX_VALUE);
                    }
                });
    }

    static void start(ThreadFactory factory, String name, Runnable task) {
        Thread thread = factory.newThread(task);
        thread.setName(name);
        thread.setDaemon(true);
        thread.start();
    }

    public static void main(String[] args) throws Exception {
        ThreadFactory factory = Thread::new;
        for (String argument : args) {
            logback |= argument.equals("logback");
            plain |= argument.equals("plain");
            log4j |= argument.equals("log4j");
            if (argument.equals("virtual")) {
                Object builder = Thread.class.getMethod("ofVirtual").invoke(null);
                Class<?> type = Class.forName("java.lang.Thread$Builder");
                factory = (ThreadFactory) type.getMethod("factory").invoke(builder);
            }
        }
        trace(() -> {});
        start(factory, "stuck", Traced::waitForGood);
        start(factory, "long", Traced::serveLongTraces);
        for (int i = 0; i < 3; i++) {
            start(factory, "short-" + i, Traced::serveShortTraces);
        }
        STUCK.await();
        System.out.println("ready");
        long end = System.nanoTime() + (long) (Double.parseDouble(args[0]) * 1e9);
        for (int collections = 1; System.nanoTime() < end; collections++) {
            Thread.sleep(100);
            System.gc();
            System.out.println("collection " + collections + ".");
        }
    }
}
