import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.net.Socket;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import javax.net.SocketFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;

/**
 * Sends a number of requests to the {@link CheckoutServer}, prints "sent N" and ends.
 *
 * <p>Usage: java -cp checkout.jar Load URL REQUESTS [CONNECTIONS [PAUSE_MILLIS]]. Each of the four
 * connections pauses for 10 ms after a reply. Every fifth request is for /catalog, and the others
 * are for /orders/ID. The query and a header hold the word "secret", which no profile may show.
 */
public class Load {
    final URI server;
    final SocketFactory sockets;
    final int requests, pauseMillis;
    final AtomicInteger claimed = new AtomicInteger(), answered = new AtomicInteger();

    Load(URI server, int requests, int pauseMillis) throws Exception {
        this.server = server;
        this.requests = requests;
        this.pauseMillis = pauseMillis;
        sockets = server.getScheme().equals("https") ? tlsSockets() : SocketFactory.getDefault();
    }

    static SocketFactory tlsSockets() throws Exception {
        TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
        trust.init(CheckoutServer.keys());
        SSLContext context = SSLContext.getInstance("TLS");
        context.init(null, trust.getTrustManagers(), null);
        return context.getSocketFactory();
    }

    static String readLine(InputStream in) throws IOException {
        StringBuilder line = new StringBuilder();
        for (int next; (next = in.read()) != '\n'; line.append((char) next)) {
            if (next < 0) {
                throw new EOFException("the server closed the connection");
            }
        }
        return line.toString().trim();
    }

    /** Returns whether the connection stays open. */
    static boolean readReply(InputStream in) throws IOException {
        String status = readLine(in);
        if (!status.startsWith("HTTP/1.1 200")) {
            throw new IOException(status);
        }
        int length = 0;
        boolean staysOpen = true;
        for (String header; !(header = readLine(in)).isEmpty(); ) {
            if (header.startsWith("Content-Length: ")) {
                length = Integer.parseInt(header.substring("Content-Length: ".length()));
            }
            staysOpen &= !header.equals("Connection: close");
        }
        in.readNBytes(length);
        return staysOpen;
    }

    static byte[] request(int number) {
        String path = number % 5 == 4 ? "/catalog" : "/orders/" + (1000 + number);
        String text =
                "GET " + path + "?token=secret HTTP/1.1\r\nHost: shop\r\nCookie: id=secret\r\n\r\n";
        return text.getBytes(StandardCharsets.US_ASCII);
    }

    void useOneConnection() throws IOException, InterruptedException {
        try (Socket socket = sockets.createSocket(server.getHost(), server.getPort())) {
            socket.setTcpNoDelay(true);
            socket.setSoTimeout(60_000);
            InputStream in = new BufferedInputStream(socket.getInputStream());
            boolean isOpen = true;
            for (int number; isOpen && (number = claimed.getAndIncrement()) < requests; ) {
                socket.getOutputStream().write(request(number));
                isOpen = readReply(in);
                answered.incrementAndGet();
                Thread.sleep(pauseMillis);
            }
        }
    }

    void send() {
        try {
            while (claimed.get() < requests) {
                useOneConnection();
            }
        } catch (IOException | InterruptedException e) {
            e.printStackTrace();
            System.exit(1);
        }
    }

    public static void main(String[] args) throws Exception {
        int pauseMillis = args.length > 3 ? Integer.parseInt(args[3]) : 10;
        Load load = new Load(URI.create(args[0]), Integer.parseInt(args[1]), pauseMillis);
        List<Thread> threads = new ArrayList<>();
        while (threads.size() < (args.length > 2 ? Integer.parseInt(args[2]) : 4)) {
            threads.add(new Thread(load::send));
        }
        threads.forEach(Thread::start);
        for (Thread thread : threads) {
            thread.join();
        }
        System.out.println("sent " + load.answered);
    }
}
