import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.function.LongUnaryOperator;

/** Loads a fresh copy of a class, which has its own compiled code and can be unloaded. */
class Copies extends ClassLoader {
    static byte[] bytesOf(String name) throws IOException {
        try (InputStream in = getSystemResourceAsStream(name + ".class")) {
            ByteArrayOutputStream bytes = new ByteArrayOutputStream();
            for (int next; (next = in.read()) >= 0; ) {
                bytes.write(next);
            }
            return bytes.toByteArray();
        }
    }

    /** The class needs a public constructor that takes the operator to pass calls on to. */
    static LongUnaryOperator create(String name, LongUnaryOperator next) throws Exception {
        byte[] bytes = bytesOf(name);
        Class<?> copy = new Copies().defineClass(name, bytes, 0, bytes.length);
        return (LongUnaryOperator) copy.getConstructor(LongUnaryOperator.class).newInstance(next);
    }
}
