import java.lang.ref.SoftReference;
import java.lang.reflect.Field;
import java.lang.reflect.Method;

/**
 * Has references on its stacks, and numbers that only look like references.
 *
 * <p>Usage: Lookalikes LIBRARY. When C2 compiles {@code spill}, that frame alone holds six objects,
 * by their compressed references. Two more objects are held only by a soft reference, but an
 * interpreted frame has a long whose halves equal their compressed references. The library gets that
 * long too, and calls {@code hold}. One object is held only above its native frame, and one only
 * below. The program exits after ten minutes.
 */
public class Lookalikes {
    static final class Spilled {}

    static final class Cached {}

    static final class Local {}

    static Object a, b, c, d, e, f;
    static SoftReference<Object[]> cache;
    static long lookalike;

    // This runs in a thread that ends, so that no stack still refers to these objects.
    static void fill() {
        try {
            Class<?> type = Class.forName("sun.misc.Unsafe");
            Field instance = type.getDeclaredField("theUnsafe");
            instance.setAccessible(true);
            Method getLong = type.getMethod("getLong", Object.class, long.class);
            long offset = type.getField("ARRAY_OBJECT_BASE_OFFSET").getInt(null);
            Object[] pair = {new Cached(), new Cached()};
            cache = new SoftReference<>(pair);
            a = new Spilled();
            b = new Spilled();
            c = new Spilled();
            d = new Spilled();
            e = new Spilled();
            f = new Spilled();
            System.gc();
            lookalike = (Long) getLong.invoke(instance.get(null), pair, offset);
        } catch (ReflectiveOperationException failure) {
            throw new IllegalStateException(failure);
        }
    }

    // Its local variables lie between its return address and its caller's frame.
    static void rest() throws InterruptedException {
        long first = 1, second = 2, third = 3, fourth = 4, fifth = 5, sixth = 6;
        System.out.println("ready");
        Thread.sleep(600_000 + first + second + third + fourth + fifth + sixth);
    }

    // It only copies the references, so C2 never decodes them.
    static void spill() throws InterruptedException {
        Object u = a, v = b, w = c, x = d, y = e, z = f;
        a = b = c = d = e = f = null;
        rest();
        a = u;
        b = v;
        c = w;
        d = x;
        e = y;
        f = z;
    }

    static native void callHold(long number);

    static void hold() throws InterruptedException {
        Object below = new Local();
        Thread.sleep(600_000);
        a = below;
    }

    static void callLibrary() {
        Object above = new Local();
        callHold(lookalike);
        a = above;
    }

    static Thread start(Runnable work) {
        Thread thread = new Thread(work);
        thread.start();
        return thread;
    }

    public static void main(String[] args) throws InterruptedException {
        System.load(args[0]);
        start(Lookalikes::fill).join();
        Thread holder = start(Lookalikes::callLibrary);
        while (holder.getState() != Thread.State.TIMED_WAITING) {
            Thread.sleep(1);
        }
        spill();
    }
}
