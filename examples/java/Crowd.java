import java.util.concurrent.locks.LockSupport;

/**
 * Many threads: idle-N are parked for good, and busy-N never block.
 *
 * <p>Usage: Crowd IDLE BUSY SECONDS. Prints "ready" once all have started.
 */
public class Crowd {
    static volatile long sink;

    static void rest() {
        while (true) {
            LockSupport.park();
        }
    }

    static void toil() {
        while (true) {
            sink = Burn.spin(10_000);
        }
    }

    static void start(String name, int count, Runnable body) {
        for (int i = 0; i < count; i++) {
            Thread thread = new Thread(null, body, name + i, 256 << 10);
            thread.setDaemon(true);
            thread.start();
        }
    }

    public static void main(String[] args) throws InterruptedException {
        start("idle-", Integer.parseInt(args[0]), Crowd::rest);
        start("busy-", Integer.parseInt(args[1]), Crowd::toil);
        System.out.println("ready");
        Thread.sleep(1000L * Integer.parseInt(args[2]));
    }
}
