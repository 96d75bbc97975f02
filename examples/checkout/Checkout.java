import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;

/**
 * The application that both servers run.
 *
 * <p>/orders/ID reserves stock under a lock, borrows a connection, queries the shard for that id,
 * and renders a page. Any other path only renders.
 */
class Checkout {
    static final int CONNECTIONS = 8; // to each shard

    static class Inventory {
        long reserved;
    }

    final Inventory inventory = new Inventory();
    final List<BlockingQueue<Socket>> pools = new ArrayList<>();
    private final Maintenance maintenance;

    Checkout(String[] shardPorts, Fault fault) throws IOException {
        for (String port : shardPorts) {
            BlockingQueue<Socket> pool = new ArrayBlockingQueue<>(CONNECTIONS);
            while (pool.remainingCapacity() > 0) {
                pool.add(new Socket(InetAddress.getLoopbackAddress(), Integer.parseInt(port)));
            }
            pools.add(pool);
        }
        maintenance = new Maintenance(this, fault);
    }

    void reserveStock() {
        synchronized (inventory) {
            inventory.reserved++;
        }
    }

    Socket borrowConnection(int shard) throws InterruptedException {
        long start = System.nanoTime();
        Socket connection = pools.get(shard).take();
        long millis = (System.nanoTime() - start) / 1_000_000;
        if (millis >= 100) {
            System.err.println(new StringBuilder("borrowed after ").append(millis));
        }
        return connection;
    }

    int queryShard(Socket connection) throws IOException {
        connection.getOutputStream().write(20);
        return connection.getInputStream().read();
    }

    String render(int items) {
        StringBuilder page = new StringBuilder();
        for (int item = 0; item < items; item++) {
            page.append(String.format(Locale.ROOT, "<li>%d for %.2f%n", item, item * 0.75));
        }
        return page.toString();
    }

    String order(long id) throws IOException, InterruptedException {
        maintenance.countOrder();
        reserveStock();
        int shard = (int) (id % pools.size());
        Socket connection = borrowConnection(shard);
        int items;
        try {
            items = queryShard(connection);
        } finally {
            pools.get(shard).add(connection);
        }
        return render(items);
    }

    byte[] answer(String path) {
        try {
            String page =
                    path.matches("/orders/[0-9]{1,18}")
                            ? order(Long.parseLong(path.substring("/orders/".length())))
                            : render(50);
            return page.getBytes(StandardCharsets.UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }
}
