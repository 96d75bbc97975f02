import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;

/**
 * Does a known number of things that probes can count.
 *
 * <p>Usage: Counts [N]. Prints "ready" and waits for a line on standard input. Then it creates N
 * Declined and N / 2 NumberFormatException, writes N times, calls malloc N times, collects garbage
 * 3 times, prints "done", and waits for another line.
 */
public class Counts {
    @SuppressWarnings("serial")
    static class Declined extends IllegalStateException {}

    static void charge() {
        throw new Declined();
    }

    static void pay(int times) {
        for (int i = 0; i < times; i++) {
            try {
                charge();
            } catch (Declined expected) {
                // control flow
            }
        }
    }

    static void parse(int times) {
        for (int i = 0; i < times; i++) {
            try {
                Integer.parseInt("many");
            } catch (NumberFormatException expected) {
                // control flow
            }
        }
    }

    static void log(OutputStream out, int times) throws IOException {
        for (int i = 0; i < times; i++) {
            out.write('.');
        }
    }

    static void reserve(int times) {
        for (int i = 0; i < times; i++) {
            ByteBuffer.allocateDirect(16);
        }
    }

    static void collect(int times) {
        for (int i = 0; i < times; i++) {
            System.gc();
        }
    }

    static void pause(String message) throws IOException {
        System.out.println(message);
        System.in.read();
    }

    public static void main(String[] args) throws IOException {
        int n = args.length > 0 ? Integer.parseInt(args[0]) : 1000;
        try (OutputStream out = new FileOutputStream("/dev/null")) {
            pause("ready");
            pay(n);
            parse(n / 2);
            log(out, n);
            reserve(n);
            collect(3);
            pause("done");
        }
    }
}
