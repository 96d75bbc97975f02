import java.lang.ref.SoftReference;
import java.lang.ref.WeakReference;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.LinkedBlockingQueue;

/**
 * Holds a known number of objects in each of several ways, for the events heap and retained.
 *
 * <p>Usage: Hoard COUNT [churn|collect|virtual|shed]. Each structure has COUNT objects of a class of its
 * own. With "churn" it then allocates garbage, replaces orders and rotates its queue, so that the
 * heap moves and the counts stay the same. With "collect" it also forces full collections. With
 * "virtual", 100 virtual threads hold COUNT more objects. With "shed", it drops every other order
 * between two collections. It exits after ten minutes.
 */
public class Hoard {
    static final class Order {
        final byte[] receipt = new byte[40];
        long total;
    }

    static final class Visit {}

    static final class Job {}

    static final class Line {}

    static final class Customer {}

    static final class Draft {}

    static final class Thumbnail {}

    static final class Forgotten {}

    static final class Parked {}

    static final class Link {
        Link next;
    }

    static final Map<Integer, Order> ORDERS = new HashMap<>();
    static final ThreadLocal<List<Visit>> VISITS = ThreadLocal.withInitial(ArrayList::new);
    static final LinkedBlockingQueue<Job> JOBS = new LinkedBlockingQueue<>();
    static final List<Line> LINES = new LinkedList<>();
    static final Map<Integer, Customer> BY_NUMBER = new TreeMap<>();
    static final List<Customer> BY_AGE = new ArrayList<>();
    static final CountDownLatch NEVER = new CountDownLatch(1);
    static Link chain;
    static SoftReference<Thumbnail[]> thumbnails;
    static WeakReference<Forgotten> forgotten;
    static String password;
    static volatile Object garbage;

    static void fill(int count) {
        for (int i = 0; i < count; i++) {
            ORDERS.put(i, new Order());
            VISITS.get().add(new Visit());
            JOBS.add(new Job());
            LINES.add(new Line());
            Customer customer = new Customer();
            BY_NUMBER.put(i, customer);
            BY_AGE.add(customer);
            Link link = new Link();
            link.next = chain;
            chain = link;
        }
        password = new StringBuilder("hunter").append(2).append("-secret").toString();
    }

    // This runs in a thread that ends, so that no stack still refers to these objects.
    static void fillReferences(int count) {
        Thumbnail[] pictures = new Thumbnail[count];
        Arrays.setAll(pictures, i -> new Thumbnail());
        thumbnails = new SoftReference<>(pictures);
        forgotten = new WeakReference<>(new Forgotten());
    }

    static Thread start(Runnable work) {
        Thread thread = new Thread(work, password);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    // Only this frame refers to the list.
    static void hold(List<Object> objects, CountDownLatch holding) {
        holding.countDown();
        try {
            NEVER.await();
        } catch (InterruptedException e) {
            return;
        }
        garbage = objects;
    }

    static void holdNew(int count, boolean parked, CountDownLatch holding) {
        List<Object> objects = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            objects.add(parked ? new Parked() : new Draft());
        }
        hold(objects, holding);
    }

    // It rests in between, so it takes a fraction of one CPU.
    static void churn(int count, boolean collect) {
        for (int turn = 0; ; turn++) {
            for (int i = 0; i < 500; i++) {
                garbage = new byte[1000];
            }
            ORDERS.put(turn % count, new Order());
            JOBS.add(JOBS.remove());
            if (collect && turn % 10 == 0) {
                System.gc();
            }
            try {
                Thread.sleep(1);
            } catch (InterruptedException e) {
                return;
            }
        }
    }

    public static void main(String[] args) throws Exception {
        int count = Integer.parseInt(args[0]);
        String mode = args.length > 1 ? args[1] : "";
        int virtualThreads = mode.equals("virtual") ? 100 : 0;
        CountDownLatch holding = new CountDownLatch(1 + virtualThreads);
        fill(count);
        start(() -> holdNew(count, false, holding));
        for (int i = 0; i < virtualThreads; i++) {
            Method startVirtual = Thread.class.getMethod("startVirtualThread", Runnable.class);
            startVirtual.invoke(null, (Runnable) () -> holdNew(count / 100, true, holding));
        }
        holding.await();
        start(() -> fillReferences(count)).join();
        if (mode.equals("churn") || mode.equals("collect")) {
            start(() -> churn(count, mode.equals("collect")));
        }
        if (mode.equals("shed")) {
            System.gc();
            ORDERS.keySet().removeIf(number -> number % 2 == 1);
            System.gc();
        }
        System.out.println("ready");
        Thread.sleep(600_000);
    }
}
