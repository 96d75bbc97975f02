import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/**
 * Twice a second, the main thread wakes each of 30 idle workers for a task that does nothing.
 *
 * <p>Usage: Trickle. Prints "ready", and "done" after 24 rounds. It ends after ten minutes.
 */
public class Trickle {
    static void pause() throws InterruptedException {
        Thread.sleep(500);
    }

    public static void main(String[] args) throws InterruptedException {
        List<ExecutorService> workers = new ArrayList<>();
        for (int i = 0; i < 30; i++) {
            workers.add(Executors.newSingleThreadExecutor());
        }
        System.out.println("ready");
        for (int round = 0; round < 1200; round++) {
            for (ExecutorService worker : workers) {
                worker.execute(() -> {});
            }
            pause();
            if (round == 24) {
                System.out.println("done");
            }
        }
        System.exit(0);
    }
}
