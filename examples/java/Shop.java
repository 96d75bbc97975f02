import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CountDownLatch;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.zip.GZIPOutputStream;

/**
 * A small shop with the usual faults. On the CPU, a search compiles its pattern for every product.
 * Off the CPU, checkouts queue for a lock whose holder waits for the bank on a socket.
 *
 * <p>Usage: Shop [SECONDS]. Prints "ready" once its methods are warm.
 */
public class Shop {
    static final String[] WORDS = "oak steel linen desk lamp chair shelf red tall small".split(" ");
    static final int CHECKOUT_THREADS = 3;
    static final int PAGE_SIZE = 30;

    static class Product {
        final String title;
        final BigDecimal price;

        Product(Random random) {
            title = word(random) + " " + word(random) + " " + word(random);
            price = BigDecimal.valueOf(100 + random.nextInt(90_000), 2);
        }

        boolean matches(String query) {
            return Pattern.compile("\\b" + query + "\\b").matcher(title).find();
        }

        BigDecimal priceWithTax() {
            return price.multiply(BigDecimal.valueOf(119, 2)).setScale(2, RoundingMode.HALF_EVEN);
        }
    }

    /** Answers each payment after a while, as a distant server would. */
    static class Bank {
        static Socket connect() throws IOException {
            try (ServerSocket listener = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
                Socket ours = new Socket(listener.getInetAddress(), listener.getLocalPort());
                Socket theirs = listener.accept();
                repeat("bank", () -> approve(theirs));
                return ours;
            }
        }

        static void approve(Socket socket) throws Exception {
            int payment = socket.getInputStream().read();
            Thread.sleep(8);
            socket.getOutputStream().write(payment);
        }
    }

    interface Task {
        void run() throws Exception;
    }

    final List<Product> catalog = new ArrayList<>();
    final Socket bank = Bank.connect();
    final CountDownLatch warmUp = new CountDownLatch(400);

    Shop() throws IOException {
        Random random = new Random(1);
        while (catalog.size() < 2_000) {
            catalog.add(new Product(random));
        }
    }

    static String word(Random random) {
        return WORDS[random.nextInt(WORDS.length)];
    }

    List<Product> search(String query) {
        return catalog.stream().filter(item -> item.matches(query)).collect(Collectors.toList());
    }

    static void sortByPrice(List<Product> products) {
        products.sort(Comparator.comparing(Product::priceWithTax));
    }

    static byte[] render(List<Product> products) {
        StringBuilder page = new StringBuilder();
        for (Product product : products) {
            page.append(String.format("<li>%s: %s</li>", product.title, product.priceWithTax()));
        }
        return page.toString().getBytes(StandardCharsets.UTF_8);
    }

    static byte[] compress(byte[] page) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (GZIPOutputStream gzip = new GZIPOutputStream(bytes)) {
            gzip.write(page);
        }
        return bytes.toByteArray();
    }

    byte[] browse(Random random) throws IOException {
        List<Product> found = search(word(random));
        sortByPrice(found);
        warmUp.countDown();
        return compress(render(found.subList(0, Math.min(found.size(), PAGE_SIZE))));
    }

    void chargeCard(byte token) throws IOException {
        bank.getOutputStream().write(token);
        bank.getInputStream().read();
    }

    synchronized void placeOrder(byte[] signature) throws IOException {
        chargeCard(signature[0]);
    }

    static void waitForMailServer() throws InterruptedException {
        Thread.sleep(6);
    }

    void checkOut(Random random) throws Exception {
        int first = random.nextInt(catalog.size() - 200);
        byte[] invoice = render(catalog.subList(first, first + 200));
        placeOrder(MessageDigest.getInstance("SHA-256").digest(invoice));
        waitForMailServer();
    }

    static void repeat(String threadName, Task task) {
        Thread thread = new Thread(() -> {
            try {
                while (true) {
                    task.run();
                }
            } catch (Exception e) {
                throw new IllegalStateException(e);
            }
        }, threadName);
        thread.setDaemon(true);
        thread.start();
    }

    public static void main(String[] args) throws Exception {
        double seconds = args.length > 0 ? Double.parseDouble(args[0]) : 60;
        Shop shop = new Shop();
        Random random = new Random(2);
        repeat("browse", () -> shop.browse(random));
        for (int i = 1; i <= CHECKOUT_THREADS; i++) {
            repeat("checkout-" + i, () -> shop.checkOut(random));
        }
        shop.warmUp.await();
        System.out.println("ready");
        Thread.sleep((long) (seconds * 1000));
    }
}
