import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.concurrent.ThreadLocalRandom;

/** Prints its port, and answers each byte after about 50 ms. It ends when its input closes. */
public class Database {
    static void serve(Socket connection) {
        try (connection) {
            while (connection.getInputStream().read() >= 0) {
                Thread.sleep(ThreadLocalRandom.current().nextInt(10, 91));
                connection.getOutputStream().write(100);
            }
        } catch (IOException | InterruptedException e) {
            // The shop has gone.
        }
    }

    static void listen(ServerSocket server) {
        try (server) {
            while (true) {
                Socket connection = server.accept();
                new Thread(() -> serve(connection)).start();
            }
        } catch (IOException e) {
            throw new IllegalStateException(e);
        }
    }

    public static void main(String[] args) throws IOException {
        ServerSocket server = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
        new Thread(() -> listen(server)).start();
        System.out.println(server.getLocalPort());
        System.in.read();
        System.exit(0);
    }
}
