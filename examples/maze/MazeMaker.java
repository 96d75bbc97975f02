import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.Random;

/**
 * Writes Maze.java, which takes random paths through layers of methods, and maze.edges, which has
 * a line "CALLER CALLEE VIA" for each call that it can make. VIA is a frame that stands between the
 * two, or "-".
 *
 * <p>Usage: MazeMaker FOLDER. Run the result as Maze SECONDS LIBRARY, with
 * -XX:CompileCommand=exclude,Maze::*slow to keep those methods interpreted.
 */
public class MazeMaker {
    static final int LAYERS = 12;
    static final int WIDTH = 25;
    static final Random random = new Random(7);

    static final String HEAD =
            """
            import java.lang.reflect.Method;
            import java.util.function.LongUnaryOperator;

            public class Maze {
                static volatile long sink;

                static native long throughC(Method method, long x);

                static Method find(String name) {
                    try {
                        return Maze.class.getDeclaredMethod(name, long.class);
                    } catch (ReflectiveOperationException e) {
                        throw new AssertionError(e);
                    }
                }

                static long reflect(Method method, long x) {
                    try {
                        return (Long) method.invoke(null, x);
                    } catch (ReflectiveOperationException e) {
                        throw new AssertionError(e);
                    }
                }

                static long apply(LongUnaryOperator operator, long x) {
                    return operator.applyAsLong(x);
                }

                public static void main(String[] args) {
                    System.load(args[1]);
                    long end = System.nanoTime() + (long) (Double.parseDouble(args[0]) * 1e9);
                    System.out.println("ready");
                    for (long x = 1; x % 256 != 0 || System.nanoTime() < end; x++) {
                        sink = m0_0(x);
                    }
                }
            """;

    static PrintWriter source;
    static PrintWriter edges;
    static int fields;

    static String name(int layer, int index) {
        return "m" + layer + "_" + index + ((layer + index) % 7 == 6 ? "slow" : "");
    }

    static String field(String callee) {
        source.printf("    static final Method f%d = find(\"%s\");%n", ++fields, callee);
        return "f" + fields;
    }

    static String call(String caller, String callee, int way) {
        String[] via = {"java/lang/reflect/Method.invoke", "Java_Maze_throughC", "Maze.apply"};
        edges.printf("Maze.%s Maze.%s %s%n", caller, callee, way < via.length ? via[way] : "-");
        return switch (way) {
            case 0 -> "reflect(" + field(callee) + ", x)";
            case 1 -> "throughC(" + field(callee) + ", x)";
            case 2 -> "apply(Maze::" + callee + ", x)";
            default -> callee + "(x)";
        };
    }

    // A third of the methods only pass the call on, which gets them inlined.
    static void writeMethod(int layer, int index) {
        String name = name(layer, index);
        int callees = layer == LAYERS ? 0 : layer == 0 ? WIDTH : index % 3 == 0 ? 1 : 3;
        StringBuilder body = new StringBuilder("x = x * 6364136223846793005L + 1; ");
        int first = random.nextInt(WIDTH);
        for (int i = 0; i < callees; i++) {
            String call = call(name, name(layer + 1, (first + 7 * i) % WIDTH), random.nextInt(24));
            if (i < callees - 1) {
                body.append("if ((x >>> 40) % " + callees + " == " + i + ") ");
            }
            body.append("return " + call + " + " + index + "; ");
        }
        if (callees == 0) {
            body.append("for (int i = 0; i < 20; i++) x ^= x << 13 ^ x >>> 7; return x; ");
        }
        source.printf("    static long %s(long x) { %s}%n", name, body);
    }

    public static void main(String[] args) throws IOException {
        source = new PrintWriter(Path.of(args[0], "Maze.java").toFile());
        edges = new PrintWriter(Path.of(args[0], "maze.edges").toFile());
        source.print(HEAD);
        edges.println("Maze.main Maze.m0_0 -");
        for (int layer = 0; layer <= LAYERS; layer++) {
            for (int index = 0; index < (layer == 0 ? 1 : WIDTH); index++) {
                writeMethod(layer, index);
            }
        }
        source.println("}");
        source.close();
        edges.close();
    }
}
