import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.Arrays;

/**
 * Waits for three servers of its own. The method query asks a fast server without a
 * timeout and a slow one with a timeout, which makes the JDK wait in poll. Two threads wait for
 * ever for a server that never answers, one in each way.
 *
 * <p>Usage: Peers. Prints the servers' ports and "ready", and starts once the file "go"
 * exists. Then it prints the count, median and maximum of its queries in milliseconds, and "done".
 */
public class Peers {
    interface Task {
        void run() throws Exception;
    }

    static void start(String name, Task task) {
        Thread thread =
                new Thread(
                        () -> {
                            try {
                                task.run();
                            } catch (Exception e) {
                                throw new IllegalStateException(e);
                            }
                        },
                        name);
        thread.setDaemon(true);
        thread.start();
    }

    static ServerSocket listen(String name) throws IOException {
        ServerSocket server = new ServerSocket(0, 8, InetAddress.getLoopbackAddress());
        System.out.println(name + " " + server.getLocalPort());
        return server;
    }

    // Each byte that it gets says for how many milliseconds to hold back the answer.
    static void answer(ServerSocket server) throws Exception {
        Socket client = server.accept();
        InputStream in = client.getInputStream();
        for (int delay; (delay = in.read()) >= 0; ) {
            Thread.sleep(delay);
            client.getOutputStream().write(delay);
        }
    }

    static Socket connect(ServerSocket server, int timeoutMillis) throws IOException {
        Socket socket = new Socket(server.getInetAddress(), server.getLocalPort());
        socket.setSoTimeout(timeoutMillis);
        return socket;
    }

    static double query(Socket socket, int delay) throws IOException {
        socket.getOutputStream().write(delay);
        long start = System.nanoTime();
        socket.getInputStream().read();
        return (System.nanoTime() - start) / 1e6;
    }

    static void hang(Socket socket) throws IOException {
        socket.getInputStream().read();
    }

    static void print(String name, double[] millis) {
        Arrays.sort(millis);
        System.out.println(name + "_count " + millis.length);
        System.out.println(name + "_median " + millis[millis.length / 2]);
        System.out.println(name + "_max " + millis[millis.length - 1]);
    }

    public static void main(String[] args) throws Exception {
        ServerSocket fast = listen("fast"), slow = listen("slow"), silent = listen("silent");
        start("fast-server", () -> answer(fast));
        start("slow-server", () -> answer(slow));
        Socket toFast = connect(fast, 0), toSlow = connect(slow, 600_000);
        Socket untimed = connect(silent, 0), timed = connect(silent, 600_000);
        start("untimed", () -> hang(untimed));
        start("timed", () -> hang(timed));
        query(toFast, 1);
        query(toSlow, 1);
        System.out.println("ready");
        for (int i = 0; i < 30_000 && !Files.exists(Paths.get("go")); i++) {
            Thread.sleep(10);
        }

        double[] fastMillis = new double[450], slowMillis = new double[9];
        for (int i = 0; i < fastMillis.length; i++) {
            fastMillis[i] = query(toFast, 2);
            if (i % 50 == 0) {
                slowMillis[i / 50] = query(toSlow, i == 200 ? 250 : 60);
            }
        }
        print("fast", fastMillis);
        print("slow", slowMillis);
        System.out.println("done");
        Thread.sleep(300_000);
    }
}
