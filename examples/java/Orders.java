import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Random;
import java.util.concurrent.FutureTask;

/**
 * Updates and queries a table of orders in an in-memory H2 database, which must be on the class
 * path.
 *
 * <p>Usage: Orders [SECONDS [THREADS [PAUSE_MS]]]. Each thread has a database of its own, and
 * sleeps for PAUSE_MS after each round. It prints "ready" once its table is filled, and "warm" after
 * 20,000 rounds.
 */
public class Orders {
    static final int ROWS = 5_000;
    static final int CUSTOMERS = 200;
    static final Random random = new Random(1);
    static volatile long sink;

    static void place(Connection database, int id) throws SQLException {
        try (PreparedStatement merge =
                database.prepareStatement("merge into orders values (?, ?, ?, ?)")) {
            merge.setInt(1, id);
            merge.setInt(2, random.nextInt(CUSTOMERS));
            merge.setString(3, "item " + random.nextInt(40));
            merge.setDouble(4, random.nextInt(10_000) / 100.0);
            merge.executeUpdate();
        }
    }

    // The text differs each time, so the parser and the planner run too.
    static void report(Connection database) throws SQLException {
        String query =
                "select item, sum(price) from orders where customer = "
                        + random.nextInt(CUSTOMERS)
                        + " and item like '%1%' group by item order by 2 desc";
        try (Statement statement = database.createStatement();
                ResultSet rows = statement.executeQuery(query)) {
            while (rows.next()) {
                sink += rows.getString(1).length() + rows.getLong(2);
            }
        }
    }

    static Void serve(int number, double seconds, int pauseMs) throws Exception {
        String url = "jdbc:h2:mem:orders" + number + ";DB_CLOSE_ON_EXIT=FALSE";
        try (Connection database = DriverManager.getConnection(url);
                Statement schema = database.createStatement()) {
            schema.execute(
                    "create table orders (id int primary key, customer int, item varchar(20),"
                            + " price decimal(8, 2)); create index on orders (customer)");
            for (int id = 0; id < ROWS; id++) {
                place(database, id);
            }
            System.out.println("ready");
            long end = System.nanoTime() + (long) (seconds * 1e9);
            for (int round = 0; System.nanoTime() < end; round++) {
                place(database, random.nextInt(ROWS));
                report(database);
                if (round == 20_000) {
                    System.out.println("warm");
                }
                if (pauseMs > 0) {
                    Thread.sleep(pauseMs);
                }
            }
        }
        return null;
    }

    public static void main(String[] args) throws Exception {
        double seconds = args.length > 0 ? Double.parseDouble(args[0]) : 60;
        int threads = args.length > 1 ? Integer.parseInt(args[1]) : 1;
        int pauseMs = args.length > 2 ? Integer.parseInt(args[2]) : 0;
        for (int i = 1; i < threads; i++) {
            int number = i;
            new Thread(new FutureTask<>(() -> serve(number, seconds, pauseMs)), "orders-" + i)
                    .start();
        }
        serve(0, seconds, pauseMs);
    }
}
