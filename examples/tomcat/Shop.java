import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.util.Locale;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.atomic.AtomicLongArray;

/**
 * A servlet that is slow without being busy. It measures the time of its own four phases.
 *
 * <p>GET /order runs all four. GET /catalog only renders, for a load that burns CPU. GET /phases
 * gives each phase's percentage of the time since it was last asked.
 */
class Shop extends HttpServlet {
    private static final long serialVersionUID = 1;
    private static final int CONNECTIONS = 5;
    private static final String[] PHASES = {
        "Shop.borrowConnection", "Shop.queryDatabase", "Shop.writeAudit", "Shop.render"
    };

    private final transient BlockingQueue<Socket> pool = new ArrayBlockingQueue<>(CONNECTIONS, true);
    private final transient Object auditLog = new Object();
    private final AtomicLongArray spentNanos = new AtomicLongArray(PHASES.length);

    Shop(int databasePort) throws IOException {
        for (int i = 0; i < CONNECTIONS; i++) {
            pool.add(new Socket(InetAddress.getLoopbackAddress(), databasePort));
        }
    }

    Socket borrowConnection() throws InterruptedException {
        return pool.take();
    }

    int queryDatabase(Socket connection) throws IOException {
        connection.getOutputStream().write('?');
        return connection.getInputStream().read();
    }

    void writeAudit() throws InterruptedException {
        synchronized (auditLog) {
            Thread.sleep(5);
        }
    }

    String render(int items) {
        StringBuilder page = new StringBuilder("<table>\n");
        for (int i = 0; i < items; i++) {
            page.append(String.format(Locale.ROOT, "<tr><td>item %d<td>%.2f%n", i, i * 1.25));
        }
        return page.append("</table>\n").toString();
    }

    private long endPhase(int phase, long start) {
        long now = System.nanoTime();
        spentNanos.addAndGet(phase, now - start);
        return now;
    }

    String order() throws IOException, InterruptedException {
        long time = System.nanoTime();
        Socket connection = borrowConnection();
        time = endPhase(0, time);
        int items;
        try {
            items = queryDatabase(connection);
            endPhase(1, time);
        } finally {
            pool.add(connection);
        }
        time = System.nanoTime();
        writeAudit();
        time = endPhase(2, time);
        String page = render(5 * items);
        endPhase(3, time);
        return page;
    }

    String reportPhases() {
        long[] spent = new long[PHASES.length];
        double total = 0;
        for (int i = 0; i < spent.length; i++) {
            spent[i] = spentNanos.getAndSet(i, 0);
            total += spent[i];
        }
        StringBuilder report = new StringBuilder();
        for (int i = 0; i < spent.length; i++) {
            double share = total > 0 ? 100 * spent[i] / total : 0;
            report.append(String.format(Locale.ROOT, "%6.1f%%  %s%n", share, PHASES[i]));
        }
        return report.toString();
    }

    @Override
    protected void doGet(HttpServletRequest request, HttpServletResponse response)
            throws IOException {
        try {
            String path = request.getRequestURI();
            if (path.equals("/phases")) {
                response.getWriter().print(reportPhases());
            } else {
                response.getWriter().print(path.equals("/catalog") ? render(50) : order());
            }
        } catch (InterruptedException e) {
            response.sendError(HttpServletResponse.SC_SERVICE_UNAVAILABLE);
        }
    }
}
