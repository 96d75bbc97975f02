import com.sun.net.httpserver.HttpServer;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.nio.channels.Selector;
import java.util.Timer;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.TimeUnit;

/**
 * The JDK's kinds of idle thread, beside three tasks that wait in the same ways and are not idle:
 * borrowConnection, awaitReply and awaitResult.
 *
 * <p>Usage: Pools [SECONDS]. Prints "ready" once all of them have begun.
 */
public class Pools {
    static final CountDownLatch begun = new CountDownLatch(3);

    static Object borrowConnection() throws InterruptedException {
        ArrayBlockingQueue<Object> connections = new ArrayBlockingQueue<>(1);
        begun.countDown();
        return connections.take();
    }

    static Object awaitReply() throws Exception {
        Selector selector = Selector.open();
        begun.countDown();
        return selector.select();
    }

    static Object awaitResult() throws Exception {
        CompletableFuture<Object> result = new CompletableFuture<>();
        begun.countDown();
        return result.get();
    }

    static void use(ExecutorService pool) throws Exception {
        for (int i = 0; i < 4; i++) {
            pool.submit(() -> {}).get();
        }
    }

    static void startIdleThreads() throws Exception {
        use(Executors.newFixedThreadPool(4));
        use(Executors.newCachedThreadPool());
        use(new ForkJoinPool(4));
        use(ForkJoinPool.commonPool());
        Executors.newScheduledThreadPool(2).schedule(() -> {}, 1, TimeUnit.HOURS);
        new Timer();

        InetAddress loopback = InetAddress.getLoopbackAddress();
        HttpServer.create(new InetSocketAddress(loopback, 0), 1).start();
        Callable<Object> acceptor = new ServerSocket(0, 1, loopback)::accept;
        Executors.newSingleThreadExecutor().submit(acceptor);
    }

    public static void main(String[] args) throws Exception {
        startIdleThreads();
        ExecutorService requests =
                Executors.newFixedThreadPool(2, task -> new Thread(task, "request-" + task.hashCode()));
        requests.submit(Pools::borrowConnection);
        requests.submit(Pools::awaitReply);
        new ForkJoinPool(1).submit(Pools::awaitResult);
        begun.await();
        System.out.println("ready");
        Thread.sleep((long) (1000 * (args.length > 0 ? Double.parseDouble(args[0]) : 60)));
        System.exit(0);
    }
}
