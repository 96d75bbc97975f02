import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.lang.instrument.UnmodifiableClassException;
import java.security.ProtectionDomain;

/**
 * A Java agent that retransforms the running class Burn five times a second, and prints
 * "retransformed" each time. The new code differs from the old in one shift, so running methods
 * become obsolete.
 */
public class Retransform implements ClassFileTransformer {
    static final byte BIPUSH = 0x10;
    static final byte LSHL = 0x79;
    int round;

    @Override
    public byte[] transform(
            ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] bytes) {
        if (old == null) {
            return null;
        }
        for (int i = 0; i + 2 < bytes.length; i++) {
            if (bytes[i] == BIPUSH && bytes[i + 1] == 13 && bytes[i + 2] == LSHL) {
                bytes[i + 1] += ++round % 2;
            }
        }
        return bytes;
    }

    static void repeat(Instrumentation jvm) {
        try {
            for (; ; ) {
                Thread.sleep(200);
                jvm.retransformClasses(Burn.class);
                System.out.println("retransformed");
            }
        } catch (InterruptedException | UnmodifiableClassException e) {
            throw new AssertionError(e);
        }
    }

    public static void premain(String options, Instrumentation jvm) {
        jvm.addTransformer(new Retransform(), true);
        Thread thread = new Thread(() -> repeat(jvm));
        thread.setDaemon(true);
        thread.start();
    }
}
