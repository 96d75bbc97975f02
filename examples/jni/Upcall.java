import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;

/**
 * Has libc's qsort call a comparison in Java, through the foreign function API of JDK 22.
 *
 * <p>Usage: java Upcall.java SECONDS.
 */
public class Upcall {
    static int compare(MemorySegment a, MemorySegment b) {
        return Integer.compare(a.get(ValueLayout.JAVA_INT, 0), b.get(ValueLayout.JAVA_INT, 0));
    }

    public static void main(String[] args) throws Throwable {
        Linker linker = Linker.nativeLinker();
        var pointer = ValueLayout.ADDRESS.withTargetLayout(ValueLayout.JAVA_INT);
        var size = ValueLayout.JAVA_LONG;
        MethodHandle qsort =
                linker.downcallHandle(
                        linker.defaultLookup().find("qsort").orElseThrow(),
                        FunctionDescriptor.ofVoid(pointer, size, size, ValueLayout.ADDRESS));
        var comparison = FunctionDescriptor.of(ValueLayout.JAVA_INT, pointer, pointer);
        MethodHandle compare =
                MethodHandles.lookup().findStatic(Upcall.class, "compare", comparison.toMethodType());
        MemorySegment stub = linker.upcallStub(compare, comparison, Arena.global());
        MemorySegment numbers = Arena.global().allocate(ValueLayout.JAVA_INT, 1_000);

        System.out.println("ready");
        long end = System.nanoTime() + (long) (Double.parseDouble(args[0]) * 1e9);
        while (System.nanoTime() < end) {
            qsort.invokeExact(numbers, 1_000L, 4L, stub);
        }
    }
}
