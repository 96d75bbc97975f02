import java.util.function.LongUnaryOperator;

/**
 * Works at the bottom of a deep stack, and prints its progress ten times a second.
 *
 * <p>Usage: Deep recursive|distinct FRAMES SECONDS. With `distinct` each frame is a method of its
 * own; add -XX:CompileCommand=dontinline,Deep$Level::* to keep the JIT from merging them.
 */
public class Deep {
    static volatile long sink;

    public static class Level implements LongUnaryOperator {
        final LongUnaryOperator next;

        public Level(LongUnaryOperator next) {
            this.next = next;
        }

        @Override
        public long applyAsLong(long rounds) {
            return next.applyAsLong(rounds) + 1;
        }
    }

    static long work(long rounds) {
        long x = sink | 1;
        for (int i = 0; i < (int) rounds; i++) {
            x ^= x << 13;
            x ^= x >>> 7;
        }
        return x;
    }

    static long recurse(int left, long rounds) {
        return (left > 1 ? recurse(left - 1, rounds) : work(rounds)) + 1;
    }

    public static void main(String[] args) throws Exception {
        int frames = Integer.parseInt(args[1]);
        LongUnaryOperator stack = rounds -> recurse(frames, rounds);
        if (args[0].equals("distinct")) {
            stack = Deep::work;
            for (int i = 0; i < frames; i++) {
                stack = Copies.create("Deep$Level", stack);
            }
        }
        for (long warm = System.currentTimeMillis() + 1_000; System.currentTimeMillis() < warm; ) {
            sink = stack.applyAsLong(50);
        }
        System.out.println("ready");
        long report = System.currentTimeMillis();
        long end = report + (long) (Double.parseDouble(args[2]) * 1e3);
        for (long done = 0, now; (now = System.currentTimeMillis()) < end; done++) {
            sink = stack.applyAsLong(100_000);
            if (now >= report + 100) {
                report = now;
                System.out.println(now / 1_000 + "." + ("" + now).substring(10) + " " + done);
            }
        }
    }
}
