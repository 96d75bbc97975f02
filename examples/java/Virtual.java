/**
 * Two virtual threads that work 40 calls deep: `steady` keeps its carrier, and `restless` yields
 * all the time. Needs JDK 21.
 *
 * <p>Usage: Virtual [SECONDS].
 */
public class Virtual {
    static long end;

    static void descend(int left, boolean yields) {
        if (left > 0) {
            descend(left - 1, yields);
            return;
        }
        for (int i = 0; i < 20; i++) {
            Burn.sink = Burn.spin(5_000);
            if (yields) {
                Thread.yield();
            }
        }
    }

    static void steady() {
        while (System.nanoTime() < end) {
            descend(40, false);
        }
    }

    static void restless() {
        while (System.nanoTime() < end) {
            descend(40, true);
        }
    }

    // By reflection, so that it compiles for JDK 8 like the other examples.
    static Thread start(Runnable task) throws ReflectiveOperationException {
        return (Thread)
                Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, task);
    }

    public static void main(String[] args) throws Exception {
        System.setProperty("jdk.virtualThreadScheduler.parallelism", "2");
        end = System.nanoTime() + (long) ((args.length > 0 ? Double.parseDouble(args[0]) : 60) * 1e9);
        Thread steady = start(Virtual::steady);
        Thread restless = start(Virtual::restless);
        System.out.println("ready");
        steady.join();
        restless.join();
    }
}
