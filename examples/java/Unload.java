import java.util.function.LongUnaryOperator;

/**
 * Runs a copy of Apple under eatApple until it is compiled, unloads it, does the same with Berry,
 * and so on. The two have the same size, so each tends to get the addresses that the other had.
 *
 * <p>Usage: Unload [SECONDS].
 */
public class Unload {
    static volatile long sink;

    public static class Apple implements LongUnaryOperator {
        public Apple(LongUnaryOperator unused) {}

        @Override
        public long applyAsLong(long x) {
            for (int i = 0; i < 200; i++) {
                x ^= x << 13 ^ x >>> 7;
            }
            return x;
        }
    }

    public static class Berry implements LongUnaryOperator {
        public Berry(LongUnaryOperator unused) {}

        @Override
        public long applyAsLong(long x) {
            for (int i = 0; i < 200; i++) {
                x ^= x << 11 ^ x >>> 5;
            }
            return x;
        }
    }

    static void eat(String name) throws Exception {
        LongUnaryOperator fruit = Copies.create(name, null);
        for (int i = 0; i < 50_000; i++) {
            sink = fruit.applyAsLong(i);
        }
    }

    static void eatApple() throws Exception {
        eat("Unload$Apple");
    }

    static void eatBerry() throws Exception {
        eat("Unload$Berry");
    }

    public static void main(String[] args) throws Exception {
        double seconds = args.length > 0 ? Double.parseDouble(args[0]) : 60;
        System.out.println("ready");
        for (long end = System.nanoTime() + (long) (seconds * 1e9); System.nanoTime() < end; ) {
            eatApple();
            System.gc();
            eatBerry();
            System.gc();
        }
    }
}
