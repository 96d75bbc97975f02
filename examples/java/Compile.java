import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.URI;
import java.util.Arrays;
import java.util.List;
import javax.tools.FileObject;
import javax.tools.ForwardingJavaFileManager;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileManager;
import javax.tools.JavaFileObject;
import javax.tools.SimpleJavaFileObject;
import javax.tools.StandardJavaFileManager;
import javax.tools.ToolProvider;

/**
 * Runs javac on some source files again and again, and throws the classes away.
 *
 * <p>Usage: Compile SECONDS FILE... Prints "ready" after the first round.
 */
public class Compile {
    static class Discarding extends ForwardingJavaFileManager<JavaFileManager> {
        Discarding(JavaFileManager files) {
            super(files);
        }

        @Override
        public JavaFileObject getJavaFileForOutput(
                Location location, String name, JavaFileObject.Kind kind, FileObject sibling) {
            return new SimpleJavaFileObject(URI.create("discard:/" + name), kind) {
                @Override
                public OutputStream openOutputStream() {
                    return new ByteArrayOutputStream();
                }
            };
        }
    }

    static void compile(JavaCompiler javac, List<String> paths) throws IOException {
        try (StandardJavaFileManager files = javac.getStandardFileManager(null, null, null)) {
            Iterable<? extends JavaFileObject> sources = files.getJavaFileObjectsFromStrings(paths);
            if (!javac.getTask(null, new Discarding(files), null, null, null, sources).call()) {
                throw new IOException("cannot compile " + paths);
            }
        }
    }

    public static void main(String[] args) throws IOException {
        long end = System.nanoTime() + (long) (Double.parseDouble(args[0]) * 1e9);
        JavaCompiler javac = ToolProvider.getSystemJavaCompiler();
        List<String> paths = Arrays.asList(args).subList(1, args.length);
        compile(javac, paths);
        System.out.println("ready");
        while (System.nanoTime() < end) {
            compile(javac, paths);
        }
    }
}
