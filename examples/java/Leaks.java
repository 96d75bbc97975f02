import java.io.File;
import java.net.URISyntaxException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/**
 * Leaks a known amount in one of four ways, beside ten times as much harmless garbage.
 *
 * <p>Usage: Leaks FAULT MEGABYTES [SECONDS], where FAULT is one of these:
 *
 * <ul>
 *   <li>map: the static map Leaks.SESSIONS grows.
 *   <li>thread-local: the list in the thread-local Leaks.AUDIT of the thread "worker" grows.
 *   <li>direct: the static list Leaks.BUFFERS keeps direct buffers.
 *   <li>malloc: the JNI library libleaks.so never frees what leak_block allocates.
 *   <li>none: there is only the garbage.
 * </ul>
 *
 * <p>It prints "ready". Then it leaks MEGABYTES for each line on standard input, until the input
 * ends, or else once a second for SECONDS. After each round it prints the total, as "leaked BYTES
 * bytes in COUNT blocks". On the heap a block is an array of 4,096 bytes with its header, and the
 * objects that hold it add up to 2% more. -Dgarbage=MEGABYTES makes that much more garbage each
 * second, all the time.
 */
public class Leaks {
    static final int BLOCK_BYTES = 4096;
    static final int ARRAY_HEADER_BYTES = 16;
    static final int BUFFER_BYTES = 64 * 1024;
    static final int GARBAGE_FOR_EACH_BLOCK = 10;

    static class Session {
        final byte[] cart = new byte[BLOCK_BYTES - ARRAY_HEADER_BYTES];
    }

    static class AuditEntry {
        final byte[] text = new byte[BLOCK_BYTES - ARRAY_HEADER_BYTES];
    }

    static final Map<Long, Session> SESSIONS = new HashMap<>();
    static final ThreadLocal<List<AuditEntry>> AUDIT = ThreadLocal.withInitial(ArrayList::new);
    static final List<ByteBuffer> BUFFERS = new ArrayList<>();

    static volatile Object page;
    static long leakedBytes, leakedBlocks;

    static native void decode(int bytes);

    static void openSession() {
        SESSIONS.put(leakedBlocks, new Session());
    }

    static void audit() {
        AUDIT.get().add(new AuditEntry());
    }

    static void keepBuffer() {
        BUFFERS.add(ByteBuffer.allocateDirect(BUFFER_BYTES));
    }

    static void renderPages(long bytes) {
        for (long done = 0; done < bytes; done += BLOCK_BYTES) {
            page = new int[(BLOCK_BYTES - ARRAY_HEADER_BYTES) / 4];
        }
    }

    /** Returns how many bytes it has leaked. */
    static int leakBlock(String fault) {
        switch (fault) {
            case "map":
                openSession();
                return BLOCK_BYTES;
            case "thread-local":
                audit();
                return BLOCK_BYTES;
            case "direct":
                keepBuffer();
                return BUFFER_BYTES;
            case "malloc":
                decode(BLOCK_BYTES);
                return BLOCK_BYTES;
            case "none":
                return 0;
            default:
                throw new IllegalArgumentException("unknown fault: " + fault);
        }
    }

    static void round(String fault, long bytes) {
        for (long done = 0; done < bytes; ) {
            int leaked = leakBlock(fault);
            leakedBytes += leaked;
            leakedBlocks += leaked > 0 ? 1 : 0;
            int step = Math.max(leaked, BLOCK_BYTES);
            renderPages((long) GARBAGE_FOR_EACH_BLOCK * step);
            done += step;
        }
        System.out.println("leaked " + leakedBytes + " bytes in " + leakedBlocks + " blocks");
    }

    static void makeGarbage(long bytesPerSecond) {
        try {
            while (true) {
                renderPages(bytesPerSecond / 50);
                Thread.sleep(20);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    static Thread daemon(Runnable task, String name) {
        Thread thread = new Thread(task, name);
        thread.setDaemon(true);
        return thread;
    }

    /** The library is beside the folder of the classes. */
    static void loadLibrary() throws URISyntaxException {
        File classes = new File(Leaks.class.getProtectionDomain().getCodeSource().getLocation().toURI());
        System.load(new File(classes.getParentFile(), "libleaks.so").getPath());
    }

    public static void main(String[] args) throws Exception {
        String fault = args[0];
        long bytes = Long.parseLong(args[1]) << 20;
        long garbage = Long.getLong("garbage", 0) << 20;
        if (fault.equals("malloc")) {
            loadLibrary();
        }
        if (garbage > 0) {
            daemon(() -> makeGarbage(garbage), "garbage").start();
        }
        ExecutorService worker = Executors.newSingleThreadExecutor(task -> daemon(task, "worker"));
        Runnable round = () -> round(fault, bytes);
        worker.submit(AUDIT::get).get();
        System.out.println("ready");
        if (args.length > 2) {
            for (int second = 0; second < Integer.parseInt(args[2]); second++) {
                worker.submit(round).get();
                Thread.sleep(1000);
            }
            return;
        }
        for (int next; (next = System.in.read()) >= 0; ) {
            if (next == '\n') {
                worker.submit(round).get();
            }
        }
    }
}
