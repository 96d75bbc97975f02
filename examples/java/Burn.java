/**
 * Spends 50% of its CPU time in price, 30% in render and 20% in audit.
 *
 * <p>Usage: Burn [SECONDS [AUDIT_PERCENT]]. Prints "ready" once its methods are warm.
 */
public class Burn {
    static volatile long sink;
    static int auditPercent;

    static long spin(int rounds) {
        long x = sink | 1;
        for (int i = 0; i < rounds; i++) {
            x ^= x << 13;
            x ^= x >>> 7;
            x ^= x << 17;
        }
        return x;
    }

    static void price(int unit) {
        sink = spin(5 * unit);
    }

    static void render(int unit) {
        sink = spin(3 * unit);
    }

    static void audit(int unit) {
        sink = spin(8 * unit * auditPercent / (100 - auditPercent));
    }

    static void serve(int unit) {
        price(unit);
        render(unit);
        audit(unit);
    }

    public static void main(String[] args) {
        double seconds = args.length > 0 ? Double.parseDouble(args[0]) : 60;
        auditPercent = args.length > 1 ? Integer.parseInt(args[1]) : 20;
        for (int i = 0; i < 50_000; i++) {
            serve(100);
        }
        System.out.println("ready");
        long end = System.nanoTime() + (long) (seconds * 1e9);
        // Rounds of changing length cannot fall into step with a sampling timer.
        for (int round = 0; System.nanoTime() < end; round++) {
            serve(5_000 + round % 97 * 100);
        }
    }
}
