import java.io.IOException;
import java.io.InputStream;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadFactory;
import java.util.logging.Level;
import java.util.logging.Logger;

/**
 * Serves the {@link Checkout} from an embedded Tomcat or Jetty, on the loopback address only. One
 * {@link Fault} at a time makes about 1% of the requests slow.
 *
 * <p>It prints "backends PORT PORT PORT" and then "ready URL". Each line of the access log has the
 * method, the path, the status and the duration in microseconds. With --traces, Tomcat gives each
 * request a new trace id, which is logged before the duration.
 */
public class CheckoutServer {
    static final String USAGE =
            "Usage: java -jar checkout.jar tomcat|jetty [--fault=NAME] [--log=FILE] [--port=N]\n"
                    + "           [--seconds=N] [--tls] [--http2] [--async] [--virtual] [--traces]\n"
                    + "           [--parked=N]";
    static final String KEY_PASSWORD = "example";

    Fault fault = Fault.NONE;
    String accessLog;
    int port;
    int parked; // how many more virtual threads there are, which have nothing to do
    double seconds = 120;
    boolean tls, http2, virtual, traces;
    // With --async, these threads answer the requests that the server's threads have read.
    ExecutorService background;
    Checkout checkout;

    void parse(String argument) {
        String[] parts = argument.split("=", 2);
        switch (parts[0]) {
            case "--fault":
                fault = Fault.named(parts[1]);
                break;
            case "--log":
                accessLog = parts[1];
                break;
            case "--port":
                port = Integer.parseInt(parts[1]);
                break;
            case "--seconds":
                seconds = Double.parseDouble(parts[1]);
                break;
            case "--tls":
                tls = true;
                break;
            case "--http2":
                http2 = true;
                break;
            case "--async":
                background = Executors.newFixedThreadPool(8);
                break;
            case "--parked":
                parked = Integer.parseInt(parts[1]);
                break;
            case "--virtual":
                virtual = true;
                break;
            case "--traces":
                traces = true;
                break;
            default:
                throw new IllegalArgumentException("unknown option " + argument + "\n" + USAGE);
        }
    }

    // The key pair that the build made for this example. It protects nothing.
    static KeyStore keys() throws IOException, GeneralSecurityException {
        KeyStore keys = KeyStore.getInstance("PKCS12");
        try (InputStream stored = CheckoutServer.class.getResourceAsStream("keys.p12")) {
            keys.load(stored, KEY_PASSWORD.toCharArray());
        }
        return keys;
    }

    // By reflection, because the example is compiled for JDK 11.
    static ThreadFactory virtualThreads() throws ReflectiveOperationException {
        Class<?> builder = Class.forName("java.lang.Thread$Builder");
        Object named =
                builder.getMethod("name", String.class, long.class)
                        .invoke(Thread.class.getMethod("ofVirtual").invoke(null), "request-", 0);
        return (ThreadFactory) builder.getMethod("factory").invoke(named);
    }

    void start(boolean onTomcat) throws Exception {
        virtual |= fault == Fault.POOL || parked > 0;
        if (virtual && Runtime.version().feature() < 21) {
            throw new IllegalArgumentException("virtual threads need JDK 21 or later");
        }
        if (traces && !onTomcat) {
            throw new IllegalArgumentException("--traces is only for tomcat");
        }
        ShopServer.exitAfter(seconds);
        Semaphore never = new Semaphore(0);
        for (int i = 0; i < parked; i++) {
            virtualThreads().newThread(never::acquireUninterruptibly).start();
        }
        Logger.getLogger("").setLevel(Level.SEVERE);
        System.setProperty("org.eclipse.jetty.LEVEL", "WARN");
        String backends = Backends.start(fault == Fault.BACKEND);
        checkout = new Checkout(backends.split(" "), fault);
        int bound = onTomcat ? OnTomcat.start(this) : OnJetty.start(this);
        System.out.println("backends " + backends);
        System.out.println("ready " + (tls ? "https" : "http") + "://127.0.0.1:" + bound);
    }

    public static void main(String[] args) throws Exception {
        CheckoutServer server = new CheckoutServer();
        try {
            if (args.length == 0 || !List.of("tomcat", "jetty").contains(args[0])) {
                throw new IllegalArgumentException(USAGE);
            }
            List.of(args).subList(1, args.length).forEach(server::parse);
            server.start(args[0].equals("tomcat"));
        } catch (IllegalArgumentException e) {
            System.err.println(e.getMessage());
            System.exit(2);
        }
        Thread.currentThread().join();
    }
}
