import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Three database shards that answer each byte after 4 ms. With the argument "true", the last shard
 * takes 200 ms for every 25th byte. The process prints the ports, and ends when its input closes.
 */
public class Backends {
    // Without this reference, a collection would close the process's input, which ends it.
    static Process process;

    final AtomicInteger queries = new AtomicInteger();
    final ServerSocket server = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
    final boolean isSlow;

    Backends(boolean isSlow) throws IOException {
        this.isSlow = isSlow;
        new Thread(this::listen).start();
    }

    static String start(boolean lastIsSlow) throws IOException {
        String[] command = {
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            "-Xint",
            "-XX:-UsePerfData",
            "--class-path=" + System.getProperty("java.class.path"),
            "Backends",
            String.valueOf(lastIsSlow)
        };
        process =
                new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT).start();
        return new BufferedReader(new InputStreamReader(process.getInputStream())).readLine();
    }

    void answer(Socket connection) {
        try (connection) {
            for (int query; (query = connection.getInputStream().read()) >= 0; ) {
                Thread.sleep(isSlow && queries.incrementAndGet() % 25 == 0 ? 200 : 4);
                connection.getOutputStream().write(query);
            }
        } catch (IOException | InterruptedException e) {
            // The server has gone.
        }
    }

    void listen() {
        try {
            for (Socket accepted; (accepted = server.accept()) != null; ) {
                Socket connection = accepted;
                new Thread(() -> answer(connection)).start();
            }
        } catch (IOException e) {
            throw new IllegalStateException(e);
        }
    }

    static int open(boolean isSlow) throws IOException {
        return new Backends(isSlow).server.getLocalPort();
    }

    public static void main(String[] args) throws IOException {
        System.out.println(open(false) + " " + open(false) + " " + open(args[0].equals("true")));
        System.in.read();
        System.exit(0);
    }
}
