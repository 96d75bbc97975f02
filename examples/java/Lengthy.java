/**
 * Spins in one compiled method of about 10 KiB, whose name ends in a character that the JVM
 * stores as a surrogate pair.
 *
 * <p>Usage: Lengthy SECONDS. Prints "ready" once the method is compiled, given -Xbatch.
 */
public class Lengthy {
    static volatile long result;

    static long one(long x) {
        return (x ^ x >>> 29) * 0x2545f4914f6cdd1dL;
    }

    static long eight(long x) {
        return one(one(one(one(one(one(one(one(x))))))));
    }

    static long sixtyFour(long x) {
        return eight(eight(eight(eight(eight(eight(eight(eight(x))))))));
    }

    static long mix\uD835\uDC9C(long x) {
        return sixtyFour(sixtyFour(sixtyFour(sixtyFour(sixtyFour(sixtyFour(x))))));
    }

    public static void main(String[] args) {
        long end = System.nanoTime() + (long) (Double.parseDouble(args[0]) * 1e9);
        for (long round = 0; System.nanoTime() < end; round++) {
            for (int i = 0; i < 1000; i++) {
                result = mix\uD835\uDC9C(result + 1);
            }
            if (round == 100) {
                System.out.println("ready");
            }
        }
    }
}
