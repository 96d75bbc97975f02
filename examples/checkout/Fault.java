import java.util.Arrays;
import java.util.Locale;

/** A reason for which about 1% of the requests are slow, under the default {@link Load}. */
enum Fault {
    NONE(0),
    /** The last of the three backends takes 200 ms for some of its queries. */
    BACKEND(0),
    /** Maintenance.reprice holds the lock of the Inventory for 200 ms. */
    LOCK(300),
    /** Maintenance.collect asks for a full collection of a heap with many live objects. */
    GC(120),
    /**
     * A safepoint has to wait for the loop in Maintenance.checksum. The JVM needs
     * -XX:-UseCountedLoopSafepoints, or a collector for which that is the default.
     */
    SAFEPOINT(120),
    /** Maintenance.export keeps every connection for 200 ms. Requests run on virtual threads. */
    POOL(300),
    /** Maintenance.compress uses 60 ms of CPU time, which delays requests under a CPU quota. */
    BURST(120);

    /** After how many orders the {@link Maintenance} does this again, or 0 for never. */
    final int period;

    Fault(int period) {
        this.period = period;
    }

    static Fault named(String name) {
        for (Fault fault : values()) {
            if (fault.name().equalsIgnoreCase(name)) {
                return fault;
            }
        }
        String all = Arrays.toString(values()).toLowerCase(Locale.ROOT);
        throw new IllegalArgumentException("unknown fault " + name + "; choose from " + all);
    }
}
