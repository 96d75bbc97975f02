import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.Timer;
import java.util.TimerTask;
import java.util.logging.Level;
import java.util.logging.Logger;
import java.util.stream.Stream;
import org.apache.catalina.Context;
import org.apache.catalina.connector.Connector;
import org.apache.catalina.startup.Tomcat;

/**
 * Serves the {@link Shop} from an embedded Tomcat, on the loopback address only.
 *
 * <p>Usage: ShopServer [SECONDS [PORT]]. Port 0, the default, picks a free one. Prints "ready URL".
 */
public class ShopServer {
    // Without this reference, a collection would close the process's input, which ends it.
    static Process database;

    static int startDatabase() throws IOException {
        String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
        String classPath = System.getProperty("java.class.path");
        database =
                new ProcessBuilder(java, "-Xint", "-XX:-UsePerfData", "-cp", classPath, "Database")
                        .redirectError(ProcessBuilder.Redirect.INHERIT)
                        .start();
        return Integer.parseInt(
                new BufferedReader(new InputStreamReader(database.getInputStream())).readLine());
    }

    // Tomcat insists on a folder to work in, though this servlet never needs it.
    static void delete(Path folder) throws IOException {
        try (Stream<Path> paths = Files.walk(folder)) {
            paths.sorted(Comparator.reverseOrder()).map(Path::toFile).forEach(File::delete);
        }
    }

    static void exitAfter(double seconds) {
        TimerTask exit =
                new TimerTask() {
                    @Override
                    public void run() {
                        System.exit(0);
                    }
                };
        new Timer("time-limit", true).schedule(exit, (long) (seconds * 1000));
    }

    public static void main(String[] args) throws Exception {
        exitAfter(args.length > 0 ? Double.parseDouble(args[0]) : 120);
        Logger.getLogger("").setLevel(Level.SEVERE);

        Connector connector = new Connector();
        connector.setPort(args.length > 1 ? Integer.parseInt(args[1]) : 0);
        connector.setProperty("address", "127.0.0.1");
        connector.setProperty("minSpareThreads", "50");
        connector.setThrowOnFailure(true);

        Path folder = Files.createTempDirectory("shop");
        Tomcat tomcat = new Tomcat();
        tomcat.setBaseDir(folder.toString());
        tomcat.setConnector(connector);
        Context context = tomcat.addContext("", null);
        Tomcat.addServlet(context, "shop", new Shop(startDatabase()));
        context.addServletMappingDecoded("/*", "shop");
        tomcat.start();
        delete(folder);

        System.out.println("ready http://127.0.0.1:" + connector.getLocalPort());
        tomcat.getServer().await();
    }
}
